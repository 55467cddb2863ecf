"""`import graphfarm`, against a cluster."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import graphfarm as gf
from tests.cluster.graphs import await_gate, gate, open_gate
from tests.cluster.python_api import place_of
from tests.compose.samples import AWKWARD_TEXTS, BLOCKS, ORDERS
from tests.waiting import eventually


@pytest.fixture(scope="module")
def space(cluster):
    """One for all these tests, so that its drones stay warm."""
    with cluster.space() as opened:
        opened.farm(3, keepWarm="1m")
        yield opened


def new_graph(space, name=None):
    return gf.Graph(name, volume={"claimName": "data"}, farm=space.name, threads=1)


def plus_one(space, reference):
    graph = new_graph(space)
    [result] = graph.submit(graph.derive(reference, ["id + 1 AS id"]))
    return result


def ids(reference):
    return reference.resolve(timeout=90)["id"].to_pylist()


def test_a_chain_resolves_and_its_waiting_runs_hold_no_thread(space):
    graph = new_graph(space)
    [first] = graph.submit(graph.python(code=gate("gate")["python"]["code"]), to=place_of(space))
    second = plus_one(space, first)
    third = plus_one(space, second)
    await_gate(space, "gate")
    for reader, source in ((second, first), (third, second)):
        eventually(lambda reader=reader, source=source: source.run.name in reader.run.status().message)
    eventually(lambda: space.get("farm", space.name).get("status", {}).get("used") == 1)
    assert [pod["metadata"]["labels"]["graphfarm.dev/run"] for pod in space.drones()] == [first.run.name]
    open_gate(space, "gate")
    assert ids(third) == [2, 3]


def test_the_first_failure_travels_down_a_chain(space):
    def divide():
        return {"id": [1 / 0]}

    graph = new_graph(space)
    [first] = graph.submit(graph.python(function=divide, name="culprit"), to=place_of(space))
    with pytest.raises(gf.RunError, match="ZeroDivisionError") as raised:
        ids(plus_one(space, plus_one(space, first)))
    assert (raised.value.run, raised.value.node) == (first.run.name, "culprit")
    assert "Traceback" in raised.value.log


def test_different_graphs_of_one_name_each_run_their_own_nodes(space):
    def submit(value):
        graph = new_graph(space, "same")
        [reference] = graph.submit(graph.sql(query=f"SELECT {value} AS id"), to=place_of(space))
        return reference

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ids, pool.map(submit, range(4)))) == [[0], [1], [2], [3]]
    assert sum(run["spec"]["graph"] == "same" for run in space.get("graphruns")["items"]) == 4


def test_the_manual_s_chain(space):
    (space.data / "orders.csv").write_text(ORDERS)
    [block] = (block for block in BLOCKS if "gf.Cluster" in block)
    block = block.replace('gf.Cluster(namespace="billing")', "place").replace(
        "volume=", f"farm='{space.name}', volume="
    )
    exec(block, names := {"gf": gf, "place": place_of(space)})
    assert names["table"].to_pylist() == [{"total": 75}]
    assert not space.get("graphrun", names["total"].run.name)


def test_kubectl_reads_a_dump_as_it_was_meant(space):
    graph = gf.Graph("no")
    graph.exec(command=AWKWARD_TEXTS, types={"on": "INT"}, name="y")
    read = space.kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", input=graph.to_yaml())
    assert json.loads(read)["spec"] == graph.manifest()["spec"]
