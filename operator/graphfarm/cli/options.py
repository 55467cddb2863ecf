"""The options that commands share, and what the shell can complete."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.shell_completion import CompletionItem

from graphfarm.client.errors import ClusterError

if TYPE_CHECKING:
    from graphfarm.client.cluster import Cluster

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

_PLACE = {
    ("-n", "--namespace"): "Default: that of the kubeconfig's context.",
    ("--context",): "The kubeconfig context to use.",
    ("--kubeconfig",): "Default: KUBECONFIG, ~/.kube/config or, in a pod, its service account.",
}


def on_cluster(command: Command) -> Command:
    """kubectl's options, which may stand before or after the command's name. `connect` follows them."""

    def note(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value:
            context.meta[str(option.name)] = value

    for names, text in reversed(_PLACE.items()):
        command = click.option(*names, help=text, callback=note, expose_value=False, is_eager=True)(command)
    return command


def connect(context: click.Context | None = None) -> "Cluster":
    from graphfarm.client.cluster import Cluster

    given = (context or click.get_current_context()).meta
    return Cluster(given.get("context"), given.get("namespace"), given.get("kubeconfig"))


def bare_name(run: str) -> str:
    """It also takes a run as `submit` and kubectl print it: `graphrun.graphfarm.dev/NAME`."""
    return run.rpartition("/")[2]


def complete_run(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    with suppress(ClusterError):
        return [name for run in connect(context).list_runs() if (name := run["metadata"]["name"]).startswith(start)]
    return []


def complete_node(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    with suppress(ClusterError):
        nodes = connect(context).get_run(context.params["name"]).get("status", {}).get("nodes", ())
        return [node["name"] for node in nodes if node["name"].startswith(start)]
    return []


def complete_file(context: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    return [CompletionItem(start, type="file")]


files = click.argument("files", nargs=-1, required=True, type=FILE, metavar="FILE...")
assignments = click.option("-p", "assignments", multiple=True, metavar="NAME=VALUE", help="Set a parameter.")
parameters = click.option("--parameters", type=FILE, help="Take parameters from a YAML or .properties file.")
run_name = click.argument("name", metavar="RUN", type=bare_name, shell_complete=complete_run)
watching = click.option("-w", "--watch", is_flag=True, help="Follow the run, and exit with 1 unless it succeeds.")
output = click.option(
    "-o",
    "--output",
    "as_json",
    type=click.Choice(["json"]),
    callback=lambda _, __, value: bool(value),
    help="Print JSON.",
)
