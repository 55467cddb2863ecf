"""Runs graphs with known answers on the test cluster while drones, operators, servers and the API server fail.

Usage: python -m benchmarks.chaos [--faults 200] [--seed 1]
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import duckdb

from tests.cluster.census import census
from tests.cluster.graphs import graph, node, of_kind, run, save
from tests.cluster.harness import RELEASE, open_cluster
from tests.waiting import eventually

ROWS = 400_000
THREADS = (2, 2, 2)
STUCK_AFTER = 240  # seconds without a fault
SLOW = (
    "import time\ndef process(rows):\n    for batch in rows:\n        time.sleep(len(batch) / 3e5)\n        yield batch"
)
WEIGHTS = {
    "kill_drone": 6,
    "delete_drone": 5,
    "kill_leader": 1,
    "delete_leader": 2,
    "stop_server": 1,
    "partition_server": 1,
    "stop_api": 1,
}


def graphs(farm):
    """Each writes NAME.parquet and NAME.csv: every id once, with its triple and the run's tag."""

    def build(name, slow_drone, reread=False, **spec):
        nodes = [
            node("ids", sql={"query": f"SELECT range AS id, $tag AS tag FROM range({ROWS})"}),
            node("slow", "ids", python={"code": SLOW}, **slow_drone),
            node("tripled", "ids", select={"columns": ["id", "id * 3 AS triple"]}),
            node("joined", "slow", "tripled", join={"keys": ["id"]}),
            save("joined", f"{name}.parquet"),
            node("again", read={"path": f"{name}.parquet"}, after=["save-joined"])
            if reread
            else node("again", "joined", union={}),
            save("again", f"{name}.csv"),
        ]
        return graph(name, *nodes, parameters=[{"name": "tag"}], farm=farm, **spec)

    return [
        build("stream", {"drone": of_kind("other")}, threads=2),
        build("volume", {}, transport="Volume", threads=1),
        build("reread", {}, reread=True, fuse=False, threads=3),
    ]


class Faults:
    """Each returns whether it struck. Those that last are mended by `mend`."""

    def __init__(self, space, choose):
        self.space, self.cluster, self.choose = space, space.cluster, choose
        self.mends = {}  # by what is broken: when, and how

    def mend(self, now):
        for broken, (at, command) in list(self.mends.items()):
            if at <= now:
                self.cluster.control(*command)
                del self.mends[broken]

    def kill_drone(self):
        return (drone := self._drone()) and self._kill(self.space.name, drone)

    def delete_drone(self):
        return (drone := self._drone()) and self.space.kubectl("delete", "pod", drone, "--wait=false")

    def kill_leader(self):
        return self._kill(RELEASE, self.cluster.leader())

    def delete_leader(self):
        return self.cluster.kubectl("delete", "pod", self.cluster.leader(), "-n", RELEASE, "--wait=false")

    def stop_server(self):
        return self._break("server", "stop-node", "start-node", 25, self.choose.randint(1, 3))

    def partition_server(self):
        return self._break("server", "partition", "heal", 35, self.choose.randint(1, 3))

    def stop_api(self):
        return self._break("api", "stop-api", "start-api", 14)

    def _drone(self):
        running = [pod for pod in self.space.drones() if pod["status"]["phase"] == "Running"]
        names = [pod["metadata"]["name"] for pod in running if "deletionTimestamp" not in pod["metadata"]]
        return names and self.choose.choice(names)

    def _kill(self, namespace, pod):
        self.cluster.control("signal", "SIGKILL", namespace, pod)
        return True

    def _break(self, what, command, remedy, longest, *arguments):
        if what in self.mends:
            return False
        self.cluster.control(command, *arguments)
        self.mends[what] = time.monotonic() + self.choose.uniform(2, longest), (remedy, *arguments)
        return True


class Workload:
    """Keeps one run of each graph going, and looks at the outputs all the while."""

    def __init__(self, space, names):
        self.space, self.problems, self.finished = space, [], 0
        self.current = dict.fromkeys(names, 0)  # the number of each graph's run
        self.is_ending = False
        self._db, self._tags = duckdb.connect(config={"threads": 1}), {}

    def keep_going(self):
        while self.current:
            with suppress(RuntimeError):  # the API server is away
                statuses = {each["metadata"]["name"]: each.get("status", {}) for each in self._runs()}
                for name, number in list(self.current.items()):
                    self._advance(name, number, statuses.get(f"{name}-{number}"))
            time.sleep(0.5)

    def _runs(self):
        return self.space.cluster.items("graphruns", "-n", self.space.name, "--request-timeout=3s")

    def _advance(self, name, number, status):
        tags = [self._inspect(self.space.data / f"{name}.{extension}") for extension in ("parquet", "csv")]
        tag = f"{name}-{number}"
        if status is None:
            self.space.apply(run(tag, name, parameters={"tag": tag}))
        elif status.get("finishedAt"):
            if status["phase"] != "Succeeded" or tags != [tag, tag]:
                self.problems.append(f"{tag}: {status['phase']} ({status['message']}), and its outputs are of {tags}")
            self.finished += 1
            self.current[name] += 1
            if self.is_ending:
                del self.current[name]
            self.space.kubectl("delete", "graphrun", f"{name}-{number - 2}", "--ignore-not-found", "--wait=false")

    def _inspect(self, file):
        """Returns the tag of a whole output. A hard link holds one version still while it is read."""
        if not file.exists():
            return None
        (still := file.with_stem("still")).hardlink_to(file)
        if (version := (file.name, still.stat().st_ino, still.stat().st_mtime_ns)) not in self._tags:
            facts = "list(DISTINCT tag), count(*), count(DISTINCT id), sum(id), bool_and(triple = id * 3)"
            tags, *found = self._db.sql(f"SELECT {facts} FROM '{still}'").fetchall()[0]
            if (len(tags), *found) != (1, ROWS, ROWS, ROWS * (ROWS - 1) // 2, True):
                self.problems.append(f"{file.name} is wrong or partial: {tags}, {found}")
            if (file.name, tags[0]) in {(seen[0], tag) for seen, tag in self._tags.items()}:
                self.problems.append(f"{file.name} was published twice by {tags[0]}")
            self._tags[version] = tags[0]
        still.unlink()
        return self._tags[version]


def unleash(space, kinds, seed, pause):
    """Strikes with each kind of fault in the list, in turn. Returns what it counted and found."""
    space.cluster.install("droneStartDeadline=5m")  # the chart's default, which other tests shorten
    choose, struck = random.Random(seed), Counter()
    manifests, faults = graphs(space.farm(*THREADS)), Faults(space, choose)
    space.apply(*manifests)
    workload = Workload(space, [manifest["metadata"]["name"] for manifest in manifests])
    worker = threading.Thread(target=workload.keep_going, daemon=True)
    with census(space) as drones:
        worker.start()
        try:
            for kind in kinds:
                time.sleep(choose.uniform(0, 2 * pause))
                eventually(lambda kind=kind: _strike(faults, kind), timeout=STUCK_AFTER, every=0.5)
                struck[kind] += 1
                print(f"fault {struck.total()}: {kind}; {workload.finished} runs so far", file=sys.stderr)
            eventually(lambda: faults.mend(time.monotonic()) or not faults.mends)
        finally:
            faults.mend(float("inf"))
        workload.is_ending = True
        worker.join(STUCK_AFTER)
    problems = workload.problems + [f"{name}-{number} is stuck" for name, number in workload.current.items()]
    quotas = dict(zip(space.cluster.servers, THREADS, strict=True))
    problems += [f"{server} held {most} drones" for server, most in drones.most.items() if most > quotas[server]]
    try:
        eventually(lambda: not space.litter())
    except AssertionError:
        problems.append(f"litter: {space.litter()}")
    return {"faults": struck, "runs": workload.finished, "drones": len(drones.seen), "problems": problems}


def _strike(faults, kind):
    faults.mend(time.monotonic())
    with suppress(RuntimeError):  # its target is out of reach for now
        return getattr(faults, kind)()
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    kinds = random.Random(options.seed).choices(list(WEIGHTS), list(WEIGHTS.values()), k=options.faults)
    with open_cluster() as cluster, cluster.space() as space:
        outcome = unleash(space, kinds, options.seed, pause=2.5)
    print(json.dumps(outcome, indent=2))
    raise SystemExit(bool(outcome["problems"]))


if __name__ == "__main__":
    main()
