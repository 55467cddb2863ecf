"""Nodes that fail, drones that are lost or never start, and runs that are cancelled."""

import pytest

from graphfarm.scheduler.events import DroneStuck
from graphfarm.scheduler.facts import Verb
from graphfarm.scheduler.health import MOST_FAILED_STARTS, RECONNECT_WITHIN
from graphfarm.scheduler.progress import MOST_LOSSES
from graphfarm.scheduler.targets import STOPS_WITHIN
from tests.scheduler.builders import chain, job, node, plan, sink
from tests.scheduler.scene import Scene
from tests.scheduler.simulation.world import START_DEADLINE

COPY = plan(node("in"), sink("out", "in"))
BRANCHES = plan(
    node("a"),
    node("b", "a"),
    node("c", "b", transport="Volume"),
    sink("d", "c"),
    node("x"),
    sink("y", "x"),
)


def outcome(scene, uid="r"):
    return scene.stored[uid].phase, scene.stored[uid].message


def test_retries_back_off_and_run_out():
    scene = Scene(1)
    scene.begin(job("r", chain(1, retries=3)))
    for attempts, pause in enumerate([1, 2, 4], 1):
        scene.fail("n0")
        scene.settle(pause - 0.1)
        assert len(scene.starts()) == attempts
        scene.settle(0.2)
        assert len(scene.starts()) == attempts + 1
    scene.fail("n0")
    assert outcome(scene) == ("Failed", "node 'n0': it broke")
    assert scene.nodes("r")["n0"].attempts == 4


def test_a_retry_reruns_its_region_from_the_last_volume_edge():
    scene = Scene(1)
    scene.begin(job("r", plan(node("a", transport="Volume"), node("b", "a"), sink("c", "b"), retries=1)))
    scene.complete("a", "b")
    scene.fail("c")
    scene.finish()
    assert [start.task.stage for start in scene.starts()] == ["a", "b", "c", "b", "c"]
    assert outcome(scene) == ("Succeeded", "3 nodes succeeded")


def test_only_the_node_that_ran_out_of_retries_is_blamed():
    scene = Scene(2)
    scene.begin(job("r", plan(node("a", retries=1), node("b", "a"))))
    scene.fail("a")
    scene.settle(2)
    scene.fail("b")
    assert {name: node.phase for name, node in scene.nodes("r").items()} == {"a": "Cancelled", "b": "Failed"}


def test_a_timeout_is_the_nodes_own_failure():
    scene = Scene(1)
    scene.begin(job("r", chain(1, timeout="30s", retries=1)))
    scene.settle(59)
    assert (outcome(scene)[0], len(scene.starts())) == ("Running", 2)
    scene.settle(2)
    assert outcome(scene) == ("Failed", "node 'n0': it did not finish within its timeout of 30 s")


@pytest.mark.parametrize(("stops", "others"), [(True, "Cancelled"), (False, "Succeeded")])
def test_a_failure_skips_its_successors_and_may_spare_the_rest(stops, others):
    scene = Scene(8)
    scene.begin(job("r", BRANCHES, stops_on_failure=stops))
    scene.complete("a")
    scene.fail("b")
    scene.finish()
    assert outcome(scene) == ("Failed", "node 'b': it broke")
    assert {name: (node.phase, node.message) for name, node in scene.nodes("r").items()} == {
        "a": ("Succeeded", None),
        "b": ("Failed", "it broke"),
        "c": ("Skipped", "'b' failed"),
        "d": ("Skipped", "'b' failed"),
        "x": (others, None),
        "y": (others, None),
    }
    assert not scene.pods


@pytest.mark.parametrize(("losses", "phase"), [(MOST_LOSSES, "Succeeded"), (MOST_LOSSES + 1, "Failed")])
def test_lost_pods_are_retried_apart_from_retries(losses, phase):
    scene = Scene(1)
    scene.begin(job("r", chain(1)))
    for _ in range(losses):
        scene.pod_of("n0").vanish()
        scene.settle(10)
    scene.finish()
    assert outcome(scene)[0] == phase


def test_running_out_of_memory_is_the_nodes_own_failure():
    scene = Scene(1)
    scene.begin(job("r", chain(1)))
    scene.pod_of("n0").vanish(is_tasks_fault=True)
    scene.finish()
    assert outcome(scene) == ("Failed", "node 'n0': it ended")


def test_a_result_survives_a_short_disconnection():
    scene = Scene(1)
    scene.begin(job("r", chain(1)))
    pod = scene.pod_of("n0")
    pod.cut_off()
    pod.finish()
    scene.settle(RECONNECT_WITHIN - 1, held=lambda _: True)
    scene.finish()
    assert (outcome(scene)[0], len(scene.starts())) == ("Succeeded", 1)


def test_a_silent_drones_task_moves_on_while_its_pod_keeps_its_thread():
    scene = Scene(1, ["a", "b"])
    scene.begin(job("r", chain(1)))
    silent = scene.pod_of("n0")
    silent.die()
    scene.submit(job("next", chain(1), graph="r"))
    scene.settle(100, held=lambda pod: pod is silent)
    assert [(pod.server, pod.run) for pod in scene.pods.values() if pod.task] == [("b", "r")]
    assert scene.scheduler.capacity.used == {"a": 1, "b": 1}


def test_a_commit_waits_for_a_lost_drone_that_may_still_be_at_it():
    scene = Scene(1, ["a", "b"])
    scene.submit(job("r", COPY))
    scene.settle(finishing=lambda pod: pod.task and pod.task.verb is Verb.RUN)
    silent = scene.pod_of("out")
    silent.cut_off()
    scene.settle(RECONNECT_WITHIN + STOPS_WITHIN - 1, held=lambda pod: pod is silent)
    assert len(scene.starts(Verb.COMMIT)) == 1
    scene.settle(2, held=lambda pod: pod is silent)
    assert len(scene.starts(Verb.COMMIT)) == 2


@pytest.mark.parametrize(("path", "at_once"), [("x.csv", 1), ("./x.csv", 1), ("y.csv", 2)])
def test_commits_to_one_target_take_turns(path, at_once):
    scene = Scene(2)
    scene.submit(*(job(f"r{n}", plan(node("in"), sink("out", "in", each))) for n, each in enumerate(["x.csv", path])))
    scene.settle(finishing=lambda pod: pod.task and pod.task.verb is Verb.RUN)
    assert len(scene.starts(Verb.COMMIT)) == at_once


def test_a_stuck_start_shows_at_once_and_fails_after_the_deadline():
    scene = Scene(1)
    scene.submit(job("r", chain(1)))
    scene.turn()
    scene.post(DroneStuck("r-0", "no such image"))
    scene.settle(START_DEADLINE - 1, held=lambda pod: pod.deleted_at is None)
    assert outcome(scene) == ("Queued", "Drone r-0 cannot start: no such image")
    scene.settle(2, held=lambda pod: pod.deleted_at is None)
    assert outcome(scene) == ("Failed", "node 'n0': its drone did not start within 300 s: no such image")
    assert not scene.pods


def test_a_drone_that_never_calls_is_replaced_once():
    scene = Scene(1, servers=("a", "b"))
    scene.submit(job("r", chain(1)))
    for _ in range(2):
        scene.turn()
        assert scene.phases().get("r") != "Failed"
        scene.now += 301
    scene.turn()
    scene.finish()
    assert [launch.server for launch in scene.launches()] == ["a", "b"]
    assert outcome(scene)[1].endswith("within 300 s: it never called the operator from b")


def test_drones_that_keep_ending_before_they_call_fail_their_run():
    scene = Scene(1)
    scene.submit(job("r", chain(1)))
    for _ in range(MOST_FAILED_STARTS):
        scene.turn()
        next(iter(scene.pods.values())).vanish()
    scene.finish()
    assert outcome(scene) == ("Failed", "node 'n0': its drones end before they can work: it ended")


@pytest.mark.parametrize("restarts", [False, True])
def test_cancelling_frees_threads_and_leaves_nothing(restarts):
    scene = Scene(2)
    scene.begin(job("running", COPY))
    scene.begin(job("queued", COPY))
    scene.cancel("running")
    scene.cancel("queued")
    if restarts:
        scene.restart()
    scene.finish()
    assert scene.phases() == {"running": "Cancelled", "queued": "Cancelled"}
    assert not (scene.pods or scene.volume.litter or scene.volume.published)
    scene.begin(job("new", COPY))
    assert scene.by_run() == {"new": 2}


def test_a_decided_region_commits_in_spite_of_a_cancel():
    scene = Scene(1)
    scene.begin(job("r", plan(node("in"), sink("one", "in"), sink("two", "in"))))
    scene.settle(finishing=lambda pod: pod.task and pod.task.verb is Verb.RUN)
    scene.cancel("r")
    scene.finish()
    assert outcome(scene)[0] == "Succeeded"
