"""Hands GraphRuns to the scheduler, each with a snapshot of its Graph, or says why it cannot."""

import asyncio
import time
from collections.abc import Collection

from graphfarm.api.problems import ManifestError, validate
from graphfarm.api.run import GraphRunSpec
from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.compiler.snapshots import thaw
from graphfarm.kube.api import Object
from graphfarm.kube.catalog import Catalog, Verdict
from graphfarm.kube.claims import Pools
from graphfarm.kube.mirror import Key, Mirror, key_of
from graphfarm.kube.retries import Retries
from graphfarm.kube.runs import Runs, created_at, graph_key, phase_of
from graphfarm.kube.work_queue import WorkQueue
from graphfarm.runtime.interfaces import Post
from graphfarm.runtime.report import timestamp
from graphfarm.scheduler.events import RunCancelled, RunSubmitted
from graphfarm.scheduler.facts import Job

_LONGEST_MESSAGE = 4000


class Intake:
    """It works Graph by Graph, so that the runs of each keep their order."""

    def __init__(
        self, graphs: Mirror, runs: Runs, catalog: Catalog, pools: Pools, retries: Retries, post: Post
    ) -> None:
        self._retries = retries
        self._graphs, self._runs, self._catalog, self._pools, self._post = graphs, runs, catalog, pools, post
        self.queue = WorkQueue(self._take_in)
        self.promised: dict[Key, str] = {}  # the snapshots for runs that Graphs are starting
        self._waiting: set[Key] = set()  # the Graphs whose runs wait for it or a composite
        runs.mirror.listeners.append(self._observe_run)
        graphs.listeners.append(self._observe_graph)

    async def resume(self, run: Object, with_drones: Collection[str]) -> None:
        """Takes over a run from an earlier operator: if it has finished, only so that its drones can sweep up."""
        stored = GraphRunStatus.model_validate(run.get("status", {}))
        is_wanted = not stored.phase.is_final or run["metadata"]["uid"] in with_drones
        if is_wanted and stored.ledger and stored.ledger.snapshot:
            await self._submit(run, stored.ledger.snapshot, stored)

    def _observe_run(self, run: Object, is_gone: bool) -> None:
        if run["metadata"]["uid"] in self._runs.snapshots:
            self._pass_on_cancel(run, is_gone=is_gone)
        elif not is_gone and not phase_of(run).is_final:
            self.queue.add(graph_key(run))

    def _observe_graph(self, graph: Object, is_gone: bool) -> None:
        for key in self._waiting:
            if key[0] == graph["metadata"]["namespace"]:
                self.queue.add(key)

    def _pass_on_cancel(self, run: Object, *, is_gone: bool) -> None:
        if is_gone or "deletionTimestamp" in run["metadata"]:
            self._post(RunCancelled(run["metadata"]["uid"], "It was deleted"))
        elif run["spec"].get("cancel"):
            self._post(RunCancelled(run["metadata"]["uid"], "It was cancelled"))

    async def _take_in(self, graph: Key) -> None:
        self._waiting.discard(graph)
        new = [
            run
            for run in self._runs.of_graph(graph)
            if run["metadata"]["uid"] not in self._runs.snapshots and not phase_of(run).is_final
        ]
        if any(key_of(run) not in self.promised for run in new):
            await self._graphs.refresh(graph)  # it may have been applied just before the run
        verdicts: dict[str, Verdict] = {}
        for run in new:
            if run["spec"].get("cancel"):
                await self._end(run, Phase.CANCELLED, "It was cancelled")
            elif snapshot := self.promised.pop(key_of(run), None) or await self._retries.snapshot_for(run):
                await self._submit(run, snapshot)
            else:
                parameters = run["spec"].get("parameters", {})
                if (key := repr(parameters)) not in verdicts:
                    self._waiting.add(graph)
                    verdicts[key] = await self._catalog.examine(str(graph[0]), graph[1], parameters)
                await self._act_on(verdicts[key], run)
        if not any(verdict.lacks_composite for verdict in verdicts.values()):
            self._waiting.discard(graph)

    async def _act_on(self, verdict: Verdict, run: Object) -> None:
        if verdict.snapshot:
            await self._submit(run, verdict.snapshot)
        elif verdict.lacks_composite:
            await self._runs.write(run, GraphRunStatus(message=f"Waiting for a Graph: {verdict.error}"))
        else:
            await self._end(run, Phase.FAILED, str(verdict.error))

    async def _submit(self, run: Object, snapshot: str, stored: GraphRunStatus | None = None) -> None:
        metadata = run["metadata"]
        try:
            spec = validate(GraphRunSpec, run["spec"])
            graph, plan = await asyncio.to_thread(thaw, snapshot, spec.graph, frozenset(spec.parameters.items()))
            if graph.inputs:
                await self._end(run, Phase.FAILED, f"Graph '{spec.graph}' has inputs, so only a use node can run it")
                return
            if not stored and (problem := await self._catalog.farm_problem(spec.farm or graph.farm)):
                raise ManifestError(problem)
            finished_before = (
                {}
                if stored and stored.ledger and stored.ledger.regions
                else await self._retries.finished_before(run, graph, plan)
            )
        except ManifestError as error:
            await self._end(run, Phase.FAILED, str(error))
            return
        job = Job(
            uid=metadata["uid"],
            namespace=metadata["namespace"],
            name=metadata["name"],
            graph=spec.graph,
            plan=plan,
            pools={},
            farm=spec.farm or graph.farm,
            created_at=created_at(run),
            volume=graph.volume.claim_name if graph.volume else None,
            threads=spec.threads or graph.threads,
            priority=graph.priority if spec.priority is None else spec.priority,
            stops_on_failure=graph.on_failure == "Stop",
            max_concurrent_runs=graph.max_concurrent_runs,
            stored=stored,
            finished_before=finished_before,
        )
        self._post(RunSubmitted(await self._pools.add_to(job)))
        self._runs.snapshots[job.uid] = snapshot
        current = run if stored else self._runs.find(job)
        self._pass_on_cancel(current or run, is_gone=not current)

    async def _end(self, run: Object, phase: Phase, message: str) -> None:
        status = GraphRunStatus(phase=phase, message=message[:_LONGEST_MESSAGE], finished_at=timestamp(time.time()))
        await self._runs.write(run, status)
