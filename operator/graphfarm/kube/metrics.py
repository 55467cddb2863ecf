"""The operator's Prometheus metrics. Labels name graphs, nodes, farms and servers, never runs or pods."""

import time
from collections.abc import Iterator
from datetime import datetime

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.facts import Job
from graphfarm_nodes.splitting import node_of
from graphfarm_proto.control_pb2 import Result, TaskId

_GRAPH = ("namespace", "graph")
_NODE = (*_GRAPH, "node")
_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 12 * 3600)

LEADER = Gauge("graphfarm_leader", "1 on the active operator, and 0 on a standby.")
API_ERRORS = Counter("graphfarm_api_errors", "Calls to the API server that had to be repeated.", ["code"])
RECONCILE = Histogram(
    "graphfarm_reconcile_duration_seconds", "One turn of the scheduler.", buckets=(0.001, 0.01, 0.1, 1)
)
_RUNS = Counter("graphfarm_runs", "Finished runs.", [*_GRAPH, "outcome"])
_QUEUE_WAIT = Histogram(
    "graphfarm_run_queue_wait_seconds", "From a run's creation to its first task.", _GRAPH, buckets=_SECONDS
)
_DURATION = Histogram("graphfarm_run_duration_seconds", "From a run's first task to its end.", _GRAPH, buckets=_SECONDS)
_ROWS = Counter("graphfarm_node_rows", "Rows that left a stage's last node.", _NODE)
_FETCHED = Counter("graphfarm_node_fetched_bytes", "Bytes that a stage fetched from other drones.", _NODE)


class Load(Collector):
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        REGISTRY.register(self)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        used = GaugeMetricFamily("graphfarm_threads_used", "Live drones.", labels=["farm", "server"])
        allowed = GaugeMetricFamily("graphfarm_threads_allowed", "The quota of drones.", labels=["farm", "server"])
        for name, farm in self._scheduler.capacity.farms.items():
            for server in farm.threads.keys() | +farm.used:
                used.add_metric([name, server], farm.used[server])
                allowed.add_metric([name, server], farm.threads.get(server, 0))
        yield from (used, allowed)


def note_turn(graph: tuple[str | None, str], created_at: float, before: Phase, status: GraphRunStatus) -> None:
    if status.phase.is_final:
        _RUNS.labels(*graph, status.phase).inc()
    if status.started_at:
        started_at = datetime.fromisoformat(status.started_at).timestamp()
        if before is Phase.QUEUED:
            _QUEUE_WAIT.labels(*graph).observe(started_at - created_at)
        if status.phase.is_final:
            _DURATION.labels(*graph).observe(time.time() - started_at)


def note_result(job: Job, result: Result) -> None:
    if result.id.verb == TaskId.RUN and result.outcome == Result.DONE:
        node, is_round = node_of(result.id.stage), ":" in result.id.stage
        _ROWS.labels(job.namespace, job.graph, node).inc(0 if is_round else result.rows)
        _FETCHED.labels(job.namespace, job.graph, node).inc(result.fetched_bytes)


def forget_graph(graph: tuple[str | None, str]) -> None:
    for metric in (_RUNS, _QUEUE_WAIT, _DURATION, _ROWS, _FETCHED):
        metric.remove_by_labels(dict(zip(_GRAPH, map(str, graph), strict=True)))
