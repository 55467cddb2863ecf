"""A Graph with the composites that it uses, frozen for a run, and compiled for a cluster."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem, validate
from graphfarm.compiler import compile_graph
from graphfarm.compiler.plan import Plan

Object = dict[str, Any]

_LARGEST = 600_000  # bytes, which leaves the rest of a run's status room in its object
_STATUS_ROOM = 1_150_000  # of the object's 1.5 MiB; messages, logs and edges have caps of their own


class Library(Mapping[str, GraphSpec]):
    """Validates a Graph when it is first used, and remembers which were."""

    def __init__(self, specs: Mapping[str, Object]) -> None:
        self._specs = specs
        self._graphs: dict[str, GraphSpec] = {}
        self.asked: set[str] = set()

    def __getitem__(self, name: str) -> GraphSpec:
        self.asked.add(name)
        if name not in self._graphs:
            try:
                self._graphs[name] = validate(GraphSpec, self._specs[name])
            except ManifestError as error:
                if len(self.asked) == 1:
                    raise
                raise ManifestError(Problem((), f"Graph '{name}' is not valid: {error}")) from None
        return self._graphs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)

    def compile(self, name: str, parameters: Mapping[str, str] | None) -> Plan:
        plan = compile_graph(self[name], parameters, self)
        if not (self[name].volume or self[name].inputs):
            _require_no_volume(plan)
        return plan

    def snapshot(self, plan: Plan) -> str:
        used = json.dumps({name: self._specs[name] for name in self._graphs}, sort_keys=True)
        if len(snapshot := b64encode(zlib.compress(used.encode())).decode()) > _LARGEST:
            raise ManifestError(Problem((), f"with its composites it compresses to more than {_LARGEST:,} bytes"))
        if len(snapshot) + _status_bytes(plan) > _STATUS_ROOM:
            raise ManifestError(
                Problem((), "its runs' status would be too large to store; use fewer nodes, or shorter names")
            )
        return snapshot


def specs_in(snapshot: str) -> dict[str, Object]:
    specs: dict[str, Object] = json.loads(zlib.decompress(b64decode(snapshot)))
    return specs


@lru_cache(maxsize=32)
def thaw(snapshot: str, name: str, parameters: frozenset[tuple[str, str]]) -> tuple[GraphSpec, Plan]:
    library = Library(specs_in(snapshot))
    return library[name], library.compile(name, dict(parameters))


def _status_bytes(plan: Plan) -> int:
    """About the most that the entries for its nodes, regions, stages and outputs take."""
    return (
        sum(150 + len(step.name) for step in plan.steps)
        + sum(120 + len(region.name) for region in plan.regions)
        + sum(25 + len(stage.name) for stage in plan.stages)
        + sum(130 + len(stage.output) + (len(stage.root.type.target) or 250) for stage in plan.stages if stage.output)
    )


def _require_no_volume(plan: Plan) -> None:
    place, remedy = ("spec", "volume"), "so the Graph needs volume: {claimName: ...}"
    for step in (step for stage in plan.stages for step in stage.steps):
        if use := step.type.volume_use:
            raise ManifestError(Problem(place, f"{use}, {remedy}", step.node))
    for edge in plan.edges:
        if edge.transport == "Volume":
            raise ManifestError(Problem(place, f"it gets records through the volume, {remedy}", edge.step))
