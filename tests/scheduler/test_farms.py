"""Where drones go, and how many."""

import pytest

from graphfarm.scheduler.events import DroneRefused
from graphfarm.scheduler.facts import Server, Taint
from tests.scheduler.builders import chain, farm, job, of_kinds, parallel
from tests.scheduler.scene import Scene

BATCH = {"pool": "batch"}
GPU = Taint("gpu", "yes", "NoSchedule")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([{"selector": {}, "threads": 1}], {"a": 1, "b": 1, "c": 1}),
        ([{"selector": BATCH, "threads": 2}], {"a": 2, "b": 2}),
        ([{"name": "a", "threads": 1}, {"selector": BATCH, "threads": 3}], {"a": 1, "b": 3}),
        ([{"selector": BATCH, "threads": 3}, {"name": "a", "threads": 1}], {"a": 3, "b": 3}),
        ([{"name": "a", "threads": 0}, {"selector": {}, "threads": 1}], {"b": 1, "c": 1}),
    ],
)
def test_the_first_rule_that_matches_sets_the_threads(rules, expected):
    scene = Scene(rules, [Server("a", BATCH), Server("b", BATCH), "c"])
    scene.begin(job("r", parallel(10)))
    assert scene.by_server() == expected


@pytest.mark.parametrize(("per_run", "threads", "expected"), [(None, None, 6), (3, None, 3), (3, 2, 2), (3, 5, 3)])
def test_a_run_keeps_within_its_own_threads_and_the_farms_cap(per_run, threads, expected):
    scene = Scene(6, threadsPerRun=per_run)
    scene.begin(job("r", parallel(10), threads=threads))
    assert len(scene.pods) == expected


def test_a_farm_serves_only_its_namespaces():
    scene = Scene(2, namespaces=["team"])
    scene.begin(job("ours", chain(1)), job("theirs", chain(1), namespace="guests"))
    assert scene.phases() == {"ours": "Running", "theirs": "Failed"}
    assert scene.stored["theirs"].message == "Farm 'default' is not open to the namespace 'guests'"


def test_a_servers_cap_counts_all_farms():
    scene = Scene(2, [Server("a", max_threads=3)])
    scene.set_farm("other", farm(2))
    scene.begin(job("one", parallel(5)), job("two", parallel(5), farm="other"))
    assert sorted(scene.by_run().values()) == [1, 2]


def test_drones_spread_evenly():
    scene = Scene(8, ["a", "b", "c"])
    scene.begin(*(job(f"r{index}", parallel(3)) for index in range(5)))
    assert scene.by_server() == {"a": 5, "b": 5, "c": 5}


def test_load_is_a_share_of_a_servers_threads():
    scene = Scene({"a": 4, "b": 12}, ["a", "b"])
    scene.begin(job("r", parallel(8)))
    assert scene.by_server() == {"a": 2, "b": 6}


@pytest.mark.parametrize(
    ("server", "drone", "is_used"),
    [
        (Server("a", taints=(GPU,)), {}, False),
        (Server("a", taints=(GPU,)), {"tolerations": [{"key": "gpu", "value": "yes"}]}, True),
        (Server("a", taints=(GPU,)), {"tolerations": [{"key": "gpu", "value": "no"}]}, False),
        (Server("a", taints=(GPU,)), {"tolerations": [{"operator": "Exists"}]}, True),
        (Server("a", taints=(GPU,)), {"tolerations": [{"operator": "Exists", "effect": "NoExecute"}]}, False),
        (Server("a", taints=(GPU._replace(effect="PreferNoSchedule"),)), {}, True),
        (Server("a", BATCH), {"nodeSelector": BATCH}, True),
        (Server("a"), {"nodeSelector": BATCH}, False),
        (Server("a", is_cordoned=True), {}, False),
        (Server("a", is_ready=False), {}, False),
    ],
)
def test_a_server_must_suit_the_drone(server, drone, is_used):
    scene = Scene(1, [server])
    scene.begin(job("r", chain(1, drone=drone)))
    assert bool(scene.pods) == is_used
    assert scene.stored["r"].message.startswith("Waiting for servers") != is_used


def test_a_run_starts_when_a_server_joins():
    scene = Scene(1, [])
    scene.begin(job("r", chain(1)))
    scene.set_server(Server("a"))
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}


def test_a_claim_for_one_server_gathers_its_users_there():
    scene = Scene(3, ["a", "b"])
    scene.begin(job("one", parallel(4), claim="disk"), job("two", of_kinds(2), claim="disk"))
    assert scene.by_server() == {"a": 3}
    scene.finish()
    assert set(scene.phases().values()) == {"Succeeded"}


def test_lowering_a_quota_drains():
    scene = Scene(4)
    scene.begin(job("r", parallel(8)))
    scene.set_farm("default", farm(1))
    scene.settle(60)
    assert len(scene.pods) == 4
    scene.complete("n0", "n1", "n2", "n3")
    assert len(scene.pods) == 1
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}
    assert len(scene.starts()) == 8


def test_when_reservations_stop_fitting_the_youngest_run_requeues():
    scene = Scene(4)
    scene.begin(job("old", of_kinds(2)), job("young", of_kinds(2)))
    scene.set_farm("default", farm(2))
    scene.submit(job("new", of_kinds(2)))
    scene.settle(finishing=lambda pod: pod.run == "young")
    assert scene.by_run() == {"old": 2}
    scene.finish()
    assert set(scene.phases().values()) == {"Succeeded"}


def test_a_run_that_is_drained_half_way_waits_for_its_turn():
    scene = Scene(2)
    scene.begin(job("old", chain(2, transport="Volume"), threads=1), job("young", chain(2, transport="Volume")))
    scene.set_farm("default", farm(1))
    scene.settle(finishing=lambda pod: pod.run == "young")
    assert scene.by_run() == {"old": 1}
    assert scene.stored["young"].message == "Waiting for a free thread of Farm 'default'"
    scene.finish()
    assert len(scene.starts()) == 4


def test_deleting_a_farm_lets_its_runs_finish_and_its_queue_wait():
    scene = Scene(1)
    scene.begin(job("first", chain(3)), job("second", chain(1)))
    scene.set_farm("default", None)
    scene.finish()
    assert scene.phases() == {"first": "Succeeded", "second": "Queued"}
    assert scene.stored["second"].message == "Waiting for Farm 'default', which does not exist"
    scene.set_farm("default", farm(1))
    scene.finish()
    assert scene.phases()["second"] == "Succeeded"


def refuse(scene, reason, *, by_server):
    scene.turn()
    [name] = scene.pods
    scene.post(DroneRefused(name, reason, by_server))
    scene.settle(1)


def test_a_refused_pin_moves_on():
    scene = Scene(1, ["a", "b"])
    scene.submit(job("r", chain(1)))
    refuse(scene, "Insufficient cpu", by_server=True)
    assert [launch.server for launch in scene.launches()] == ["a", "b"]
    assert scene.by_server() == {"b": 1}


def test_slow_refusals_still_lead_to_the_one_server_with_room():
    *full, roomy = servers = [f"s{index:02}" for index in range(30)]
    scene = Scene(1, servers)
    scene.submit(job("r", chain(1)))
    for _ in full:
        scene.settle(2, held=lambda pod: pod.deleted_at is None)
        scene.post(DroneRefused(next(iter(scene.pods)), "Insufficient cpu", by_server=True))
    scene.settle()
    assert scene.by_server() == {roomy: 1}


@pytest.mark.parametrize(("reason", "by_server"), [("exceeded quota: pods", False), ("Insufficient cpu", True)])
def test_without_room_a_run_waits_and_says_so(reason, by_server):
    scene = Scene(2)
    scene.submit(job("r", chain(1)))
    refuse(scene, reason, by_server=by_server)
    assert (scene.stored["r"].phase, scene.stored["r"].message) == ("Queued", f"Waiting for room: {reason}")
    assert not scene.pods
    scene.finish()
    assert scene.phases() == {"r": "Succeeded"}


def warm_scene(threads):
    scene = Scene(threads, keepWarm="60s")
    scene.begin(job("first", chain(1)))
    scene.complete("n0")
    return scene


@pytest.mark.parametrize(
    ("second", "launches"),
    [
        (job("second", chain(1)), 1),
        (job("second", chain(1), namespace="guests"), 2),
        (job("second", of_kinds(1)), 2),
    ],
)
def test_a_warm_drone_serves_its_own_pool_and_gives_way_to_others(second, launches):
    scene = warm_scene(1)
    scene.begin(second)
    assert scene.by_run() == {"second": 1}
    assert len(scene.launches()) == launches


def test_a_warm_drone_stops_after_its_time():
    scene = warm_scene(1)
    scene.settle(59)
    assert len(scene.pods) == 1
    scene.settle(2)
    assert not scene.pods
