"""Quota and progress, on real servers."""

from collections import Counter

from tests.cluster.census import census
from tests.cluster.graphs import await_gate, gate, graph, node, node_of, numbers, of_kind, open_gate, query, run, save
from tests.waiting import eventually


def finish_all(space):
    space.kubectl("wait", "--for=condition=Finished", "graphs", "--all", "--timeout=240s")
    return {each["status"]["phase"] for each in space.cluster.items("graphs", "-n", space.name)}


def farm_status(space):
    return space.cluster.get("farm", space.name).get("status", {})


def await_message(space, name, words):
    eventually(lambda: words in space.status(name).get("message", ""))


def test_ten_graphs_at_once_never_exceed_a_servers_threads(cluster, space):
    farm, names = space.farm(2, 1, 1), [f"g{index}" for index in range(10)]
    with census(space) as drones:
        space.apply(*(graph(name, gate(name), numbers("ids", 10**6), save(name), farm=farm) for name in names))
        eventually(lambda: farm_status(space).get("used") == 4)
        open_gate(space, *names)
        assert finish_all(space) == {"Succeeded"}
    assert drones.most == dict(zip(cluster.servers, (2, 1, 1), strict=False))


def test_five_graphs_of_three_parallel_nodes_spread_evenly(space):
    farm, gates = space.farm(8, 8, 8), [[f"g{index}{part}" for part in "abc"] for index in range(5)]
    space.apply(*(graph(names[0], *map(gate, names), farm=farm) for names in gates))
    for names in gates:
        for name in names:
            await_gate(space, name)
    load = Counter(pod["spec"]["nodeName"] for pod in space.drones())
    open_gate(space, *(name for names in gates for name in names))
    assert len(load) == 3 and max(load.values()) - min(load.values()) <= 1
    assert finish_all(space) == {"Succeeded"}


def test_runs_of_two_kinds_all_finish_on_four_threads_and_one_of_five_is_refused(space):
    def chain(name, kinds):
        steps = [node(f"s{kind + 1}", f"s{kind}", union={}, drone=of_kind(str(kind))) for kind in range(kinds - 1)]
        return graph(name, numbers("s0", 1000), *steps, farm=farm)

    farm = space.farm(2, 2)
    space.apply(*(chain(f"pair{index}", 2) for index in range(4)))
    assert finish_all(space) == {"Succeeded"}
    space.apply(chain("five", 5))
    status = space.finish("five")
    assert status["phase"] == "Failed" and "5 kinds" in status["message"] and "4 threads" in status["message"]


def test_deleted_and_cancelled_runs_give_their_threads_back(cluster, space):
    farm = space.farm(2)
    held = graph("held", gate("wait"), save("wait"), farm=farm, trigger="Manual", maxConcurrentRuns=9)
    cancel = ["--type=merge", "-p", '{"spec": {"cancel": true}}']
    with census(space) as drones:
        space.apply(held, *(run(f"r{index}", "held") for index in range(6)))
        await_gate(space, "wait", 2)
        eventually(lambda: "free thread" in space.run_status("r5").get("message", ""))
        space.kubectl("patch", "graphrun", "r5", "r0", *cancel)
        assert {space.finish_run(name)["phase"] for name in ("r0", "r5")} == {"Cancelled"}
        await_gate(space, "wait", 3)
        with cluster.operator_down():
            space.kubectl("delete", "graphrun", "r1", "r3")
            space.kubectl("patch", "graphrun", "r2", "r4", *cancel)
        assert {space.finish_run(name)["phase"] for name in ("r2", "r4")} == {"Cancelled"}
        eventually(lambda: farm_status(space)["used"] == len(space.drones()) == 0)
        space.apply(graph("both", gate("a"), gate("b"), farm=farm))
        await_gate(space, "a")
        await_gate(space, "b")
        open_gate(space, "a", "b")
        assert space.finish("both")["phase"] == "Succeeded"
    assert drones.most_in_all == 2
    assert not (space.data / "wait.parquet").exists()


def test_a_run_waits_for_a_cordoned_tainted_or_capped_server(cluster, space):
    server = cluster.servers[0]
    hindrances = [
        (["cordon", server], ["uncordon", server]),
        (["taint", "node", server, "test=x:NoSchedule"], ["taint", "node", server, "test-"]),
        (
            ["annotate", "node", server, "graphfarm.dev/max-threads=0"],
            ["annotate", "node", server, "graphfarm.dev/max-threads-"],
        ),
    ]
    for index, (impose, lift) in enumerate(hindrances):
        cluster.kubectl(*impose)
        try:
            space.apply(graph(f"g{index}", numbers("ids", 1), farm=space.farm(1)))
            await_message(space, f"g{index}", "Waiting for")
        finally:
            cluster.kubectl(*lift)
        assert space.finish(f"g{index}")["phase"] == "Succeeded"


def test_editing_and_deleting_a_farm_under_load_loses_nothing(cluster, space):
    farm = space.farm(2)
    space.apply(*(graph(name, gate(name), save(name), farm=farm) for name in "abc"))
    eventually(lambda: len(list(space.data.glob("*.starts"))) == 2 and all(space.status(name) for name in "abc"))
    space.farm(1)
    cluster.kubectl("delete", "farm", farm)
    eventually(lambda: "which does not exist" in space.kubectl("get", "graphruns"))
    space.farm(0, 1)
    open_gate(space, *"abc")
    assert finish_all(space) == {"Succeeded"}
    assert query("count(*)", space.data / "?.parquet") == [(6,)]


def test_a_read_write_once_claim_keeps_its_users_on_one_server(space):
    space.apply(*space.claim("once", "ReadWriteOnce"))
    space.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc/once")
    names = ["a", "b", "c"]
    space.apply(*(graph(name, gate(name), save(name), volume={"claimName": "once"}) for name in names))
    for name in names:
        await_gate(space, name)
    assert len({pod["spec"]["nodeName"] for pod in space.drones()}) == 1
    open_gate(space, *names)
    assert finish_all(space) == {"Succeeded"}


def test_a_resource_quota_makes_a_run_wait_and_say_so(space):
    space.kubectl("create", "quota", "pods", "--hard=pods=1")
    space.kubectl("wait", "--for=jsonpath={.status.hard.pods}=1", "quota/pods")
    space.apply(graph("first", gate("held")))
    await_gate(space, "held")
    space.apply(graph("second", numbers("ids", 1)))
    await_message(space, "second", "exceeded quota")
    open_gate(space, "held")
    assert finish_all(space) == {"Succeeded"}


def test_a_full_server_is_passed_over_and_when_all_are_full_the_run_says_so(cluster, space):
    cores = int(cluster.get("node", cluster.servers[0])["status"]["capacity"]["cpu"])
    settings = {"drone": {"resources": {"requests": {"cpu": cores * 0.6}}}, "farm": space.farm(9, 9)}
    for name in "ab":
        space.apply(graph(name, gate(name), **settings))
        await_gate(space, name)
    space.apply(graph("c", numbers("ids", 1), **settings))
    await_message(space, "c", "Insufficient cpu")
    open_gate(space, "b")
    assert node_of(space.finish("c"), "ids")["server"] == node_of(space.status("b"), "b")["server"]
    open_gate(space, "a")
    assert finish_all(space) == {"Succeeded"}


def test_a_warm_drone_passes_from_run_to_run(space):
    farm = space.farm(1, keepWarm="1h")
    with census(space) as drones:
        for name in "ab":
            space.apply(graph(name, gate(name), save(name), farm=farm))
            await_gate(space, name)
            eventually(
                lambda name=name: space.drones()[0]["metadata"]["labels"].get("graphfarm.dev/run", "-")[0] == name
            )
            open_gate(space, name)
            assert space.finish(name)["phase"] == "Succeeded"
    assert len(drones.seen) == 1
    space.farm(1)
