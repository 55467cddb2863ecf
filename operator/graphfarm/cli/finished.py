"""The commands that go back to a finished run: `retry` and `verify`."""

import sys

from graphfarm.api.status import Phase
from graphfarm.cli.errors import RUN_FAILED
from graphfarm.cli.terminal import counted, say, say_json, say_styled, table
from graphfarm.client.cluster import Cluster, Object, has_finished
from graphfarm.client.runs import status_of
from graphfarm.files.errors import WrongInput


def retry(cluster: Cluster, name: str, *, latest: bool) -> str:
    spec: Object = _spec_like(cluster, name) | {"retry": {"of": name, "latest": latest}}
    return cluster.create_run(f"{spec['graph'][:50].rstrip('.-')}-retry", spec)


def verify(cluster: Cluster, name: str, *, as_json: bool) -> None:
    """Drones do the checking, as a run that is deleted afterwards."""
    spec = _spec_like(cluster, name) | {"verify": name}
    check, waiting = cluster.create_run(f"{spec['graph'][:49].rstrip('.-')}-verify", spec), ""
    try:
        for run in cluster.watch_run(check):
            if (status := status_of(run)).message.startswith("Waiting") and status.message != waiting:
                say(waiting := status.message, err=True)
    finally:
        cluster.delete_run(check)
    is_whole, damaged = status.phase is Phase.SUCCEEDED, sum(bool(output.problem) for output in status.outputs)
    if as_json:
        say_json({"run": name, "isWhole": is_whole, "outputs": run["status"].get("outputs", [])})
    elif status.outputs:
        rows = (
            (output.name, "(kept)" if output.is_kept else output.target, output.problem or "whole")
            for output in status.outputs
        )
        say_styled(table([("OUTPUT", "TARGET", "STATE"), *rows]))
    if damaged:
        remedy = f"To make {'it' if damaged == 1 else 'them'} again: graphfarm retry {name} -n {cluster.namespace}"
        say(f"{name} has {counted(damaged, 'damaged or missing output')}. {remedy}", err=True)
    elif not is_whole:
        say(f"{name} could not be checked: {status.message}", err=True)
    elif not as_json:
        say(f"{name} has {counted(len(status.outputs), 'output')}, and none is damaged")
    if not is_whole:
        sys.exit(RUN_FAILED)


def _spec_like(cluster: Cluster, name: str) -> Object:
    if not has_finished(run := cluster.get_run(name)):
        raise WrongInput(f"run '{name}' has not finished; wait for it, or cancel it first")
    return {key: value for key, value in run["spec"].items() if key not in ("cancel", "retry", "verify")}
