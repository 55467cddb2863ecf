"""Drones, operators and servers fail, and runs neither lose nor repeat a row."""

import time

import pytest
import yaml

from tests.cluster.census import census
from tests.cluster.graphs import (
    await_gate,
    gate,
    graph,
    node,
    node_of,
    numbers,
    of_kind,
    open_gate,
    query,
    run,
    save,
    starts,
)
from tests.cluster.harness import RELEASE, ROOT, START_DEADLINE, call
from tests.program import GRAPHFARM
from tests.waiting import eventually

ROWS = 3_000_000
ALL_ONCE = [(ROWS, ROWS)]


def counted(space, file="held.parquet"):
    return query("count(*), count(DISTINCT id)", space.data / file)


def drone_of_kind(space, label):
    [pod] = [pod for pod in space.drones() if {"name": "KIND", "value": label} in pod["spec"]["containers"][0]["env"]]
    return pod


def held_stream(**spec):
    """A producer that stops half-way, in a drone of its own, with a writer reading from it."""
    producer, writer = gate("held", "ids", drone=of_kind("producer")), save("held", drone=of_kind("writer"))
    return graph("job", numbers("ids", ROWS), producer, writer, **spec)


def await_writer(space):
    eventually(lambda: list(space.data.glob(".graphfarm/*/*/*")))


def test_an_evicted_producer_that_exits_0_loses_and_repeats_no_row(space):
    space.apply(held_stream())
    await_gate(space, "held")
    await_writer(space)
    with census(space) as drones:
        name = drone_of_kind(space, "producer")["metadata"]["name"]
        space.kubectl("delete", "pod", name)
        await_gate(space, "held", 2)
        eventually(lambda: name in drones.seen and name not in drones.live)
    assert drones.seen[name]["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 0
    assert not (space.data / "held.parquet").exists()
    open_gate(space, "held")
    assert (space.finish("job")["phase"], counted(space)) == ("Succeeded", ALL_ONCE)


def test_a_writer_that_is_killed_leaves_the_old_output_whole(testcluster, space):
    (output := space.data / "held.parquet").write_text("last night's")
    space.apply(held_stream())
    await_gate(space, "held")
    await_writer(space)
    testcluster.control("signal", "SIGKILL", space.name, drone_of_kind(space, "writer")["metadata"]["name"])
    await_gate(space, "held", 2)
    assert output.read_text() == "last night's"
    open_gate(space, "held")
    assert (space.finish("job")["phase"], counted(space)) == ("Succeeded", ALL_ONCE)


def test_drones_that_cannot_start_say_why_at_once_and_fail_the_run_after_the_deadline(cluster, space):
    cases = {
        "image": ({"drone": {"image": "localhost/graphfram:dev"}}, "graphfram"),
        "variable": ({"drone": {"envFrom": [{"secretRef": {"name": "absent"}}]}}, 'secret "absent" not found'),
        "mount": ({"drone": {"mounts": [{"path": "/keys", "secret": "absent"}]}}, 'secret "absent" not found'),
        "claim": ({"volume": {"claimName": "unbound"}}, "unbound"),
        "account": ({"drone": {"serviceAccountName": "nobody"}}, '"nobody" not found'),
    }
    farm = space.farm(5)
    space.apply(
        space.claim("unbound")[1],
        *(graph(name, numbers("ids", 1), farm=farm, **spec) for name, (spec, _) in cases.items()),
    )
    for name, (_, words) in cases.items():
        eventually(lambda name=name, words=words: words in space.status(name).get("message", ""))
        assert space.status(name)["phase"] == "Queued"
    for name, (_, words) in cases.items():
        status = space.finish(name)
        assert status["phase"] == "Failed" and words in status["message"] and f"{START_DEADLINE} s" in status["message"]
    eventually(lambda: cluster.get("farm", farm)["status"]["used"] == 0)


def test_running_out_of_memory_is_named_with_the_limit(space):
    hog = "hoard = [b'x' * 2**26 for _ in range(64)]"
    codes = {
        "itself": f"def process():\n    {hog}",
        "child": f"import subprocess\ndef process():\n    subprocess.run(['python', '-c', {hog!r}], check=True)",
    }
    limits = {"resources": {"limits": {"memory": "512Mi"}}}
    space.apply(*(graph(name, node("hog", python={"code": code}), drone=limits) for name, code in codes.items()))
    for name in codes:
        message = space.finish(name)["message"]
        assert "node 'hog': it ran out of memory" in message and "512" in message


def test_under_continue_independent_regions_finish_and_successors_name_the_failure(cluster, space):
    broken = node("broken", "ids", python={"code": "def process(rows):\n    print('last words')\n    1 / 0"})
    nodes = [numbers("ids", 5), broken, save("broken"), gate("held"), save("held")]
    space.apply(graph("job", *nodes, onFailure="Continue", farm=space.farm(2)))
    eventually(lambda: "1 failed" in space.status("job").get("message", ""))
    open_gate(space, "held")
    status = space.finish("job")
    assert (status["phase"], node_of(status, "save-held")["phase"]) == ("Failed", "Succeeded")
    assert [node_of(status, "save-broken")[key] for key in ("phase", "message")] == ["Skipped", "'broken' failed"]
    assert "last words" in status["log"]
    eventually(lambda: cluster.get("farm", space.name)["status"]["used"] == 0)


def test_on_one_thread_the_operator_can_go_at_every_step(cluster, space):
    steps = [gate("s0"), gate("s1", "s0"), save("s1"), gate("s2", after=["save-s1"]), save("s2")]
    with census(space) as drones:
        space.apply(graph("job", *steps, farm=space.farm(1)))
        for name in (None, "s0", "s1", "s2"):
            if name:
                await_gate(space, name)
                eventually(lambda: "ledger" in space.status("job"))
            else:  # as near as it gets to between the pod's creation and the first status
                eventually(lambda: drones.seen, every=0.005)
            if name == "s2":
                written = (space.data / "s1.parquet").stat().st_ino
                space.kubectl("delete", "pod", "--all", "--wait=false")
            cluster.kubectl("delete", "pod", cluster.leader(), "-n", RELEASE, "--wait=false")
            open_gate(space, *filter(None, [name]))
            cluster.await_leader()
        assert space.finish("job")["phase"] == "Succeeded"
    assert drones.most_in_all == 1
    assert (starts(space, "s1"), (space.data / "s1.parquet").stat().st_ino) == (1, written), "a sink does not run again"
    assert query("id", space.data / "s2.parquet") == [(0,), (1,)]


def test_a_drone_that_is_deleted_while_no_operator_watches_is_missed(cluster, space):
    space.apply(held_stream())
    await_gate(space, "held")
    with cluster.operator_down():
        space.kubectl("delete", "pod", drone_of_kind(space, "producer")["metadata"]["name"])
    await_gate(space, "held", 2)
    open_gate(space, "held")
    assert (space.finish("job")["phase"], counted(space)) == ("Succeeded", ALL_ONCE)


def test_a_helm_upgrade_in_mid_run_repeats_no_work(cluster, space):
    space.apply(held_stream())
    await_gate(space, "held")
    eventually(lambda: space.status("job").get("phase") == "Running")
    before = cluster.leader()
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "--field-manager=helm", "-f", ROOT / "crds")
    cluster.install(f"drone.spoolLimit={time.time_ns() % 1000 + 1000}Gi", "networkPolicy.enabled=true")
    eventually(lambda: cluster.leader() not in (None, before))
    cluster.await_leader()
    open_gate(space, "held")
    status = space.finish("job")
    assert (status["phase"], counted(space), starts(space, "held")) == ("Succeeded", ALL_ONCE, 1)
    assert {each["attempts"] for each in status["nodes"]} == {1}
    cluster.install()


def test_the_standby_takes_over_from_a_frozen_leader_which_then_stands_down(testcluster, space):
    space.apply(held_stream())
    await_gate(space, "held")
    eventually(lambda: space.status("job").get("phase") == "Running")
    frozen = testcluster.leader()
    testcluster.control("signal", "SIGSTOP", RELEASE, frozen)
    try:
        eventually(lambda: testcluster.leader() != frozen)
        open_gate(space, "held")
        assert (space.finish("job")["phase"], counted(space), starts(space, "held")) == ("Succeeded", ALL_ONCE, 1)
    finally:
        testcluster.control("signal", "SIGCONT", RELEASE, frozen)
    eventually(lambda: "graphfarm_leader 0" in testcluster.metrics(frozen))


def test_uninstalling_keeps_graphs_and_a_new_install_finishes_their_runs(cluster, space):
    space.apply(held_stream(farm=space.farm(2, 2)))
    await_gate(space, "held")
    cluster.helm("uninstall", RELEASE, "--wait", "--timeout=60s")
    assert space.get("graph", "job")
    open_gate(space, "held")
    cluster.install()
    assert (space.finish("job")["phase"], counted(space)) == ("Succeeded", ALL_ONCE)


def test_retry_reuses_finished_regions_whose_nodes_and_files_are_unchanged(cluster, space):
    def manifest(text):
        parts = [
            [node(f"read-{name}", read={"path": f"{name}.csv"}), gate(name, f"read-{name}"), save(name)]
            for name in "abc"
        ]
        last = node(
            "last", sql={"query": f"SELECT CAST('{text}' AS INT) AS id"}, after=[f"save-{name}" for name in "abc"]
        )
        return graph("job", *(each for part in parts for each in part), last, save("last"), trigger="Manual")

    def retry(name, *options):
        command = [GRAPHFARM, "retry", name, "-n", space.name, *options]
        name = call(*cluster.as_its_user(command)).strip().partition("/")[2]
        return name, space.finish_run(name)["phase"], [starts(space, each) for each in "abc"]

    for name in "abc":
        (space.data / f"{name}.csv").write_text("id\n1\n")
    open_gate(space, *"abc")
    space.apply(manifest("x"), run("first", "job"))
    assert space.finish_run("first")["phase"] == "Failed"
    space.apply(manifest("7"))
    second, *outcome = retry("first")
    assert outcome == ["Failed", [1, 1, 1]], "the same snapshot fails again"
    (space.data / "b.csv").write_text("id\n22\n")
    (space.data / "c.parquet").unlink()
    _, *outcome = retry(second, "--latest")
    assert outcome == ["Succeeded", [1, 2, 2]]
    assert query("id", space.data / "*.parquet") == [(1,), (22,), (1,), (7,)]
    with pytest.raises(RuntimeError, match='"absent" not found'):
        retry("absent")


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_a_full_volume_fails_the_run_clearly(testcluster, tmp_path, transport):
    """With `graphfarm run`, on a small file system. It is among the cluster tests because mounting that needs root."""
    (volume := tmp_path / "volume").mkdir()
    manifest = graph("job", numbers("ids", 10**6), save("ids", "ids.csv"), fuse=False, transport=transport)
    (tmp_path / "job.yaml").write_text(yaml.safe_dump(manifest))
    call("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", volume)
    try:
        with pytest.raises(RuntimeError, match=r"job failed: node '.*No space left on device\)?\n"):
            call(GRAPHFARM, "run", tmp_path / "job.yaml", "--data", volume)
        assert not list(volume.iterdir())
    finally:
        call("umount", volume)
