"""Random things that happen to a world. Each rule takes one seed, so that any driver can choose among them."""

from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random

from graphfarm.api.status import Phase
from graphfarm.scheduler import events
from graphfarm.scheduler.facts import Outcome, Server, Verb
from graphfarm.scheduler.health import MOST_FAILED_STARTS
from graphfarm.scheduler.progress import MOST_LOSSES
from tests.scheduler import builders
from tests.scheduler.builders import farm, job, node, sink
from tests.scheduler.simulation.world import START_DEADLINE, World

_PLANS = 2000  # compiling costs more than a history does, so plans are used again
_TIMEOUT = 50
_FARMS = ("default", "other")


@cache
def random_plan(seed):
    random, nodes, sources = Random(seed), [], []
    kinds = random.choice([[None], [None], [None, "b"], [None, "b", "c"]])
    has_pointers = random.random() < 0.4
    for index in range(random.randint(1, 6)):
        name, settings = f"n{index}", {"kind": random.choice(kinds)}
        inputs = random.sample(sources, min(len(sources), random.choice([0, 1, 1, 1, 2])))
        if nodes and random.random() < 0.2:
            settings["after"] = [random.choice(nodes)["name"]]
        if random.random() < 0.1:
            settings["timeout"] = f"{_TIMEOUT}s"
        if inputs and random.random() < 0.2:
            merge, notify = {"path": name, "keys": ["id"]}, {"url": f"http://{name}.test"}
            kind = {"merge": merge} if has_pointers and random.random() < 0.5 else {"notify": notify}
            nodes.append(node(name, inputs[0], **kind, **settings))
            sources += [name] * ("merge" in kind)
        elif inputs and random.random() < 0.4:
            nodes.append(sink(name, inputs[0], random.choice(["x.csv", f"{name}.csv"]), **settings))
            if sum(each.get("write") == nodes[-1]["write"] for each in nodes) > 1:
                nodes[-1]["write"] = {"path": f"{name}.csv"}
        else:
            if has_pointers and not inputs and random.random() < 0.5:
                settings["read"] = {"path": "in", "incremental": True}
            settings["keep"] = random.random() < 0.2
            nodes.append(node(name, *inputs, transport=random.choice(["Stream", "Stream", "Volume"]), **settings))
            sources.append(name)
    return builders.plan(*nodes, retries=random.choice([0, 1, 2]))


class History:
    def __init__(self, seed):
        random = Random(seed)
        caps = [None, None, None, 1, 2, 3]
        self.world = World(
            Server(f"s{index}", max_threads=random.choice(caps)) for index in range(random.randint(1, 3))
        )
        self.faults = 0
        self.failures = Counter()  # by run and stage
        self.restarted = set()  # the runs that have outlived an operator
        for name in _FARMS:
            self._edit_farm(name, random, fewest=1)
        self.submit(random)

    def apply(self, rule, seed):
        random = Random(seed)
        rule(self, random)
        self.work(random)

    def work(self, random):
        """Pods, the store and the operator each move at their own pace."""
        world = self.world
        for _ in range(random.choice([0, 2, 6, 12, 24])):
            for pod in list(world.pods.values()):
                pace = random.random()
                if pace < 0.2:
                    pod.finish() or pod.step()
                elif pace < 0.7 and not (pod.is_dead and not world.servers[pod.server].is_ready):
                    pod.step()
            for uid in list(world.writing):
                if random.random() < 0.5:
                    world.end_write(uid)
            for uid in list(world.unwritten):
                if uid not in world.writing and random.random() < 0.3:
                    world.begin_write(uid)
            world.pass_time(world.now + 0.05)
            if (world.inbox or world.scheduler.next_wake <= world.now) and random.random() < 0.8:
                world.turn()

    def submit(self, random):
        graph = random.randrange(3)
        self.world.submit(
            job(
                f"run{len(self.world.jobs)}",
                random_plan(random.randrange(_PLANS)),
                namespace=random.choice(["team", "team", "team", "guests"]),
                farm=random.choice([_FARMS[0], *_FARMS]),
                graph=f"graph{graph}",
                max_concurrent_runs=graph + 1,
                claim=random.choice([None, None, "disk"]),
                threads=random.choice([None, None, None, 3]),
                priority=random.choice([0, 0, 1]),
                stops_on_failure=random.random() < 0.5,
            )
        )

    def wait(self, random):
        self.faults += sum(not pod.is_connected for pod in self.world.pods.values())
        self.world.pass_time(self.world.now + random.choice([0.3, 0.3, 2, 6, 9, 31, 61]))
        self.world.turn()

    def cancel(self, random):
        self.world.cancel(random.choice(list(self.world.jobs)))

    def restart(self, random):
        self.faults += 1 + len(self.world.pods)
        self.restarted |= self.world.jobs.keys()
        self.world.restart(lambda jobs: random.sample(list(jobs), len(jobs)))
        if random.random() < 0.3:  # some drones are too late for the takeover
            for pod in list(self.world.pods.values()):
                if random.random() < 0.5:
                    pod.step()
            self.world.pass_time(self.world.now + 9)
            self.world.turn()

    def fail_task(self, random):
        if pod := self._pick(random, lambda pod: pod.task and pod.task.verb is not Verb.SWEEP):
            self.failures[pod.run, pod.task.stage] += 1
            if random.random() < 0.7:
                pod.end(Outcome.FAILED, message="it broke")
            else:
                pod.vanish(is_tasks_fault=True)

    def lose_pod(self, random):
        if pod := self._pick(random):
            random.choice([pod.vanish, pod.delete])()

    def disconnect(self, random):
        if pod := self._pick(random):
            pod.cut_off(is_noticed=random.random() < 0.7)

    def refuse(self, random):
        if pod := self._pick(random, lambda pod: not pod.is_running):
            refusal = events.DroneRefused(pod.name, "no room", by_server=random.random() < 0.5)
            self.world.post(random.choice([refusal, refusal, events.DroneStuck(pod.name, "no image")]))
            self.world.turn()

    def edit_farm(self, random):
        name = random.choice(_FARMS)
        if random.random() < 0.2:
            self.world.set_farm(name, None)
        else:
            self._edit_farm(name, random, fewest=0)

    def edit_server(self, random):
        server = random.choice(list(self.world.servers.values()))
        changes = [{"is_cordoned": not server.is_cordoned}, {"max_threads": random.choice([None, 0, 1, 2])}]
        self.world.set_server(replace(server, **random.choice(changes)))

    def lose_server(self, random):
        server = random.choice(list(self.world.servers.values()))
        self.world.set_server(replace(server, is_ready=False))
        for pod in self.world.pods.values():
            if pod.server == server.name:
                self.faults += 1
                pod.die()

    def conclude(self):
        """Once faults stop, every run finishes, for a good reason, and leaves nothing behind."""
        world = self.world
        must_sweep = world.unfinished.keys() - self.restarted - self._ended()
        self._mend()
        world.finish()
        assert not world.unfinished, "every run finishes"
        assert not (world.pods or world.scheduler.runs or world.scheduler.fleet.drones), "no thread stays booked"
        for uid, status in world.stored.items():
            assert status.phase is Phase.SUCCEEDED or self._has_excuse(world.jobs[uid], status), status.message
        assert not must_sweep.intersection(world.volume.litter), "a run sweeps up after itself"
        for uid in world.volume.litter:
            heir = world.jobs[uid]
            claim = None if heir.volume == "data" else heir.volume
            world.submit(job(f"after-{uid}", _one_sink(), namespace=heir.namespace, farm=heir.farm, claim=claim))
            world.finish()
        assert not world.volume.litter, "the next run on a volume sweeps up what others could not"

    def _ended(self):
        return {uid for uid, run in self.world.scheduler.runs.items() if run.phase.is_final}

    def _has_excuse(self, job, status):
        failures = {stage: self.failures[job.uid, stage.name] for stage in job.plan.stages}
        age = self.world.now - job.created_at
        if status.phase is Phase.CANCELLED:
            return job.uid in self.world.cancelled
        if "kinds of drone" in status.message:
            return len(job.pools) > 1 and not status.started_at
        if "cut off" in status.message:
            return self.faults > MOST_LOSSES
        if "before they can work" in status.message:
            return self.faults >= MOST_FAILED_STARTS
        if "did not start" in status.message:
            return age >= START_DEADLINE
        return any(count > stage.retries or (stage.timeout and age >= _TIMEOUT) for stage, count in failures.items())

    def _mend(self):
        """Leaves the farms as tight as they are, as long as one server can hold a drone of each kind.

        It changes only what it must, since any change would wake a run that the scheduler has overlooked.
        """
        world = self.world
        needed = max(len(each.pools) for each in world.jobs.values())
        for server in list(world.servers.values()):
            is_too_small = server.name == "s0" and server.max_threads is not None and server.max_threads < needed
            cap = needed if is_too_small else server.max_threads
            if (mended := Server(server.name, max_threads=cap)) != server:
                world.set_server(mended)
        for name in _FARMS:
            spec, threads = world.farms[name], {server: world.quota(name, server) for server in world.servers}
            per_run = max(spec.threads_per_run, needed) if spec and spec.threads_per_run else None
            if threads["s0"] < needed or per_run != spec.threads_per_run:
                world.set_farm(
                    name, _farm(tuple((threads | {"s0": max(threads["s0"], needed)}).items()), per_run, "2s")
                )
        for pod in world.pods.values():
            if pod.is_dead:
                pod.delete()

    def _edit_farm(self, name, random, fewest):
        threads = tuple((server, random.randint(fewest, 3)) for server in self.world.servers)
        per_run, keep_warm = random.choice([None, None, None, 2, 3]), random.choice(["0s", "0s", "2s", "40s"])
        self.world.set_farm(name, _farm(threads, per_run, keep_warm))

    def _pick(self, random, is_fit=lambda pod: True):
        """The pod that the next fault strikes."""
        pods = [pod for pod in self.world.pods.values() if is_fit(pod)]
        self.faults += bool(pods)
        return random.choice(pods) if pods else None


RULES = {  # with their weights
    History.work: 3,
    History.submit: 4,
    History.wait: 3,
    History.restart: 3,
    History.fail_task: 2,
    History.lose_pod: 2,
    History.disconnect: 2,
    History.cancel: 1,
    History.refuse: 1,
    History.edit_farm: 1,
    History.edit_server: 1,
    History.lose_server: 1,
}


def play(seed, steps):
    random, history = Random(seed), History(seed)
    for rule in [History.work, *random.choices(list(RULES), list(RULES.values()), k=steps)]:
        history.apply(rule, random.getrandbits(32))
    history.conclude()
    return history


@cache
def _farm(threads, per_run, keep_warm):
    return farm(dict(threads), threadsPerRun=per_run, keepWarm=keep_warm)


@cache
def _one_sink():
    return builders.plan(node("a"), sink("out", "a"))
