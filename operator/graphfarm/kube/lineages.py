"""What a run takes from other runs: the one that it retries or verifies, and those whose kept outputs it reads."""

import asyncio
from dataclasses import dataclass

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem
from graphfarm.api.status import GraphRunStatus, Ledger, Lineage
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.snapshots import specs_in, thaw
from graphfarm.kube.api import GRAPHS, RUNS, Api, Object
from graphfarm.kube.runs import phase_of
from graphfarm.runtime.outputs import kept_file, sources_in
from graphfarm.runtime.reuse import finished_before, outputs_by_stage
from graphfarm.scheduler.facts import Proof
from graphfarm_nodes.errors import NodeError
from graphfarm_proto import KEPT


class UnfinishedError(Exception):
    """A run must wait for the run of this name."""

    def __init__(self, name: str, *, is_there: bool) -> None:
        self.name, self.is_there = name, is_there


@dataclass(frozen=True)
class Earlier:
    """The run that another retries or verifies."""

    run: Object
    status: GraphRunStatus

    @property
    def ledger(self) -> Ledger:
        return self.status.ledger or Ledger()

    @property
    def parameters(self) -> dict[str, str]:
        return dict(self.run["spec"].get("parameters", {}))

    async def proofs(self, graph: GraphSpec, plan: Plan, *, verifies: bool) -> dict[str, Proof]:
        if verifies:
            return {name: Proof(0, output) for name, output in outputs_by_stage(plan, self.status).items()}
        if not self.ledger.snapshot:
            return {}
        name, parameters = self.run["spec"]["graph"], frozenset(self.parameters.items())
        its_graph, its_plan = await asyncio.to_thread(thaw, self.ledger.snapshot, name, parameters)
        return finished_before(plan, its_plan, self.status) if its_graph.volume == graph.volume else {}


class Lineages:
    """It asks the API server, since the mirror keeps only a summary of finished runs."""

    def __init__(self, api: Api, fingerprint: str) -> None:
        self._api, self._fingerprint = api, fingerprint  # of this installation, as two may share a volume

    async def earlier(self, run: Object) -> Earlier | None:
        """Raises ManifestError if it names a run that will not do."""
        spec = run["spec"]
        if not (name := spec.get("verify") or spec.get("retry", {}).get("of")):
            return None
        found = await self._api.get(RUNS.path(run["metadata"]["namespace"], name))
        if not (found and found["spec"]["graph"] == spec["graph"] and phase_of(found).is_final):
            place = ("spec", "verify") if "verify" in spec else ("spec", "retry", "of")
            raise ManifestError(Problem(place, f"there is no finished run '{name}' of Graph '{spec['graph']}'"))
        return Earlier(found, GraphRunStatus.model_validate(found["status"]))

    async def trace(self, run: Object, graph: GraphSpec, plan: Plan, earlier: Earlier | None) -> Lineage:
        """Raises UnfinishedError, or NodeError if an output that it reads will never be there."""
        metadata, before = run["metadata"], earlier.ledger.lineage if earlier else Lineage()
        origin = before.origin or (earlier.run["metadata"]["uid"] if earlier else None)
        if "verify" in run["spec"]:
            return Lineage(kept=before.kept, kept_before=before.kept, origin=origin)
        return Lineage(
            kept=f"{KEPT}/{metadata['namespace']}.{self._fingerprint}/{metadata['uid']}",
            kept_before=before.kept or None,
            origin=origin,
            is_overtaken=before.is_overtaken or bool(earlier and await self._has_succeeded_since(earlier)),
            sources=await self._sources(metadata["namespace"], graph, plan),
        )

    async def _has_succeeded_since(self, earlier: Earlier) -> bool:
        graph = await self._api.get(GRAPHS.path(earlier.run["metadata"]["namespace"], earlier.run["spec"]["graph"]))
        return str((graph or {}).get("status", {}).get("lastSuccessAt", "")) > str(earlier.status.finished_at)

    async def _sources(self, namespace: str, graph: GraphSpec, plan: Plan) -> dict[str, str]:
        reads, sources = sources_in(plan), {}
        names = dict.fromkeys(str(settings.run) for settings in reads.values())
        runs = {name: await self._api.get(RUNS.path(namespace, name)) for name in names}
        for node, settings in reads.items():  # a run that has failed tells at once, whatever the others do
            if (found := runs[str(settings.run)]) and phase_of(found).is_final:
                status = GraphRunStatus.model_validate(found["status"])
                sources[node] = kept_file(node, settings, status)
                assert status.ledger and status.ledger.snapshot and graph.volume
                claim = specs_in(status.ledger.snapshot)[found["spec"]["graph"]]["volume"]["claimName"]
                if claim != graph.volume.claim_name:
                    raise NodeError(f"node '{node}': run '{settings.run}' has kept it on another volume, '{claim}'")
        for name, found in runs.items():
            if not (found and phase_of(found).is_final):
                raise UnfinishedError(name, is_there=bool(found))
        return sources
