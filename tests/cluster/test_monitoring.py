"""What Prometheus, Events and the operator's log say of good and failing runs."""

import json
from datetime import datetime
from functools import partial
from string import Template

from tests.cluster.graphs import gate, graph, node, node_of, open_gate, run, save
from tests.cluster.harness import RELEASE, ROOT, call
from tests.cluster.prometheus import scraping
from tests.waiting import eventually

ROWS = 300_000
FLAKY = """
import pathlib, time
def process(rows):
    if not pathlib.Path("tried").exists():
        pathlib.Path("tried").touch()
        raise ValueError("not yet")
    while not pathlib.Path("flaky.open").exists():
        time.sleep(0.05)
    return rows.read_all()
"""


def good(cluster, space):
    (space.data / "in.csv").write_text("id\n" + "".join(f"{id}\n" for id in range(ROWS)) + "one\ntwo\n")
    elsewhere = {"nodeSelector": {"kubernetes.io/hostname": cluster.servers[1]}}
    return graph(
        "good",
        node("in", read={"path": "in.csv", "types": {"id": "BIGINT"}, "maxRejects": 2}),
        node("thirds", "in", filter={"where": "id % 3 = 0"}, parallelism=2),
        node("flaky", "thirds", python={"code": FLAKY}, retries=1),
        gate("held", "flaky", drone=elsewhere),
        save("held"),
        fuse=False,
        farm=space.farm(1, 1),
    )


def dashboard_queries(namespace):
    panels = json.loads((ROOT / "charts/graphfarm/files/dashboard.json").read_text())["panels"]
    values = {"namespace": namespace, "graph": ".*", "__rate_interval": "5s"}
    return [Template(target["expr"]).substitute(values) for panel in panels for target in panel.get("targets", ())]


def events(space, name):
    found = space.cluster.items("events", "-n", space.name, f"--field-selector=involvedObject.name={name}")
    return {event["reason"]: (event["type"], event["message"]) for event in found}


def test_a_good_and_a_failing_run_are_seen_for_what_they_are(testcluster, space, tmp_path):
    ours = f'graph_namespace="{space.name}"'
    with scraping(testcluster, tmp_path) as prometheus:
        space.apply(good(testcluster, space))
        name = eventually(lambda: space.get("graph", "good").get("status", {}).get("lastRun"))
        assert "not yet" in eventually(lambda: events(space, name).get("Retrying"))[1]
        unread = f"graphfarm_node_backlog_bytes{{{ours}}} >= {8 * ROWS // 3}"  # its writers have ended
        eventually(lambda: "flaky" in prometheus.now(unread, "graph_node"))
        open_gate(space, "flaky")
        bad = node("boom", python={"code": "def process():\n    print('last words')\n    raise ValueError('oops')"})
        space.apply(graph("bad", bad, farm=space.name, trigger="Manual"), run("bad", "bad"), run("lost", "no-such"))
        eventually(lambda: prometheus.now(f"graphfarm_node_rows_per_second{{{ours}}}", "graph_node").keys() >= {"held"})
        open_gate(space, "held")
        succeeded, failed = space.finish("good"), space.finish_run("bad")
        assert (succeeded["phase"], failed["phase"]) == ("Succeeded", "Failed"), succeeded["message"]
        assert "last words" in node_of(failed, "boom")["log"]
        assert [edge["rows"] for edge in succeeded["edges"]] == [ROWS, *[ROWS // 3] * 3]

        outcomes = f"graphfarm_runs_total{{{ours}}}"
        eventually(lambda: prometheus.now(outcomes, "outcome") == {"Succeeded": 1, "Failed": 1})
        assert prometheus.now(f"increase({outcomes}[1h]) >= 1", "graph").keys() == {"good", "bad"}
        rows = dict.fromkeys(["thirds", "flaky", "held", "save-held"], ROWS // 3) | {"in": ROWS}
        assert prometheus.now(f"graphfarm_node_rows_total{{{ours}}}", "graph_node") == rows
        assert prometheus.now(f"graphfarm_node_rejects_total{{{ours}}}", "graph_node") == {"in": 2}
        assert prometheus.now(f"graphfarm_node_retries_total{{{ours}}}", "graph_node")["flaky"] == 1
        firing = f'ALERTS{{alertstate="firing", namespace="{space.name}"}}'
        assert eventually(lambda: prometheus.now(firing, "graph")) == {"bad": 1}
        for query in dashboard_queries(space.name):
            print(query)  # pytest shows the one without data last
            eventually(partial(prometheus.ever, query))

    call("promtool", "check", "metrics", input=(exposed := testcluster.metrics()))
    assert "no-such" not in exposed
    assert eventually(lambda: events(space, "bad").get("Failed")) == ("Warning", failed["message"])
    assert eventually(lambda: events(space, name).get("Succeeded")) == ("Normal", "5 nodes succeeded")
    assert "Started" in events(space, name)
    lines = map(json.loads, testcluster.kubectl("logs", "-n", RELEASE, testcluster.leader()).splitlines())
    fields = {"namespace": space.name, "graph": "bad", "run": "bad", "phase": "Failed", "node": "boom"}
    assert any(fields.items() <= line.items() for line in lines)

    space.kubectl("delete", "graph", "bad")
    eventually(lambda: f'graph="bad",graph_namespace="{space.name}"' not in testcluster.metrics())
    testcluster.kubectl("delete", "pod", "-n", RELEASE, testcluster.leader(), "--wait=false")
    testcluster.await_leader()
    series = f'graphfarm_last_success_timestamp_seconds{{graph="good",graph_namespace="{space.name}"}}'
    [line] = eventually(lambda: [line for line in testcluster.metrics().splitlines() if line.startswith(series)])
    assert float(line.split()[1]) == datetime.fromisoformat(succeeded["finishedAt"]).timestamp()
    testcluster.kubectl("rollout", "status", "-n", RELEASE, f"deployment/{RELEASE}")
