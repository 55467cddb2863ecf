"""The commands and their options."""

import gc
from pathlib import Path

import click

from graphfarm.cli.errors import WRONG_INPUT
from graphfarm.client.errors import ClusterError
from graphfarm.files.errors import WrongInput

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_files = click.argument("files", nargs=-1, required=True, type=_FILE, metavar="FILE...")
_assignments = click.option("-p", "assignments", multiple=True, metavar="NAME=VALUE", help="Set a parameter.")
_parameters = click.option("--parameters", type=_FILE, help="Take parameters from a YAML or .properties file.")


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except (WrongInput, ClusterError) as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(WRONG_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="graphfarm")
def main() -> None:
    """Run batch dataflow graphs, on Kubernetes or on this machine."""


@main.command()
@_files
@_assignments
@_parameters
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where relative paths start. Default: the folder of the Graph's file.",
)
@click.option("--threads", type=click.IntRange(1), help="The most drones at once. Default: one for each core.")
def run(
    files: tuple[Path, ...],
    assignments: tuple[str, ...],
    parameters: Path | None,
    data: Path | None,
    threads: int | None,
) -> None:
    """Run graphs on this machine, with no cluster."""
    from graphfarm.local.processes import Processes

    gc.disable()  # loading makes many objects and no garbage
    with Processes() as processes:
        from graphfarm.cli.run import run_locally
        from graphfarm.files.manifests import Manifests
        from graphfarm.files.parameters import read_parameters

        gc.freeze()
        gc.enable()
        run_locally(processes, Manifests(files).runs(read_parameters(parameters, assignments)), data, threads)


@main.command()
@_files
def validate(files: tuple[Path, ...]) -> None:
    """Check manifests as the operator would, without reading any data."""
    from graphfarm.files.manifests import Manifests

    for kind, name in Manifests(files).check():
        click.echo(f"{kind} '{name}' is valid")


@main.command()
@_files
@_assignments
@_parameters
@click.option("--format", "style", type=click.Choice(["text", "json", "mermaid"]), default="text", show_default=True)
def plan(files: tuple[Path, ...], assignments: tuple[str, ...], parameters: Path | None, style: str) -> None:
    """Show how graphs are cut into stages and regions."""
    from graphfarm.cli.plan import STYLES
    from graphfarm.files.manifests import Manifests
    from graphfarm.files.parameters import read_parameters

    for each in Manifests(files).runs(read_parameters(parameters, assignments), may_lack_values=True):
        click.echo(STYLES[style](each.name, each.plan))


@main.command()
@click.argument("name", metavar="RUN")
@click.option("--latest", is_flag=True, help="Run the Graph as it is now, rather than as it was for RUN.")
@click.option("-n", "--namespace", help="Default: that of the kubeconfig's context.")
@click.option("--context", help="The kubeconfig context to use.")
def retry(name: str, latest: bool, namespace: str | None, context: str | None) -> None:
    """Run a finished GraphRun again, without the regions that are done and unchanged."""
    from graphfarm.client.cluster import Cluster

    cluster = Cluster(context, namespace)
    earlier = cluster.get_run(name)
    if "finishedAt" not in earlier.get("status", {}):
        raise WrongInput(f"run '{name}' has not finished; wait for it, or cancel it first")
    spec = earlier["spec"] | {"cancel": False, "retry": {"of": name, "latest": latest}}
    click.echo(f"graphrun.graphfarm.dev/{cluster.create_run(spec['graph'][:50].rstrip('.-') + '-retry', spec)}")
