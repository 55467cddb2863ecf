"""Runs that read each other's kept outputs, with an API server and a watch that each answer at their own pace."""

import asyncio
import copy
from itertools import count
from random import Random

import pytest

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.kube.api import FARMS, GRAPHS, RUNS, Api, RefusedError
from graphfarm.kube.catalog import Catalog
from graphfarm.kube.chronicle import Chronicle
from graphfarm.kube.intake import Intake
from graphfarm.kube.lineages import Lineages
from graphfarm.kube.mirror import Mirror
from graphfarm.kube.run_events import RunEvents
from graphfarm.kube.runs import Runs, phase_of
from graphfarm.runtime.report import timestamp


class Server(Api):
    def __init__(self, seed):
        self.objects, self.mirrors, self._random, self._versions = {}, {}, Random(seed), count(1)

    async def dawdle(self):
        await asyncio.sleep(self._random.choice([0, 0, 0.001, 0.004]))

    async def call(self, method, path, body=None, query=None):
        await self.dawdle()
        if not (found := self.objects.get(path.removesuffix("/status"))):
            raise RefusedError(404, "not found")
        if method == "PATCH":
            found = self.store(RUNS, found | {"status": body[-1]["value"]})
        await self.dawdle()
        return copy.deepcopy(found)

    def add(self, resource, name, spec):
        metadata = {"name": name, "uid": name, "generation": 1, "creationTimestamp": timestamp(4e9)}
        self.store(resource, {"metadata": metadata | ({} if resource is FARMS else {"namespace": "a"}), "spec": spec})

    def store(self, resource, found):
        found = found | {"metadata": found["metadata"] | {"resourceVersion": next(self._versions)}}
        self.objects[resource.path_of(found)] = found
        lag = self._random.choice([0, 0.002, 0.01])
        asyncio.get_running_loop().call_later(lag, self.mirrors[resource].see, copy.deepcopy(found))
        return found


class NoPools:
    async def add_to(self, job):
        return job


async def failures_of_chain(seed):
    server, submitted, ended = Server(seed), asyncio.Queue(), asyncio.Event()
    server.mirrors = {resource: Mirror(server, resource) for resource in (GRAPHS, FARMS, RUNS)}
    graphs, farms, mirror = server.mirrors.values()
    runs = Runs(server, mirror, Chronicle(graphs, RunEvents(server)))
    intake = Intake(graphs, runs, Catalog(graphs, farms), NoPools(), Lineages(server, "x"), submitted.put_nowait)
    mirror.listeners.append(lambda run, _: run["metadata"]["name"] == "r3" and phase_of(run).is_final and ended.set())

    async def fail_the_first():
        job = (await submitted.get()).job
        await server.dawdle()
        await runs.save(job, GraphRunStatus(phase=Phase.FAILED, message="it broke", finished_at=timestamp(4e9)))

    async with asyncio.timeout(20), asyncio.TaskGroup() as tasks:
        work = tasks.create_task(intake.queue.run())
        tasks.create_task(fail_the_first())
        server.add(FARMS, "default", {})
        for index in range(4):
            read = {"run": f"r{index - 1}", "output": "rows"} if index else {"path": "a.csv"}
            nodes = [{"name": "rows", "read": read, "keep": True}]
            server.add(GRAPHS, f"g{index}", {"volume": {"claimName": "data"}, "nodes": nodes})
            server.add(RUNS, f"r{index}", {"graph": f"g{index}"})
            await server.dawdle()
        await ended.wait()
        work.cancel()
    return server.objects[RUNS.path("a", "r3")]["status"]["message"]


def test_a_failure_reaches_the_end_of_a_chain_whenever_it_comes():
    passed_on = "".join(f"node 'rows': run 'r{index}' failed: " for index in (2, 1, 0))
    for seed in range(20):
        assert asyncio.run(failures_of_chain(seed)) == f"{passed_on}it broke"


class Refusing(Api):
    def __init__(self, status, message):
        self._refusal = RefusedError(status, message)

    async def call(self, *arguments):
        raise self._refusal

    async def get(self, path):
        return LIQUID


LIQUID = {"metadata": {"namespace": "a", "name": "liquid", "uid": "1"}}


def test_a_refused_status_is_not_taken_for_a_deleted_run():
    api = Refusing(422, 'GraphRun.graphfarm.dev "liquid" is invalid: status.message: Too long')
    with pytest.raises(RefusedError):
        asyncio.run(api.set_status(RUNS, LIQUID, {}))


def test_a_successor_of_the_same_name_is_left_alone():
    api = Refusing(409, "Precondition failed: UID in precondition: 1, UID in object meta: 2")
    assert asyncio.run(api.delete(RUNS, LIQUID)) is None
