"""`graphfarm status`, and the `--watch` of other commands."""

import sys
from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime

from graphfarm.api.status import EdgeStatus, GraphRunStatus, Phase
from graphfarm.cli.display import edge_table, node_table, open_display, say_outputs
from graphfarm.cli.errors import RUN_FAILED
from graphfarm.cli.terminal import say, say_json, say_styled, table
from graphfarm.client.cluster import Cluster, Object
from graphfarm.client.runs import bottleneck, plan_of, status_of

_LOG_LINES = 15
_MOST_FAILURES = 10
_LONGEST_MESSAGE = 100


def list_runs(cluster: Cluster, *, as_json: bool) -> None:
    def cells(run: Object) -> tuple[str, ...]:
        status, message = status_of(run), status_of(run).message.partition("\n")[0]
        message = message if len(message) <= _LONGEST_MESSAGE else f"{message[: _LONGEST_MESSAGE - 1]}…"
        age = _duration(run["metadata"]["creationTimestamp"], None)
        took = _duration(status.started_at, status.finished_at) if status.started_at else ""
        return run["metadata"]["name"], run["spec"]["graph"], status.phase, age, took, message

    runs = cluster.list_runs()
    if as_json:
        say_json(_as_list(runs))
    elif runs:
        say_styled(table([("RUN", "GRAPH", "PHASE", "AGE", "TOOK", "MESSAGE"), *map(cells, runs)], phase=2))
    else:
        say(f"There are no runs in the namespace '{cluster.namespace}'.", err=True)


def describe(run: Object, *, as_json: bool) -> None:
    """The cause of a failure comes last, where the eye is."""
    if as_json:
        say_json(run)
        return
    name, status = run["metadata"]["name"], status_of(run)
    parameters = "".join(f", {key}={value}" for key, value in run["spec"].get("parameters", {}).items())
    say(f"Run {name} of Graph {run['spec']['graph']}{parameters}\n")
    if status.nodes:
        say_styled(node_table(status.nodes) + "\n")
    if status.edges:
        say_styled(edge_table(status.edges, _bottleneck(run, status)) + "\n")
    say_outputs(status)
    failed = [node for node in status.nodes if node.phase == "Failed"]
    for node in failed[:_MOST_FAILURES]:
        if node.log:
            say(f"The end of the log of {node.name}:")
            say("".join(f"  {line}\n" for line in node.log.removesuffix("\n").split("\n")[-_LOG_LINES:]))
        if node.message and node.message not in status.message:
            say(f"Node '{node.name}' failed: {node.message}")
    took = _duration(status.started_at, status.finished_at) if status.started_at else None
    when = "" if not took else f" after {took}" if status.phase.is_final else f" for {took}"
    say(f"{status.phase}{when}: {status.message or 'the operator has not seen it yet'}")


def watch(cluster: Cluster, names: Sequence[str], *, as_json: bool) -> None:
    """One after another, until all have finished."""
    finished = []
    for name in names:
        finished.append(run := _await(cluster, name, is_quiet=as_json or len(names) > 1))
        if not as_json and len(names) > 1:
            say(f"{name} {status_of(run).phase}: {status_of(run).message}")
    if as_json:
        say_runs(finished)
    elif len(names) == 1:
        describe(finished[0], as_json=False)
    if any(status_of(run).phase is not Phase.SUCCEEDED for run in finished):
        sys.exit(RUN_FAILED)


def say_runs(runs: list[Object]) -> None:
    say_json(runs[0] if len(runs) == 1 else _as_list(runs))


def _as_list(runs: list[Object]) -> Object:
    return {"apiVersion": "v1", "kind": "List", "items": runs}


def _await(cluster: Cluster, name: str, *, is_quiet: bool) -> Object:
    try:
        if is_quiet:
            return deque(cluster.watch_run(name), maxlen=1)[0]
        with open_display() as display:
            for run in cluster.watch_run(name):
                display.show(status := status_of(run), _bottleneck(run, status))
        return run
    except KeyboardInterrupt:
        say(f"\nThe run goes on. To stop it: graphfarm cancel {name} -n {cluster.namespace}", err=True)
        sys.exit(RUN_FAILED)


def _bottleneck(run: Object, status: GraphRunStatus) -> EdgeStatus | None:
    return bottleneck(status, plan_of(run)[1]) if any(edge.backlog_bytes for edge in status.edges) else None


def _duration(start: str, end: str | None) -> str:
    """Its two largest units."""
    span = (datetime.fromisoformat(end) if end else datetime.now(UTC)) - datetime.fromisoformat(start)
    left = max(int(span.total_seconds()), 0)
    parts = [(left // 86400, "d"), (left // 3600 % 24, "h"), (left // 60 % 60, "m"), (left % 60, "s")]
    first = next((index for index, (number, _) in enumerate(parts) if number), -1)
    return "".join(f"{number}{unit}" for number, unit in parts[first:][:2])
