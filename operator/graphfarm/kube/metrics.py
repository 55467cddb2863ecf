"""The operator's counters. Labels name graphs, nodes, farms and servers, never runs or pods.

Scrapes commonly add labels called `namespace` and `node`, for the operator's own pod. Hence the longer names here.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from prometheus_client import Counter, Gauge, Histogram, Summary

from graphfarm.api.status import GraphRunStatus, NodeStatus
from graphfarm_nodes.splitting import node_of
from graphfarm_proto.control_pb2 import Result

GRAPH = ("graph_namespace", "graph")
NODE = (*GRAPH, "graph_node")
GraphKey = tuple[str | None, str]

_SECONDS = (1, 2.5, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600)

LEADER = Gauge("graphfarm_leader", "1 on the active operator, and 0 on a standby.")
API_ERRORS = Counter("graphfarm_api_errors", "Calls to the API server that had to be repeated.", ["code"])
API_ERRORS.labels("0")  # no answer; so that a healthy operator shows a zero
DROPPED_EVENTS = Counter("graphfarm_dropped_events", "Kubernetes Events that were refused, or came too fast.")
RECONCILE = Histogram(
    "graphfarm_reconcile_duration_seconds", "One turn of the scheduler.", buckets=(0.0001, 0.001, 0.01, 0.1, 1)
)

_RUNS = Counter("graphfarm_runs", "Finished runs.", [*GRAPH, "outcome"])
_QUEUE_WAIT = Histogram(
    "graphfarm_run_queue_wait_seconds", "From a run's creation to its first task.", GRAPH, buckets=_SECONDS
)
_DURATION = Histogram("graphfarm_run_duration_seconds", "From a run's first task to its end.", GRAPH, buckets=_SECONDS)

_NODE_DURATION = Summary("graphfarm_node_duration_seconds", "How long the stage that ends in a node ran.", NODE)
_ROWS = Counter("graphfarm_node_rows", "Rows that left a node, at the end of a stage.", NODE)
_REJECTS = Counter("graphfarm_node_rejects", "Rows that a read set aside.", NODE)
_RETRIES = Counter("graphfarm_node_retries", "Times that a node started again within a run.", NODE)
_WRITTEN = Counter("graphfarm_node_written_bytes", "Bytes that a node's tasks wrote for other stages.", NODE)
_FETCHED = Counter("graphfarm_node_fetched_bytes", "Bytes that a node's tasks fetched from other drones.", NODE)

_nodes: defaultdict[GraphKey, set[str]] = defaultdict(set)  # those that may have series


def seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def note_start(graph: GraphKey, waited: float) -> None:
    _QUEUE_WAIT.labels(*graph).observe(max(waited, 0))


def note_end(graph: GraphKey, status: GraphRunStatus) -> None:
    """Rows are counted from the final status, since only that is free of attempts that were thrown away."""
    _RUNS.labels(*graph, status.phase).inc()
    if status.started_at and status.finished_at:
        _DURATION.labels(*graph).observe(seconds(status.finished_at) - seconds(status.started_at))
    if names := {node.name for node in status.nodes}:
        _forget_nodes(graph, _nodes[graph] - names)
        _nodes[graph] = names
    for node in status.nodes:
        if node.attempts:  # or else a retry has left it out
            _note_node((*graph, node.name), node)


def note_result(graph: GraphKey, result: Result) -> None:
    for metric, size in ((_WRITTEN, result.traffic.bytes), (_FETCHED, result.fetched_bytes)):
        if size:
            _nodes[graph].add(node := node_of(result.id.stage))
            metric.labels(*graph, node).inc(size)


def forget_graph(graph: GraphKey) -> None:
    _forget_nodes(graph, _nodes.pop(graph, ()))
    for metric in (_RUNS, _QUEUE_WAIT, _DURATION):
        metric.remove_by_labels(dict(zip(GRAPH, map(str, graph), strict=True)))


def _note_node(labels: tuple[str | None, ...], node: NodeStatus) -> None:
    if node.attempts > 1:
        _RETRIES.labels(*labels).inc(node.attempts - 1)
    if node.phase == "Succeeded":
        if node.rejects:
            _REJECTS.labels(*labels).inc(node.rejects)
        if node.rows is not None:
            _ROWS.labels(*labels).inc(node.rows)
        if node.seconds is not None:
            _NODE_DURATION.labels(*labels).observe(node.seconds)


def _forget_nodes(graph: GraphKey, names: Iterable[str]) -> None:
    for name in names:
        for metric in (_NODE_DURATION, _ROWS, _REJECTS, _RETRIES, _WRITTEN, _FETCHED):
            metric.remove(*graph, name)
