"""What a retry takes from the run that it repeats."""

import asyncio

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem
from graphfarm.api.status import Ledger
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.snapshots import thaw
from graphfarm.kube.api import RUNS, Api, Object
from graphfarm.kube.runs import phase_of
from graphfarm.runtime.reuse import finished_before


class Retries:
    """It asks the API server, since the mirror keeps only a summary of finished runs."""

    def __init__(self, api: Api) -> None:
        self._api = api

    async def snapshot_for(self, run: Object) -> str | None:
        """None if it takes the Graph as it is now."""
        if run["spec"].get("retry", {}).get("latest"):
            return None
        return _ledger(await self._earlier(run)).snapshot

    async def finished_before(self, run: Object, graph: GraphSpec, plan: Plan) -> dict[str, int]:
        if "retry" not in run["spec"]:
            return {}
        if not (earlier := await self._earlier(run)):
            message = f"there is no finished run '{run['spec']['retry']['of']}' of Graph '{run['spec']['graph']}'"
            raise ManifestError(Problem(("spec", "retry", "of"), message))
        if not (snapshot := _ledger(earlier).snapshot):
            return {}
        parameters = frozenset(earlier["spec"].get("parameters", {}).items())
        earlier_graph, earlier_plan = await asyncio.to_thread(thaw, snapshot, earlier["spec"]["graph"], parameters)
        return finished_before(plan, earlier_plan, _ledger(earlier)) if earlier_graph.volume == graph.volume else {}

    async def _earlier(self, run: Object) -> Object | None:
        retry = run["spec"].get("retry")
        earlier = await self._api.get(RUNS.path(run["metadata"]["namespace"], retry["of"])) if retry else None
        is_fit = earlier and earlier["spec"]["graph"] == run["spec"]["graph"] and phase_of(earlier).is_final
        return earlier if is_fit else None


def _ledger(run: Object | None) -> Ledger:
    return Ledger.model_validate(run["status"].get("ledger", {}) if run else {})
