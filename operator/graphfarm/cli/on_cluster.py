"""The commands that work on a cluster, and their options."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from graphfarm.api import GROUP
from graphfarm.cli import options
from graphfarm.cli.options import connect, on_cluster
from graphfarm.cli.terminal import counted, say, size
from graphfarm.files.errors import WrongInput

if TYPE_CHECKING:
    from graphfarm.client.cluster import Cluster

_ON_CLAIM = re.compile(r"([a-z0-9][-a-z0-9.]*):(.*)", re.DOTALL)


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="FILE...|GRAPH", shell_complete=options.complete_file)
@options.assignments
@options.parameters
@click.option("--each", multiple=True, metavar="NAME=FIRST..LAST", help="One run for each date or whole number.")
@options.watching
@options.output
@on_cluster
def submit(
    sources: tuple[str, ...],
    assignments: tuple[str, ...],
    parameters: Path | None,
    each: tuple[str, ...],
    watch: bool,
    as_json: bool,
) -> None:
    """Apply a file and run its Graph, or run a Graph of the cluster."""
    from graphfarm.cli.backfill import each_of
    from graphfarm.cli.submit import Submission
    from graphfarm.files.parameters import read_parameters

    if len(each) > 1:
        raise WrongInput("--each can be given only once")
    given, submission = read_parameters(parameters, assignments), Submission(sources)
    values = [given | one for one in each_of(each[0])] if each else [given]
    place = click.get_current_context().meta
    place["namespace"] = submission.namespace(place.get("namespace"))
    _announce(cluster := connect(), submission.start(cluster, values), watch=watch, as_json=as_json)


@click.command()
@click.argument("name", metavar="[RUN]", required=False, type=options.bare_name, shell_complete=options.complete_run)
@options.watching
@options.output
@on_cluster
def status(name: str | None, watch: bool, as_json: bool) -> None:
    """Show a run's progress, traffic and failure, or list the runs."""
    from graphfarm.cli import status

    if name and watch:
        status.watch(connect(), [name], as_json=as_json)
    elif name:
        status.describe(connect().get_run(name), as_json=as_json)
    elif watch:
        raise WrongInput("--watch needs the name of a run; to follow them all: kubectl get graphruns --watch")
    else:
        status.list_runs(connect(), as_json=as_json)


@click.command()
@options.run_name
@click.argument("node", required=False, shell_complete=options.complete_node)
@click.option("-f", "--follow", is_flag=True, help="Go on until the run has finished.")
@on_cluster
def logs(name: str, node: str | None, follow: bool) -> None:
    """Show what a run's nodes have printed."""
    from graphfarm.client.logs import logs

    is_empty = True
    for line in logs(connect(), name, node, follow):
        is_empty = False
        say(line)
    if is_empty:
        say("There are no lines. Once its drones are gone, a run keeps only those of nodes that failed.", err=True)


@click.command()
@options.run_name
@click.argument("output", metavar="NODE[.PORT]", shell_complete=options.complete_node)
@click.option("--rows", type=click.IntRange(0, 100_000), default=10, show_default=True, help="How many to show.")
@click.option("--data", type=options.FOLDER, help="Look in the folder of a local run. RUN is then the Graph's name.")
@options.output
@on_cluster
def peek(name: str, output: str, rows: int, data: Path | None, as_json: bool) -> None:
    """Show the schema and first rows of a kept output. After `graphfarm run`, give the Graph's name and --data."""
    from graphfarm.cli.peek import read_local, show

    if data:
        show(*read_local(data, name, output, rows), as_json=as_json)
        return
    from graphfarm.client.kept import read_kept
    from graphfarm.client.runs import status_of

    table = read_kept(cluster := connect(), run := cluster.get_run(name), output, rows)
    show(status_of(run).kept(output), table, as_json=as_json)


@click.command()
@options.run_name
@on_cluster
def cancel(name: str) -> None:
    """Stop a run. What has begun to commit still completes."""
    from graphfarm.client.cluster import has_finished

    if has_finished(run := (cluster := connect()).get_run(name)):
        say(f"{name} had already finished: {run['status']['phase']}")
    else:
        cluster.cancel(name)
        say(f"graphrun.{GROUP}/{name} cancelled")


@click.command()
@options.run_name
@click.option("--latest", is_flag=True, help="Run the Graph as it is now, rather than as it was for RUN.")
@options.watching
@options.output
@on_cluster
def retry(name: str, latest: bool, watch: bool, as_json: bool) -> None:
    """Run a finished run again, without what is done and unchanged."""
    from graphfarm.cli.finished import retry

    _announce(cluster := connect(), [retry(cluster, name, latest=latest)], watch=watch, as_json=as_json)


@click.command()
@options.run_name
@options.output
@on_cluster
def verify(name: str, as_json: bool) -> None:
    """Check that what a run has published and kept is still whole."""
    from graphfarm.cli.finished import verify

    verify(connect(), name, as_json=as_json)


@click.command()
@click.argument("source", shell_complete=options.complete_file)
@click.argument("target", shell_complete=options.complete_file)
@on_cluster
def cp(source: str, target: str) -> None:
    """Copy a file or folder to or from a volume, written CLAIM:PATH."""
    from graphfarm.client.copying import download, upload

    match _ON_CLAIM.fullmatch(source), _ON_CLAIM.fullmatch(target):
        case None, re.Match() as there:
            copied = upload(connect(), source, there[1], there[2])
        case re.Match() as there, None:
            copied = download(connect(), there[1], there[2], target)
        case _:
            raise WrongInput("write exactly one of the two as CLAIM:PATH, as in: graphfarm cp calls.csv data:in/")
    say(f"Copied {counted(copied['files'], 'file')}, {size(copied['bytes'])}")


def _announce(cluster: "Cluster", new_runs: Iterable[str], *, watch: bool, as_json: bool) -> None:
    from graphfarm.cli import status

    names = []
    for name in new_runs:
        names.append(name)
        if not as_json:
            say(f"graphrun.{GROUP}/{name}")
    if watch:
        status.watch(cluster, names, as_json=as_json)
    elif as_json:
        status.say_runs([cluster.get_run(name) for name in names])


COMMANDS = [submit, status, logs, peek, cancel, retry, verify, cp]
