"""The traffic and the logs in a run's status."""

import json

import pytest

from graphfarm.runtime.report import report
from graphfarm.runtime.wire import channel_name
from graphfarm.scheduler.events import TaskAdvanced
from graphfarm.scheduler.facts import Flow, Outcome, Traffic
from graphfarm.scheduler.progress import StageProgress
from tests.scheduler.builders import job, node, plan
from tests.scheduler.scene import Scene


def edges(scene):
    return {(e.from_, e.to): (e.rows, e.rows_per_second, e.backlog_bytes) for e in scene.stored["r"].edges}


def wrote(scene, stage, flow):
    return Traffic({channel_name(edge): flow for edge in scene.jobs["r"].plan.by_name[stage].outputs})


def read(scene, stage, size):
    return Traffic(read={channel_name(edge): size for edge in scene.jobs["r"].plan.by_name[stage].inputs})


def beat(scene, stage, traffic):
    scene.post(TaskAdvanced(scene.pod_of(stage).name, 0, traffic))
    scene.settle(1)


def finish(scene, stage, flow):
    pod = scene.pod_of(stage)
    pod.output.is_whole = True
    pod.end(Outcome.DONE, rows=flow.rows, traffic=wrote(scene, stage, flow))
    scene.settle(1)


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_backlog_shrinks_after_its_writer_has_ended(transport, threads):
    scene = Scene(threads)
    scene.begin(job("r", plan(node("a"), node("b", "a"), transport=transport)))
    beat(scene, "a", wrote(scene, "a", Flow(rows=5, bytes=50, unread=50, rows_per_second=10)))
    assert edges(scene) == {("a.out", "b"): (5, 10, 50)}
    finish(scene, "a", Flow(rows=10, bytes=100, unread=100))
    assert edges(scene) == {("a.out", "b"): (10, None, 100)}
    beat(scene, "b", read(scene, "b", 70))
    assert edges(scene) == {("a.out", "b"): (10, None, 30)}
    scene.finish()
    assert edges(scene) == {("a.out", "b"): (10, None, 0)}


def test_a_rerun_starts_from_nothing():
    scene = Scene(2)
    scene.begin(job("r", plan(node("a"), node("b", "a"), retries=1)))
    finish(scene, "a", Flow(rows=10, bytes=100, unread=100))
    scene.fail("b")
    scene.settle(5)
    assert edges(scene) == {("a.out", "b"): (0, 0, 0)}


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_edges_and_logs_outlive_an_operator(transport):
    scene = Scene(4)
    nodes = node("a"), node("b", "a"), node("x"), node("y")
    scene.begin(job("r", plan(*nodes, transport=transport), stops_on_failure=False))
    finish(scene, "a", Flow(rows=10, bytes=100, unread=100))
    for name in "xy":
        scene.pod_of(name).end(Outcome.FAILED, message="it broke", log=f"{name} was here")
    scene.settle(1)
    scene.restart()
    scene.settle(1)
    assert edges(scene) == {("a.out", "b"): (10, None, 100)}
    scene.finish()
    assert edges(scene) == {("a.out", "b"): (10, None, 0)}
    logs = {name: each.log for name, each in scene.nodes("r").items()}
    assert logs == {"a": None, "b": None, "x": "x was here", "y": "y was here"}


def test_partitions_add_up_across_a_takeover():
    scene = Scene(2)
    scene.begin(job("r", plan(node("a", parallelism=2), node("b", "a"), transport="Volume")))
    scene.complete("a:survey#0", "a:survey#1")
    finish(scene, "a#0", Flow(rows=10, bytes=100, unread=100))
    scene.restart()
    scene.settle(1)
    finish(scene, "a#1", Flow(rows=7, bytes=70, unread=70))
    scene.finish()
    assert edges(scene) == {("a.out", "b"): (17, None, 0)}


def test_the_largest_graph_keeps_its_worst_edge_and_a_bounded_status():
    names = [f"{index:0128}" for index in range(2000)]
    scene = Scene(1)
    scene.begin(job("r", plan(*(node(name, *names[max(at - 1, 0) : at]) for at, name in enumerate(names)))))
    run = scene.scheduler.runs["r"]
    for stage in run.job.plan.stages:
        flow = Flow(10**12, 10**12, 10**12 if stage.index == 1500 else 1, 10**9)
        run.progress.stages[stage] = StageProgress(has_started=True, traffic=wrote(scene, stage.name, flow))
    kept = report(run).model_dump()["edges"]
    assert names[1501] in [edge["to"] for edge in kept]
    assert 50_000 < len(json.dumps(kept)) < 110_000
    for stage, state in run.progress.stages.items():
        state.fault, state.log = (stage.name, "it broke"), "é" * 4000 + "the end"
        run.progress.regions[stage.region].state = "Failed"
    logs = [each.log for each in report(run).nodes]
    assert all(log.endswith("the end") for log in logs)
    assert len(json.dumps(logs)) < 130_000
