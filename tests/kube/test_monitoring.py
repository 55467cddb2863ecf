"""Metrics and Events, as they follow from the statuses that the operator stores."""

import asyncio
import json
import secrets
from itertools import count
from types import SimpleNamespace

import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard
from prometheus_client.parser import text_string_to_metric_families

from graphfarm.api.status import GraphRunStatus
from graphfarm.kube import metrics, run_events
from graphfarm.kube.api import GRAPHS, RUNS, RefusedError
from graphfarm.kube.chronicle import Chronicle
from graphfarm.kube.gauges import Gauges
from graphfarm.kube.mirror import Mirror
from graphfarm.kube.run_events import RunEvents
from graphfarm.kube.runs import Runs
from graphfarm.kube.scrapes import Scrapes
from graphfarm.scheduler.core import Scheduler
from tools import dashboard, values_schema

MADE, STARTED, FINISHED = (f"1970-01-01T00:00:{second}Z" for second in (10, 13, 20))


class Operator:
    """Its parts that tell of runs, in a namespace of their own, over an API server that takes every write."""

    def __init__(self):
        self.namespace, self.told, self._versions = secrets.token_hex(4), [], count(1)
        self.graphs, self.scrapes = Mirror(self, GRAPHS), Scrapes()
        self.runs = Runs(self, Mirror(self, RUNS), Chronicle(self.graphs, self))
        self.scrapes.state.register(Gauges(Scheduler(str), self.graphs, self.runs))
        self.graphs.see(self.object("g"))

    def object(self, name, **fields):
        metadata = {"namespace": self.namespace, "name": name, "uid": name, "generation": 1, "creationTimestamp": MADE}
        return {"metadata": metadata | {"resourceVersion": next(self._versions)}} | fields

    async def set_status(self, resource, found, status):
        return self.object(found["metadata"]["name"], spec=found["spec"], status=status)

    def post(self, run, reason, message, *, is_warning):
        self.told.append((reason, message))

    def store(self, name, spec=None, **status):
        run = self.runs.mirror.objects.get((self.namespace, name)) or self.object(name, spec=spec or {"graph": "g"})
        asyncio.run(self.runs.write(run, GraphRunStatus(**status)))

    def succeed(self, name, spec=None, **rows):
        nodes = [{"name": node, "phase": "Succeeded", "attempts": 1, "rows": count} for node, count in rows.items()]
        self.store(name, spec, phase="Succeeded", started_at=STARTED, finished_at=FINISHED, nodes=nodes)

    def scrape(self, metric, label="graph", *, scraper=None):
        request = SimpleNamespace(
            remote=scraper, headers={"X-Prometheus-Scrape-Timeout-Seconds": "10"} if scraper else {}
        )
        families = text_string_to_metric_families(asyncio.run(self.scrapes.answer(request)).body.decode())
        return {
            sample.labels.get(label): sample.value
            for family in families
            for sample in family.samples
            if sample.name.startswith(f"graphfarm_{metric}") and sample.labels.get("graph_namespace") == self.namespace
        }


@pytest.fixture
def operator():
    return Operator()


def test_each_prometheus_sees_a_new_counter_at_zero_once(operator):
    operator.scrape("runs_total", scraper="one")
    operator.succeed("r", a=7)
    assert operator.scrape("node_rows_total") == {"g": 7}
    for scraper in ("one", "two"):
        assert [operator.scrape("node_rows_total", scraper=scraper)["g"] for _ in range(3)] == [0, 7, 7]


def test_a_run_is_timed_once_however_often_it_is_stored(operator):
    operator.store("r", message="Starting")
    for message in ("a", "b"):
        operator.store("r", phase="Running", started_at=STARTED, message=message)
    operator.succeed("r")
    operator.succeed("r")
    assert operator.scrape("run_queue_wait_seconds_sum") == {"g": 3}
    assert operator.scrape("run_duration_seconds_sum") == {"g": 7}


def test_series_go_with_their_nodes_and_their_graph(operator):
    operator.succeed("first", old=1, same=2)
    operator.succeed("second", new=4, same=8)
    assert operator.scrape("node_rows_total", "graph_node") == {"new": 4, "same": 10}
    operator.graphs.bury(operator.object("g"))
    metrics.forget_graph((operator.namespace, "g"))
    operator.succeed("late", same=1)
    assert not operator.scrape("")


@pytest.mark.parametrize("spec", [{"graph": "no-such"}, {"graph": "g", "verify": "other"}])
def test_some_runs_are_not_measured(operator, spec):
    operator.store("r", spec, message="Starting")
    assert operator.scrape("active_runs", "phase") == {"Queued": 0, "Running": 0}
    operator.succeed("r", a=1)
    assert not operator.scrape("run") | operator.scrape("node")


def test_a_graphs_times_come_from_its_status(operator):
    operator.graphs.see(
        operator.object("g", status={"lastSuccessAt": MADE, "owedSince": STARTED, "nextTick": FINISHED})
    )
    assert [operator.scrape(name)["g"] for name in ("last_success", "owed_since", "next_tick")] == [10, 13, 20]


def test_a_run_that_waits_its_turn_does_not_make_its_graph_stuck(operator):
    operator.store("behind", message="Waiting for earlier runs")
    queued_at = operator.scrape("last_progress")["g"]
    edges = [{"from": "a.out", "to": to, "rowsPerSecond": 5, "backlogBytes": 9} for to in "bc"]
    operator.store("ahead", phase="Running", edges=edges)
    assert operator.scrape("last_progress")["g"] > queued_at
    assert operator.scrape("node_rows_per_second", "graph_node") == {"a": 5}
    assert operator.scrape("node_backlog_bytes", "graph_node") == {"b": 9, "c": 9}


def test_each_turn_is_told_once(operator):
    def running(phase, message=None, **region):
        nodes = [{"name": "a", "phase": "Running"}, {"name": "b", "phase": phase, "message": message}]
        ledger = {"regions": [{"name": "a", "attempt": 1, "state": "Open"} | region]}
        return {"phase": "Running", "started_at": STARTED, "nodes": nodes, "ledger": ledger}

    for status in (
        {"message": "Waiting for a free thread"},
        running("Running"),
        running("Pending", "oops", failures={"b#1": 1}),
        running("Running", "oops", failures={"b#1": 1}),
        running("Running", "oops", failures={"b#1": 1}, losses=1),
        running("Failed", "oops again", state="Failed", losses=1),
        running("Failed", "oops again", state="Failed", losses=1) | {"message": "2 of 3 nodes done"},
        {"phase": "Failed", "started_at": STARTED, "message": "the cause"},
    ):
        operator.store("r", **status)
    assert operator.told == [
        ("Waiting", "Waiting for a free thread"),
        ("Started", "Its first task has started"),
        ("Retrying", "node 'b' runs again, after: oops"),
        ("Retrying", "A drone was lost, so the region of 'a' runs again"),
        ("NodeFailed", "node 'b': oops again"),
        ("Failed", "the cause"),
    ]


def test_a_flood_of_events_is_bounded_and_spares_warnings(operator, monkeypatch):
    monkeypatch.setattr(run_events, "_PAUSE", 0)
    sent = []

    async def flood():
        async def create(resource, event):
            sent.append(event["message"])
            if event["message"] == "4999":
                sending.cancel()
            raise RefusedError(403, "the namespace is being deleted")

        events = RunEvents(SimpleNamespace(create=create))
        for number in range(5000):
            events.post(operator.object("r"), "Reason", str(number), is_warning=number == 7)
        await asyncio.wait([sending := asyncio.create_task(events.run())])

    asyncio.run(flood())
    assert sent == ["7", *map(str, range(4900, 5000))]


@pytest.mark.parametrize("tool", [dashboard, values_schema])
def test_the_charts_generated_files_match_their_sources(tool):
    assert tool.FILE.read_text() == tool.generated(), "run `make generate`"


def test_grafanas_models_read_all_of_the_dashboard():
    register_default_plugins()
    shipped = json.loads(dashboard.FILE.read_text())
    assert json.loads(json.dumps(Dashboard.from_json(shipped), cls=JSONEncoder)) == shipped
