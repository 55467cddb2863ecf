"""What a step and a run cost, beside an empty pod."""

import json
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, numbers, query, run, save
from tests.cluster.harness import RELEASE
from tests.waiting import eventually


def chain(steps, **spec):
    middle = [node(f"s{step}", f"s{step - 1}", derive={"columns": ["id + 1 AS id"]}) for step in range(1, steps - 1)]
    return graph("chain", numbers("s0", 1000), *middle, save(f"s{steps - 2}", "chain.parquet"), **spec)


def steps(kubectl, rounds):
    board = Scoreboard("Steps and small graphs, by kubectl")
    graphs = {"100 steps, unfused": (100, {"fuse": False}), "500 steps": (500, {}), "3 steps": (3, {})}
    for _ in range(rounds):
        kubectl.cool_down()
        for _ in range(3):
            kubectl.time_empty_pod(board)
        for name, (count, spec) in graphs.items():
            kubectl.time_graph(board, f"{name}, cold", chain(count, **spec), farm=kubectl.cool_down())
            assert query("min(id)", kubectl.space.data / "chain.parquet") == [(count - 2,)]
        for name in ("3 steps, cold", *["3 steps, warm"] * 3):
            if name.endswith("cold"):
                kubectl.cool_down()
            kubectl.time_graph(board, name, chain(3), farm=kubectl.keep_warm())
    board.show()
    pod = board["one empty pod"]
    verdict("an empty pod / one unfused step", pod / (board["100 steps, unfused, cold"] / 100), at_least=20)
    verdict("500 steps, in empty pods", board["500 steps, cold"] / pod, at_most=3)
    verdict("a small graph, cold, in empty pods", board["3 steps, cold"] / pod, at_most=1)
    verdict("a small graph, warm, in empty pods", board["3 steps, warm"] / pod, at_most=0.2)


def flood(kubectl, _, runs=2000):
    space, cluster, board = kubectl.space, kubectl.space.cluster, Scoreboard(f"{runs:,} small runs at once")
    small = graph("small", numbers("ids", 1000), node("total", "ids", aggregate={"columns": ["sum(id) AS total"]}))
    small["spec"] |= {"farm": kubectl.keep_warm(), "trigger": "Manual", "maxConcurrentRuns": runs}
    space.apply(small, *(run(f"warm-up-{index}", "small") for index in range(12)))
    space.kubectl("wait", "--for=condition=Succeeded", "graphruns", "--all", "--timeout=120s")
    space.kubectl("delete", "graphruns", "--all")
    batches = [
        "\n".join(json.dumps(run(f"r{index}", "small")) for index in range(first, runs, 4)) for first in range(4)
    ]
    succeeded, path = set(), f"/apis/graphfarm.dev/v1alpha1/namespaces/{space.name}/graphruns"
    with kubectl.watch(path) as objects, board.timing("kubectl, warm"), ThreadPoolExecutor() as pool:
        for batch in batches:
            pool.submit(space.kubectl, "create", "--validate=false", "-f", "-", input=batch)
        while len(succeeded) < runs:
            if (status := (found := next(objects)).get("status", {})).get("finishedAt"):
                assert (status["phase"], status["nodes"][1]["rows"]) == ("Succeeded", 1), status
                succeeded.add(found["metadata"]["name"])
    board.show()
    verdict("runs a minute", runs * 60 / board["kubectl, warm"], at_least=1600)
    process = cluster.kubectl("exec", "-n", RELEASE, cluster.leader(), "--", "grep", "VmHWM", "/proc/1/status")
    verdict("the operator's peak MB", int(process.split()[1]) * 1.024e-3, at_most=300)
    space.kubectl("delete", "--raw", path)


def takeover(kubectl, rounds):
    cluster, board = kubectl.space.cluster, Scoreboard("From a frozen leader until the standby serves")
    for _ in range(rounds):
        cluster.control("signal", "SIGSTOP", RELEASE, frozen := cluster.leader())
        with board.timing("takeover"):
            eventually(lambda frozen=frozen: cluster.leader() != frozen)
            cluster.await_leader()
        cluster.control("signal", "SIGCONT", RELEASE, frozen)
        eventually(lambda frozen=frozen: "graphfarm_leader 0" in cluster.metrics(frozen))
    board.show()
    verdict("seconds", board["takeover"], at_most=20)
