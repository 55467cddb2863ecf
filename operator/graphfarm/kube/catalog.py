"""Finds and checks what a Graph refers to. What it says is true of the API server, however the watches lag."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem
from graphfarm.compiler.expansion import MissingGraphError
from graphfarm.compiler.snapshots import Library
from graphfarm.kube.api import Object
from graphfarm.kube.mirror import Mirror
from graphfarm_nodes.errors import did_you_mean


@dataclass(frozen=True)
class Verdict:
    used: Mapping[str, Object | None]  # the specs that it rests on, and the Graphs that were not there
    spec: GraphSpec | None
    snapshot: str | None
    error: ManifestError | None

    @property
    def lacks_composite(self) -> bool:
        return isinstance(self.error, MissingGraphError)


class Catalog:
    def __init__(self, graphs: Mirror, farms: Mirror) -> None:
        self._graphs, self._farms = graphs, farms
        self._specs: defaultdict[str, dict[str, Object]] = defaultdict(dict)  # by namespace and name
        graphs.listeners.append(self._observe)

    async def examine(self, namespace: str, name: str, parameters: Mapping[str, str] | None) -> Verdict:
        """The caller has refreshed the Graph itself."""
        while True:
            verdict = await asyncio.to_thread(_examine, dict(self._specs[namespace]), name, parameters)
            for composite in verdict.used.keys() - {name}:
                if composite.replace("-", "").replace(".", "").isalnum() and composite.isascii():
                    await self._graphs.refresh((namespace, composite))
            if self.stands(namespace, verdict):
                return verdict

    def stands(self, namespace: str, verdict: Verdict) -> bool:
        return all(self._specs[namespace].get(name) == spec for name, spec in verdict.used.items())

    async def farm_problem(self, farm: str) -> Problem | None:
        if (None, farm) in self._farms.objects or await self._farms.refresh((None, farm)):
            return None
        known = [name for _, name in self._farms.objects]
        return Problem(("spec", "farm"), f"unknown Farm '{farm}'{did_you_mean(farm, known)}")

    def _observe(self, graph: Object, is_gone: bool) -> None:
        specs, name = self._specs[graph["metadata"]["namespace"]], graph["metadata"]["name"]
        if is_gone:
            del specs[name]
        else:
            specs[name] = graph["spec"]


def _examine(specs: Mapping[str, Object], name: str, parameters: Mapping[str, str] | None) -> Verdict:
    library, snapshot, error = Library(specs), None, None
    try:
        if name not in library:
            raise MissingGraphError(Problem(("spec", "graph"), f"unknown Graph '{name}'{did_you_mean(name, specs)}"))
        snapshot = library.snapshot(library.compile(name, parameters))
    except ManifestError as problem:
        error = problem
    return Verdict(
        {asked: specs.get(asked) for asked in library.asked}, None if error else library[name], snapshot, error
    )
