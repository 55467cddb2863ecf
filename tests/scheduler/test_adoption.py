"""A new operator takes over."""

from collections import Counter

import pytest

from graphfarm.scheduler.facts import Verb
from tests.scheduler.builders import chain, job, node, plan, sink
from tests.scheduler.scene import Scene

TWO_REGIONS = plan(
    node("a", transport="Volume"),
    node("b", "a"),
    sink("c", "b"),
    node("d", "b", transport="Volume"),
    sink("e", "d"),
)


def advance(scene, *, is_stored):
    """One move of each pod and of the scheduler. Unless `is_stored`, the store writes only when nothing moves."""
    has_moved = [pod.step() or pod.finish() for pod in list(scene.pods.values())]
    if is_stored or not any(has_moved):
        scene.write_all()
    scene.now += 0.01
    scene.turn()


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("moves", range(24))
def test_a_restart_at_any_step_repeats_no_finished_work(moves, is_stored):
    scene = Scene(1)
    scene.submit(job("r", TWO_REGIONS))
    scene.turn()
    scene.write_all()
    for _ in range(moves):
        advance(scene, is_stored=is_stored)
    unread = [order for pod in scene.pods.values() for order in pod.orders]
    scene.restart()
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}
    assert Counter(start.task.stage for start in scene.starts() if start not in unread) <= Counter("abcde")
    assert not scene.volume.litter


def test_a_sink_that_is_decided_does_not_run_again_when_its_pod_is_gone():
    scene = Scene(1)
    scene.begin(job("r", plan(node("in"), sink("out", "in"))))
    scene.complete("in", "out")
    scene.pod_of("out").finish()
    next(iter(scene.pods.values())).vanish()
    scene.restart()
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}
    assert len(scene.starts()) == 2


def test_only_the_region_of_a_drone_that_never_calls_in_reruns():
    scene = Scene(3)
    scene.begin(job("r", plan(node("kept"), node("lost"))))
    silent = scene.pod_of("lost")
    silent.die()
    scene.restart()
    scene.settle(60, held=lambda pod: pod is silent, finishing=lambda pod: True)
    assert scene.phases() == {"r": "Succeeded"}
    assert Counter(start.task.stage for start in scene.starts()) == {"kept": 1, "lost": 2}


def test_work_that_read_from_a_replaced_attempt_is_not_adopted():
    scene = Scene(3)
    scene.begin(job("r", plan(node("a", transport="Volume"), sink("b", "a"), sink("c", "a"))))
    source, before = scene.pod_of("a"), scene.stored["r"]
    source.finish()
    scene.settle(1)
    scene.stored["r"] = before
    witness = scene.pod_of("c" if scene.pod_of("b") is source else "b")
    witness.finish()
    source.vanish()
    scene.restart()
    scene.settle(1)
    scene.pod_of("a").finish()
    scene.inbox.clear()
    scene.restart()
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}
    assert len({source for output in scene.volume.published["r"].values() for source in output.lineage}) == 3


def test_a_commit_waits_for_a_drone_that_has_not_called_in():
    scene = Scene(2)
    scene.submit(job("r", plan(node("in"), sink("out", "in"))))
    scene.settle(finishing=lambda pod: pod.task and pod.task.verb is Verb.RUN)
    silent = scene.pod_of("out")
    scene.restart()
    scene.settle(20, held=lambda pod: pod is silent)
    assert len(scene.starts(Verb.COMMIT)) == 1
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}


def test_a_run_keeps_its_place_among_those_of_its_graph():
    scene = Scene(2)
    scene.begin(job("first", chain(1), graph="g"), job("second", chain(1), graph="g"))
    scene.restart(order=reversed)
    scene.settle(1)
    assert scene.by_run() == {"first": 1}


def test_a_sink_that_was_published_stays_so_in_the_status():
    scene = Scene(1)
    scene.begin(job("r", plan(node("in"), sink("one", "in"), sink("two", "in", after=["one"]))))
    scene.complete("in", "one", "two", "one")
    scene.pod_of("two").vanish()
    scene.restart()
    scene.settle()
    assert [node.phase for node in scene.stored["r"].nodes] == ["Succeeded", "Succeeded", "Staged"]
    assert [start.task.stage for start in scene.starts(Verb.COMMIT)] == ["one", "two", "two"]
