"""Kept and published outputs: verifying them, recomputing them, reading them from other runs, and their end."""

from datetime import UTC, datetime

from tests.cluster.graphs import await_gate, gate, graph, node, numbers, open_gate, query, run, save, starts
from tests.waiting import eventually


def file_of(space, status, name):
    return space.data / next(output["target"] for output in status["outputs"] if output["name"] == name)


def test_verify_names_what_is_damaged_and_a_retry_recomputes_only_that(space):
    def finish(name, **spec):
        space.apply(run(name, "job", **spec))
        return space.finish_run(name)

    nodes = [gate("a", keep=True), gate("b", keep=True), gate("c"), save("c"), gate("d"), save("d")]
    space.apply(graph("job", *nodes, trigger="Manual", farm=space.farm(1, keepWarm="1h")))
    open_gate(space, *"abcd")
    first = finish("first")
    assert finish("whole", verify="first")["phase"] == "Succeeded"

    file_of(space, first, "b.out").unlink()
    content = bytearray((space.data / "c.parquet").read_bytes())
    content[20] ^= 1
    (space.data / "c.parquet").write_bytes(content)
    verdict = finish("damaged", verify="first")
    problems = {output["name"]: output.get("problem", "")[:13] for output in verdict["outputs"]}
    assert verdict["phase"] == "Failed"
    assert problems == {"a.out": "", "b.out": "it is missing", "save-c": "it is damaged", "save-d": ""}
    assert space.get("graph", "job")["status"]["lastRun"] == "first"

    second = finish("second", retry={"of": "first"})
    assert [starts(space, name) for name in "abcd"] == [1, 2, 2, 1]
    space.kubectl("delete", "graphrun", "first")
    assert finish("mended", verify="second")["phase"] == "Succeeded"

    space.apply(graph("next", numbers("ids", 1), save("ids"), farm=space.name))
    eventually(lambda: not file_of(space, first, "a.out").parent.exists())
    assert file_of(space, second, "a.out").exists()
    space.farm(1)


def test_a_run_waits_for_anothers_output_without_a_thread_and_shares_its_failure(cluster, space):
    def reader(name, source):
        nodes = node(name, read={"run": source, "output": "held"}), save(name)
        return graph(name, *nodes, trigger="Manual"), run(name, name)

    failing = node("held", sql={"query": "SELECT error('no luck')"}, keep=True)
    space.apply(
        *reader("patient", "slow"),
        *reader("unlucky", "broken"),
        *reader("lost", "absent"),
        *reader("selfish", "selfish"),
        *(graph("slow", gate("held", keep=True), trigger="Manual"), run("slow", "slow")),
        *(graph("broken", failing, trigger="Manual"), run("broken", "broken")),
    )
    await_gate(space, "held")
    assert "run 'broken' failed: node 'held': no luck" in space.finish_run("unlucky")["message"]
    assert "which waits for it" in space.finish_run("selfish")["message"]
    assert "'absent', which does not exist" in space.finish_run("lost")["message"]
    assert space.run_status("patient")["message"] == "Waiting for run 'slow'"
    assert "patient" not in {pod["metadata"]["labels"].get("graphfarm.dev/run") for pod in space.drones()}

    space.kubectl("delete", "graph", "patient")  # the run has its snapshot
    open_gate(space, "held")
    assert space.finish_run("patient")["phase"] == "Succeeded"
    assert query("id", space.data / "patient.parquet") == [(0,), (1,)]


def test_a_retry_does_not_merge_its_rows_over_those_of_a_later_run(space):
    def finish(name, value, **spec):
        space.apply(run(name, "job", parameters={"value": value}, **spec))
        return space.finish_run(name)

    nodes = [
        node("row", sql={"query": "SELECT 1 AS id, $value AS value"}),
        node("table", "row", merge={"path": "table", "keys": ["id"]}),
        node("gated", "table", python={"code": "def process(rows):\n    open('open')\n    return rows"}),
    ]
    space.apply(graph("job", *nodes, parameters=[{"name": "value"}], farm=space.farm(1, keepWarm="1h")))
    first = finish("first", "old")
    assert first["phase"] == "Failed"
    (space.data / "open").touch()
    eventually(lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}" > first["finishedAt"])
    assert finish("second", "new")["phase"] == "Succeeded"
    eventually(lambda: space.get("graph", "job")["status"].get("lastSuccessAt"))

    assert "another run has succeeded since" in finish("late", "old", retry={"of": "first"})["message"]
    assert query("value", space.data / "table/*.parquet") == [("new",)]
    space.farm(1)
