"""Metrics that are read off the operator's state at each scrape, and so go with what they describe."""

import time
from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from graphfarm.api.status import Phase
from graphfarm.kube.api import Object
from graphfarm.kube.metrics import GRAPH, NODE, seconds
from graphfarm.kube.mirror import Mirror
from graphfarm.kube.runs import Runs, phase_of
from graphfarm.scheduler.core import Scheduler

_TIMES = {  # from a Graph's status
    "lastSuccessAt": ("last_success", "When a run of the Graph last succeeded."),
    "nextTick": ("next_tick", "When the Graph's schedule next starts a run."),
    "owedSince": ("owed_since", "The first tick of the Graph's schedule since a run last succeeded."),
}


class Gauges(Collector):
    def __init__(self, scheduler: Scheduler, graphs: Mirror, runs: Runs) -> None:
        self._scheduler, self._graphs, self._runs = scheduler, graphs, runs
        self._changed_at: dict[str, float] = {}  # of the unfinished runs
        runs.mirror.listeners.append(self._observe)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._of_farms()
        yield from self._of_graphs()
        yield from self._of_runs()

    def _observe(self, run: Object, is_gone: bool) -> None:
        if is_gone or phase_of(run).is_final or run["spec"].get("verify"):
            self._changed_at.pop(run["metadata"]["uid"], None)
        else:
            self._changed_at[run["metadata"]["uid"]] = time.time()

    def _of_farms(self) -> Iterator[GaugeMetricFamily]:
        used = _gauge("threads_used", "Live drones.", "farm", "server")
        allowed = _gauge("threads_allowed", "The quota of drones.", "farm", "server")
        waiting = _gauge("waiting_runs", "Runs that wait for a free thread.", "farm")
        for name, farm in self._scheduler.capacity.farms.items():
            for server in farm.threads.keys() | +farm.used:
                used.add_metric([name, server], farm.used[server])
                allowed.add_metric([name, server], farm.threads.get(server, 0))
            if farm.spec:
                waiting.add_metric([name], len(self._scheduler.admission.queues.get(name, ())))
        yield from (used, allowed, waiting)

    def _of_graphs(self) -> Iterator[GaugeMetricFamily]:
        failed = _gauge("last_run_failed", "1 if the Graph's newest run has failed, and otherwise 0.", *GRAPH)
        times = {field: _gauge(f"{name}_timestamp_seconds", text, *GRAPH) for field, (name, text) in _TIMES.items()}
        for (namespace, name), graph in self._graphs.objects.items():
            labels, status = [str(namespace), name], graph.get("status", {})
            failed.add_metric(labels, status.get("phase") == Phase.FAILED)
            for field in times.keys() & status.keys():
                times[field].add_metric(labels, seconds(status[field]))
        yield from (failed, *times.values())

    def _of_runs(self) -> Iterator[GaugeMetricFamily]:
        active = _gauge("active_runs", "Unfinished runs.", *GRAPH, "phase")
        moved = _gauge("last_progress_timestamp_seconds", "When the Graph's slowest unfinished run changed.", *GRAPH)
        backlog = _gauge("node_backlog_bytes", "Bytes in spools that a node has yet to read.", *NODE)
        rate = _gauge("node_rows_per_second", "Rows that have lately left a node for other stages.", *NODE)
        for key in self._graphs.objects:
            labels = [str(key[0]), key[1]]
            runs = [run for run in self._runs.of_graph(key) if run["metadata"]["uid"] in self._changed_at]
            running = [run for run in runs if phase_of(run) is Phase.RUNNING]
            active.add_metric([*labels, Phase.QUEUED], len(runs) - len(running))
            active.add_metric([*labels, Phase.RUNNING], len(running))
            if runs:  # those that queue behind others are not stuck
                moved.add_metric(labels, min(self._changed_at[run["metadata"]["uid"]] for run in running or runs[:1]))
            for family, figures in zip((backlog, rate), _traffic(running), strict=True):
                for node, figure in figures.items():
                    family.add_metric([*labels, node], figure)
        yield from (active, moved, backlog, rate)


def _traffic(runs: list[Object]) -> tuple[Counter[str], Counter[str]]:
    """Backlogs by the node that reads, and rates by the node that writes."""
    backlogs, rates = Counter[str](), Counter[str]()
    for run in runs:
        ports: dict[str, int] = {}  # all readers of a port get the same rows
        for edge in run["status"].get("edges", ()):
            if "rowsPerSecond" in edge:
                ports[edge["from"]] = edge["rowsPerSecond"]
            if "rowsPerSecond" in edge or edge["backlogBytes"]:
                backlogs[edge["to"]] += edge["backlogBytes"]
        for port, rate in ports.items():
            rates[port.partition(".")[0]] += rate
    return backlogs, rates


def _gauge(name: str, text: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"graphfarm_{name}", text, labels=labels)
