"""Who goes first, and who gets how much."""

import pytest

from graphfarm.scheduler.facts import Server
from tests.scheduler.builders import chain, farm, job, of_kinds, parallel
from tests.scheduler.scene import Scene


@pytest.mark.parametrize(
    ("waited", "priority", "expected"),
    [
        (1, 0, ["early", "late"]),
        (1, 1, ["late", "early"]),
        (61, 1, ["early", "late"]),
        (61, 2, ["late", "early"]),
    ],
)
def test_a_minute_of_waiting_is_worth_one_priority(waited, priority, expected):
    scene = Scene(1)
    scene.begin(job("busy", chain(1)), job("early", chain(1)))
    scene.settle(waited)
    scene.begin(job("late", chain(1), priority=priority))
    scene.finish()
    assert scene.order() == ["busy", *expected]


def test_small_urgent_runs_do_not_starve_a_large_one():
    scene = Scene(2)
    scene.begin(job("small", chain(1)), job("large", of_kinds(2)))
    for index in range(10):
        scene.begin(job(f"small{index}", chain(1), priority=1))
        scene.settle(20)
        next(iter(scene.pods.values())).finish()
    assert scene.order().index("large") == 4


def test_a_run_does_not_hold_up_those_that_use_other_servers():
    scene = Scene(1, [Server("a", {"gpu": "yes"}), "b"])
    picky = chain(1, drone={"nodeSelector": {"gpu": "yes"}})
    scene.begin(job("first", picky), job("second", picky), job("any", chain(1)))
    assert scene.phases() == {"first": "Running", "second": "Queued", "any": "Running"}


def test_farms_that_share_a_cap_take_turns():
    scene = Scene(1, [Server("a", max_threads=1)])
    scene.set_farm("other", farm(1))
    farms = ["default", "default", "default", "other", "default", "other"]
    scene.begin(*(job(f"r{index}", chain(1), farm=name) for index, name in enumerate(farms)))
    scene.finish()
    assert scene.order() == list(scene.jobs)


def test_a_claim_moves_to_another_farm_in_its_turn():
    scene = Scene({"a": 2}, ["a", "b"])
    scene.set_farm("other", farm({"b": 1}))
    scene.begin(job("first", chain(1), claim="disk"), job("moved", chain(1), claim="disk", farm="other"))
    scene.begin(job("later", chain(1), claim="disk"))
    assert scene.stored["later"].message.endswith("or for its claims to come free on a")
    scene.finish()
    assert scene.order() == ["first", "moved", "later"]


def test_runs_that_start_together_share_evenly():
    scene = Scene(9)
    scene.begin(*(job(name, parallel(20)) for name in "xyz"))
    assert scene.by_run() == {"x": 3, "y": 3, "z": 3}


def test_a_latecomer_gets_its_share_as_tasks_end():
    scene = Scene(6)
    scene.begin(job("early", parallel(50)))
    scene.begin(job("late", parallel(50)))
    for _ in range(4):
        for pod in scene.pods.values():
            pod.finish()
        scene.settle(1)
    assert scene.by_run() == {"early": 3, "late": 3}


def test_quick_tasks_need_only_one_drone():
    scene = Scene(8)
    scene.submit(job("r", parallel(20)))
    scene.finish()
    assert len(scene.launches()) == 1


def test_four_runs_of_two_kinds_finish_on_four_threads():
    scene = Scene(4)
    scene.begin(*(job(f"r{index}", of_kinds(2)) for index in range(4)))
    assert scene.by_run() == {"r0": 2, "r1": 2}
    scene.finish()
    assert list(scene.phases().values()) == ["Succeeded"] * 4


@pytest.mark.parametrize(
    ("threads", "per_run", "lack"),
    [
        (4, None, "Farm 'default' has only 4 threads"),
        (8, 4, "threads or the Farm's threadsPerRun allow it only 4"),
    ],
)
def test_a_run_of_too_many_kinds_is_refused_with_the_numbers(threads, per_run, lack):
    scene = Scene(threads, threadsPerRun=per_run)
    scene.begin(job("r", of_kinds(5)))
    assert scene.phases() == {"r": "Failed"}
    assert scene.stored["r"].message == f"the graph needs 5 kinds of drone at once, but {lack}"


@pytest.mark.parametrize("most", [1, 2])
def test_further_runs_of_a_graph_queue_in_order(most):
    scene = Scene(8)
    scene.begin(*(job(f"r{n}", chain(1), graph="g", max_concurrent_runs=most, priority=n // 2) for n in range(3)))
    assert len(scene.pods) == most
    assert scene.stored["r2"].message == "Waiting for earlier runs of Graph 'g' (maxConcurrentRuns)"
    scene.finish()
    assert scene.order() == ["r0", "r1", "r2"]
