"""What applying, changing and deleting Graphs and GraphRuns does, as kubectl shows it."""

import subprocess

import pytest

from tests.cluster.census import census
from tests.cluster.graphs import await_gate, gate, graph, node, node_of, numbers, open_gate, query, run, save, starts
from tests.cluster.harness import resource
from tests.program import GRAPHFARM
from tests.waiting import eventually

HEAD = "apiVersion: graphfarm.dev/v1alpha1\nkind: Graph\nmetadata: {name: bad}\nspec:\n"
SOURCE = "  - {name: source, sql: {query: SELECT 1 AS x}}\n"
BAD = {
    "did you mean 'where'": f"  nodes:\n{SOURCE}  - {{name: b, from: [source], filter: {{wehre: x > 0}}}}",
    "did you mean 'source'": f"  nodes:\n{SOURCE}  - {{name: b, from: [sorce], filter: {{where: x > 0}}}}",
    "did you mean 'transport'": f"  transprot: Volume\n  nodes:\n{SOURCE}",
    "cycle": "  nodes:\n  - {name: a, from: [b], union: {}}\n  - {name: b, from: [a], union: {}}",
    "takes 2 inputs": f"  nodes:\n{SOURCE}  - {{name: b, from: [source], join: {{keys: [x]}}}}",
}


def runs_of(space):
    return space.cluster.items("graphruns", "-n", space.name)


def test_kubectl_and_validate_refuse_the_same_manifests_before_any_pod(space, tmp_path):
    with census(space) as drones:
        for words, spec in BAD.items():
            (file := tmp_path / "bad.yaml").write_text(HEAD + spec)
            program = GRAPHFARM
            local = subprocess.run([program, "validate", file], capture_output=True, text=True)
            assert (local.returncode, words in local.stderr) == (2, True)
            space.kubectl("apply", "-f", file)
            space.kubectl("wait", "--for=condition=Valid=False", "graph/bad", "--timeout=60s")
            assert space.get("graph", "bad")["status"]["message"] in local.stderr
    assert not drones.seen and not runs_of(space)
    file.write_text(f"{HEAD}  nodes:\n{SOURCE}  - {{name: b, from: [source], select: {{columns: [x, y]}}}}")
    local = subprocess.run([program, "validate", file], capture_output=True, text=True)
    assert "(spec.nodes[1].select.columns[1]): YAML reads y, yes, on and true as the boolean" in local.stderr
    with pytest.raises(RuntimeError, match=r'spec.nodes\[1\].select.columns\[1\]: Invalid value: "boolean"'):
        space.kubectl("apply", "-f", file)


def test_a_graph_starts_once_its_farm_and_composite_are_there(space):
    space.apply(graph("outer", node("inner", use={"graph": "inner"}), save("inner"), farm=space.name + "x"))
    space.kubectl("wait", "--for=condition=Valid=False", "graph/outer", "--timeout=60s")
    assert "unknown Graph 'inner'" in space.kubectl("get", "graph", "outer")
    space.apply(graph("inner", numbers("ids", 3), trigger="Manual", outputs=[{"name": "out", "from": "ids"}]))
    space.farm(1)
    eventually(lambda: f"did you mean '{space.name}'" in space.kubectl("get", "graph", "outer"))
    farm = resource("Farm", space.name + "x", {"servers": [{"selector": {}, "threads": 1}]})
    farm["metadata"]["labels"] = {"test": space.name}
    space.apply(farm)
    space.kubectl("wait", "--for=condition=Succeeded", "graph/outer", "--timeout=90s")
    assert query("id", space.data / "inner.parquet") == [(0,), (1,), (2,)]


def test_a_failed_run_says_why_and_leaves_the_earlier_output(space):
    space.apply(graph("job", numbers("ids", 3), save("ids", "out.parquet")))
    assert space.finish("job")["phase"] == "Succeeded"
    broken = node("broken", "ids", derive={"columns": ["idd + 1 AS next"]})
    space.apply(graph("job", numbers("ids", 5), broken, save("broken", "out.parquet")))
    status = space.finish("job")
    assert (status["phase"], node_of(status, "broken")["phase"]) == ("Failed", "Failed")
    for kind in ("graphs", "graphruns"):
        assert "node 'broken'" in (listing := space.kubectl("get", kind)) and "idd" in listing
    assert query("count(*)", space.data / "out.parquet") == [(3,)]


def test_only_a_change_of_nodes_parameters_or_volume_runs_again_and_history_is_pruned(space):
    settings = {"history": {"succeeded": 2}, "farm": space.farm(1, keepWarm="3s")}
    names = []
    for count, priority in [(1, 0), (1, 5), (2, 5), (1, 5)]:
        space.apply(graph("job", numbers("ids", count), save("ids"), priority=priority, **settings))
        space.finish("job")
        names.append(space.get("graph", "job")["status"]["lastRun"])
        assert query("count(*)", space.data / "ids.parquet") == [(count,)]
    assert names[0] == names[1] and len(set(names)) == 3
    eventually(lambda: {each["metadata"]["name"] for each in runs_of(space)} == set(names[2:]))


def test_a_run_waits_for_its_graph_takes_parameters_and_cannot_change(space):
    space.apply(run("early", "job", parameters={"day": "it's 007"}))
    eventually(lambda: "unknown Graph 'job'" in space.run_status("early").get("message", ""))
    source = node("day", sql={"query": "SELECT $day AS day"})
    space.apply(
        graph("job", source, save("day"), parameters=[{"name": "day"}]), run("typo", "job", parameters={"dya": "x"})
    )
    assert space.finish_run("early")["phase"] == "Succeeded"
    assert query("day", space.data / "day.parquet") == [("it's 007",)]
    assert "did you mean 'day'" in space.finish_run("typo")["message"]
    assert len(runs_of(space)) == 2
    with pytest.raises(RuntimeError, match="parameters cannot change"):
        space.apply(run("early", "job", parameters={"day": "other"}))


def test_runs_of_one_graph_queue_in_order_each_with_the_graph_as_it_was(space):
    space.apply(graph("job", gate("held"), save("held", "first.parquet"), trigger="Manual"), run("z-first", "job"))
    await_gate(space, "held")
    space.apply(
        graph("job", numbers("ids", 1), save("ids", "second.parquet"), trigger="Manual"), run("a-second", "job")
    )
    eventually(lambda: "maxConcurrentRuns" in space.run_status("a-second").get("message", ""))
    space.apply(graph("job", numbers("ids", 1), save("ids", "third.parquet"), trigger="Manual"))
    open_gate(space, "held")
    assert space.finish_run("a-second")["phase"] == space.run_status("z-first")["phase"] == "Succeeded"
    assert sorted(file.name for file in space.data.glob("*.parquet")) == ["first.parquet", "second.parquet"]


def test_a_graph_that_is_deleted_and_applied_again_shares_nothing_with_the_first(space):
    def manifest(count):
        return graph("job", numbers("ids", count), gate("held", "ids"), save("held"), transport="Volume")

    space.apply(manifest(10))
    await_gate(space, "held")
    [old] = space.drones()
    space.kubectl("delete", "graph", "job")
    space.apply(manifest(20))
    await_gate(space, "held", 2)
    eventually(lambda: not space.get("pod", old["metadata"]["name"]))
    open_gate(space, "held")
    assert space.finish("job")["phase"] == "Succeeded"
    assert (query("count(*)", space.data / "held.parquet"), starts(space, "held")) == ([(20,)], 2)


def test_the_longest_names_work(space):
    name, stem = "r" * 49 + "." + "r" * 203, "n" * 127
    nodes = [numbers(f"{stem}{end}", count) for end, count in (("a", 1), ("b", 2))]
    both = node("both", f"{stem}a", f"{stem}b", union={})
    space.apply(graph(name, *nodes, both, save("both"), transport="Volume", fuse=False), run(name, name))
    assert space.finish_run(name)["phase"] == "Succeeded"
    eventually(lambda: [each["status"]["phase"] for each in runs_of(space) if "status" in each] == ["Succeeded"] * 2)
    assert query("count(*)", space.data / "both.parquet") == [(3,)]


def test_two_thousand_nodes_that_fail_at_length_still_get_a_final_status(space):
    failing = [node(f"n{index}", sql={"query": "SELECT error(repeat('é\"', 5000))"}) for index in range(2000)]
    space.apply(graph("many", *failing, onFailure="Continue", threads=2))
    status = space.finish("many", timeout=400)
    assert (status["phase"], {each["phase"] for each in status["nodes"]}) == ("Failed", {"Failed"})
    with pytest.raises(RuntimeError, match="must have at most 2000 items"):
        space.apply(graph("more", *failing, numbers("one-more", 1)))
