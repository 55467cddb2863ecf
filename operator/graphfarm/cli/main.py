"""The commands that need no cluster, and their options."""

import atexit
import gc
from pathlib import Path

import click
from click.shell_completion import shell_complete

from graphfarm.cli import options
from graphfarm.cli.errors import WRONG_INPUT
from graphfarm.cli.on_cluster import COMMANDS
from graphfarm.cli.terminal import say
from graphfarm.client.errors import ClusterError
from graphfarm.files.errors import WrongInput


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except (WrongInput, ClusterError) as error:
            say(f"Error: {error}", err=True)
            context.exit(WRONG_INPUT)


@click.group(cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="graphfarm")
@options.on_cluster
def main() -> None:
    """Run batch dataflow graphs, on Kubernetes or on this machine."""
    atexit.register(gc.freeze)  # or Python would search all that it has loaded for garbage before it ends


@main.command()
@options.files
@options.assignments
@options.parameters
@click.option(
    "--data",
    type=options.FOLDER,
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
@options.files
def validate(files: tuple[Path, ...]) -> None:
    """Check manifests as the operator would. It reads no data."""
    gc.disable()
    from graphfarm.files.manifests import Manifests

    for kind, name in Manifests(files).check():
        say(f"{kind} '{name}' is valid")


@main.command()
@options.files
@options.assignments
@options.parameters
@click.option("--format", "style", type=click.Choice(["text", "json", "mermaid"]), default="text", show_default=True)
def plan(files: tuple[Path, ...], assignments: tuple[str, ...], parameters: Path | None, style: str) -> None:
    """Show how graphs are cut into stages and regions."""
    from graphfarm.cli.plan import STYLES
    from graphfarm.files.manifests import Manifests
    from graphfarm.files.parameters import read_parameters

    for each in Manifests(files).runs(read_parameters(parameters, assignments), may_lack_values=True):
        say(STYLES[style](each.name, each.plan))


@main.command()
@click.argument("files", nargs=-1, type=options.FILE, metavar="[FILE]...")
@click.option("--data", type=options.FOLDER, help="The folder of local runs. Default: that of the Graph's file.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1. Default: any that is free.")
@click.option("--open/--no-open", "open_browser", default=True, help="Whether to open a browser.")
@options.on_cluster
@click.pass_context
def ui(context: click.Context, files: tuple[Path, ...], data: Path | None, port: int, open_browser: bool) -> None:
    """Draw manifests and runs in a browser."""
    from graphfarm.ui import serve

    serve(files, data=data, port=port, open_browser=open_browser, connect=lambda: options.connect(context))


@main.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that lets a shell complete commands and runs."""
    shell_complete(main, {}, "graphfarm", "_GRAPHFARM_COMPLETE", f"{shell}_source")
