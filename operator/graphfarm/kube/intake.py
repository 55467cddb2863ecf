"""Hands GraphRuns to the scheduler, each with a snapshot of its Graph, or says why it cannot."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress

from graphfarm.api.problems import ManifestError, validate
from graphfarm.api.run import GraphRunSpec
from graphfarm.api.status import GraphRunStatus, Ledger, Phase
from graphfarm.compiler.snapshots import thaw
from graphfarm.kube.api import Object
from graphfarm.kube.catalog import Catalog, Verdict
from graphfarm.kube.claims import Pools
from graphfarm.kube.lineages import Earlier, Lineages, UnfinishedError
from graphfarm.kube.mirror import Key, Mirror, key_of
from graphfarm.kube.runs import Runs, created_at, graph_key, phase_of
from graphfarm.kube.work_queue import WorkQueue
from graphfarm.runtime.interfaces import Post
from graphfarm.runtime.report import timestamp
from graphfarm.scheduler.events import RunCancelled, RunSubmitted
from graphfarm.scheduler.facts import Job
from graphfarm_nodes.errors import NodeError

_LONGEST_MESSAGE = 4000
_SAME_APPLY = 5.0  # a run whose output is read may be further down in the same file


class Intake:
    """It works Graph by Graph, so that the runs of each keep their order."""

    def __init__(
        self, graphs: Mirror, runs: Runs, catalog: Catalog, pools: Pools, lineages: Lineages, post: Post
    ) -> None:
        self._lineages = lineages
        self._graphs, self._runs, self._catalog, self._pools, self._post = graphs, runs, catalog, pools, post
        self.queue = WorkQueue(self._take_in)
        self.promised: dict[Key, str] = {}  # the snapshots for runs that Graphs are starting
        self._waiting: set[Key] = set()  # the Graphs whose runs wait for it or a composite
        self._readers: dict[Key, tuple[Key, Key]] = {}  # the runs that wait for another: that run, and their Graph
        runs.mirror.listeners.append(self._observe_run)
        graphs.listeners.append(self._observe_graph)

    async def resume(self, run: Object, with_drones: Collection[str]) -> None:
        """Takes over a run from an earlier operator: if it has finished, only so that its drones can sweep up."""
        stored = GraphRunStatus.model_validate(run.get("status", {}))
        is_wanted = not stored.phase.is_final or run["metadata"]["uid"] in with_drones
        if is_wanted and stored.ledger and stored.ledger.snapshot and (stored.ledger.lineage.kept or stored.nodes):
            earlier = None
            with suppress(ManifestError):  # without it, nothing is left out
                earlier = None if stored.ledger.regions else await self._lineages.earlier(run)
            if earlier or stored.ledger.regions or "verify" not in run["spec"]:
                await self._submit(run, stored.ledger.snapshot, earlier, stored)

    def _observe_run(self, run: Object, is_gone: bool) -> None:
        if is_gone or phase_of(run).is_final:
            self._readers.pop(key := key_of(run), None)
            self.promised.pop(key, None)
            for source, graph in self._readers.values():
                if source == key:
                    self.queue.add(graph)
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
            try:
                await self._take(run, verdicts)
            except ManifestError as error:
                await self._end(run, Phase.FAILED, str(error))
        if not any(verdict.lacks_composite for verdict in verdicts.values()):
            self._waiting.discard(graph)

    async def _take(self, run: Object, verdicts: dict[str, Verdict]) -> None:
        """`verdicts` are those on its Graph so far, by parameters."""
        spec, graph = run["spec"], graph_key(run)
        if spec.get("cancel"):
            return await self._end(run, Phase.CANCELLED, "It was cancelled")
        earlier = await self._lineages.earlier(run)
        inherited = earlier.ledger.snapshot if earlier and not spec.get("retry", {}).get("latest") else None
        own = self.promised.pop(key_of(run), None) or run.get("status", {}).get("ledger", {}).get("snapshot")
        if snapshot := own or inherited:
            return await self._submit(run, snapshot, earlier)
        if (key := repr(parameters := spec.get("parameters", {}))) not in verdicts:
            self._waiting.add(graph)
            verdicts[key] = await self._catalog.examine(str(graph[0]), graph[1], parameters)
        if snapshot := verdicts[key].snapshot:
            return await self._submit(run, snapshot, earlier)
        if verdicts[key].lacks_composite:
            return await self._runs.write(run, GraphRunStatus(message=f"Waiting for a Graph: {verdicts[key].error}"))
        return await self._end(run, Phase.FAILED, str(verdicts[key].error))

    async def _submit(
        self, run: Object, snapshot: str, earlier: Earlier | None, stored: GraphRunStatus | None = None
    ) -> None:
        metadata = run["metadata"]
        try:
            spec = validate(GraphRunSpec, run["spec"])
            parameters = earlier.parameters if earlier and spec.verify else spec.parameters
            graph, plan = await asyncio.to_thread(thaw, snapshot, spec.graph, frozenset(parameters.items()))
            if graph.inputs:
                raise NodeError(f"Graph '{spec.graph}' has inputs, so only a use node can run it")
            if not stored and (problem := await self._catalog.farm_problem(spec.farm or graph.farm)):
                raise ManifestError(problem)
            finished_before = await earlier.proofs(graph, plan, verifies=bool(spec.verify)) if earlier else {}
            ledger = stored and stored.ledger
            lineage = ledger.lineage if ledger else await self._lineages.trace(run, graph, plan, earlier)
        except (ManifestError, NodeError) as error:
            return await self._end(run, Phase.FAILED, str(error))
        except UnfinishedError as source:
            return await self._await_source(run, snapshot, source)
        self._readers.pop(key_of(run), None)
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
            verifies=bool(spec.verify),
            lineage=lineage,
        )
        self._post(RunSubmitted(await self._pools.add_to(job)))
        self._runs.snapshots[job.uid] = snapshot
        current = run if stored else self._runs.find(job)
        return self._pass_on_cancel(current or run, is_gone=not current)

    async def _await_source(self, run: Object, snapshot: str, source: UnfinishedError) -> None:
        reader, awaited = key_of(run), (run["metadata"]["namespace"], source.name)
        link: Key = awaited
        while link != reader and link in self._readers:
            link = self._readers[link][0]
        if link == reader:
            return await self._end(run, Phase.FAILED, f"It reads from run '{source.name}', which waits for it")
        if not source.is_there and time.time() > created_at(run) + _SAME_APPLY:
            return await self._end(run, Phase.FAILED, f"It reads from run '{source.name}', which does not exist")
        self._readers[reader] = awaited, graph_key(run)
        if not (known := self._runs.mirror.objects.get(awaited)):
            self.queue.add_later(graph_key(run), 1.0)
        elif phase_of(known).is_final:  # since it was asked for
            self.queue.add(graph_key(run))
        status = GraphRunStatus(message=f"Waiting for run '{source.name}'", ledger=Ledger(snapshot=snapshot))
        return await self._runs.write(run, status)

    async def _end(self, run: Object, phase: Phase, message: str) -> None:
        status = GraphRunStatus(phase=phase, message=message[:_LONGEST_MESSAGE], finished_at=timestamp(time.time()))
        await self._runs.write(run, status)
