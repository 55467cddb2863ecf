"""Tells of each turn in a run's life, once it is stored: in the log, as a Kubernetes Event, and in the metrics."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.kube import metrics
from graphfarm.kube.api import Object
from graphfarm.kube.mirror import Key, Mirror
from graphfarm.kube.run_events import RunEvents
from graphfarm.scheduler.facts import Job
from graphfarm_nodes.splitting import node_of
from graphfarm_proto.control_pb2 import Result

_TO_RERUN = ("Pending", "Running")
_log = logging.getLogger(__name__)


class Turn(NamedTuple):
    reason: str
    message: str
    is_warning: bool = False
    node: str | None = None


class Chronicle:
    def __init__(self, graphs: Mirror, events: RunEvents) -> None:
        self._graphs, self._events = graphs, events

    def note_status(self, run: Object, status: GraphRunStatus) -> None:
        """`run` still has the status before this one."""
        metadata, before = run["metadata"], run.get("status", {})
        graph = metadata["namespace"], run["spec"]["graph"]
        for turn in _turns(before, status):
            self._events.post(run, turn.reason, turn.message, is_warning=turn.is_warning)
            # Without the message, which may quote rows: others read the operator's log than a namespace's Events.
            fields = {"namespace": graph[0], "graph": graph[1], "run": metadata["name"], "phase": status.phase}
            fields |= {"reason": turn.reason} | ({"node": turn.node} if turn.node else {})
            level = logging.WARNING if turn.is_warning else logging.INFO
            _log.log(level, "Run %s/%s: %s", graph[0], metadata["name"], turn.reason, extra=fields)
        if self._is_measured(graph) and not run["spec"].get("verify"):
            if status.started_at and "startedAt" not in before:
                waited = metrics.seconds(status.started_at) - metrics.seconds(metadata["creationTimestamp"])
                metrics.note_start(graph, waited)
            if status.phase.is_final:
                metrics.note_end(graph, status)

    def note_result(self, job: Job, result: Result) -> None:
        if self._is_measured(graph := (job.namespace, job.graph)):
            metrics.note_result(graph, result)

    def _is_measured(self, graph: Key) -> bool:
        """Nothing would ever remove the series of a Graph that is not there."""
        return graph in self._graphs.objects


def _turns(before: Object, status: GraphRunStatus) -> Iterator[Turn]:
    if (
        status.phase is Phase.QUEUED
        and status.message.startswith("Waiting")
        and status.message != before.get("message")
    ):
        yield Turn("Waiting", status.message)
    if status.started_at and "startedAt" not in before:
        yield Turn("Started", "Its first task has started")
    yield from _retries(before, status)
    failed = [node for node in status.nodes if node.phase == "Failed"]
    if status.phase.is_final:
        yield Turn(status.phase, status.message, status.phase is Phase.FAILED, failed[0].name if failed else None)
    else:
        told = {node["name"] for node in before.get("nodes", ()) if node["phase"] == "Failed"} if failed else set()
        for node in failed:
            if node.name not in told:
                yield Turn("NodeFailed", f"node '{node.name}': {node.message}", is_warning=True, node=node.name)


def _retries(before: Object, status: GraphRunStatus) -> Iterator[Turn]:
    regions = status.ledger.regions if status.ledger else []
    if not (troubled := [each for each in regions if (each.losses or each.failures) and each.state != "Failed"]):
        return
    earlier = {region["name"]: region for region in before.get("ledger", {}).get("regions", ())}
    faults = {node.name: node.message for node in status.nodes if node.message and node.phase in _TO_RERUN}
    for region in troubled:
        known = earlier.get(region.name, {"losses": 0, "failures": {}})
        if region.losses > known["losses"]:
            yield Turn("Retrying", f"A drone was lost, so the region of '{node_of(region.name)}' runs again", True)
        for stage, failures in region.failures.items():
            if failures > known["failures"].get(stage, 0):
                # In a fused stage, the node at fault may not be the one that gives the stage its name.
                node = node_of(stage) if node_of(stage) in faults else next(iter(faults), node_of(stage))
                yield Turn("Retrying", f"node '{node}' runs again, after: {faults.get(node, 'a failure')}", True, node)
