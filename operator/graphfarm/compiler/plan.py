"""A compiled graph. Steps, stages and regions each come after those that they depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from graphfarm.api.drone import Drone
from graphfarm.api.graph import Transport
from graphfarm_nodes.base import Guest, NodeType
from graphfarm_nodes.demand import Demand


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Source:
    """A port, as one input of a step."""

    node: str
    port: str
    label: str  # as written under `from`


@dataclass(frozen=True)
class Overrides:
    """What a node sets for itself, or inherits from the `use` nodes around it."""

    transport: Transport | None = None
    drone: Drone | None = None
    retries: int | None = None
    timeout: str | None = None


@dataclass(frozen=True)
class Step:
    """A node, with its parameters filled in."""

    name: str
    type: NodeType
    inputs: tuple[Source, ...]
    after: frozenset[str]
    overrides: Overrides
    parameters: Mapping[str, str]


@dataclass(frozen=True)
class Kind:
    """Drones of one kind can take each other's tasks."""

    drone: Drone
    guest: Guest | None

    @cached_property
    def name(self) -> str:
        return digest(self.drone.model_dump_json(exclude_defaults=True), self.guest)


@dataclass(eq=False)
class Edge:
    """Leads from a port of one stage's last step to an input of a step in another stage."""

    producer: "Stage"
    port: str
    consumer: "Stage"
    step: str
    position: int
    transport: Transport


@dataclass(eq=False, repr=False)
class Stage:
    """Steps that run together in one process: a tree, with its root last."""

    index: int
    steps: list[Step]
    demands: Mapping[str, Demand]  # what is used of each step's result
    kind: Kind
    retries: int
    timeout: float | None
    inputs: list[Edge] = field(default_factory=list)
    outputs: list[Edge] = field(default_factory=list)
    after: list["Stage"] = field(default_factory=list)
    region: "Region" = field(init=False)

    @property
    def root(self) -> Step:
        return self.steps[-1]

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def is_sink(self) -> bool:
        return self.root.type.is_sink

    @property
    def predecessors(self) -> list["Stage"]:
        return [edge.producer for edge in self.inputs] + self.after

    def awaits_commit_of(self, sink: "Stage") -> bool:
        """Whether it can only start once `sink` is published. A sink that is after another only commits after it."""
        waiting = self.steps[:-1] if self.is_sink else self.steps
        return sink.is_sink and any(sink.name in step.after for step in waiting)

    def __repr__(self) -> str:
        return f"<stage {self.name}>"


@dataclass(eq=False, repr=False)
class Region:
    """Stages that succeed or rerun together."""

    stages: list[Stage]
    needs: list["Region"] = field(default_factory=list)
    needed_by: list["Region"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.stages[0].name

    @cached_property
    def sinks(self) -> list[Stage]:
        """In the order of their commits."""
        return [stage for stage in self.stages if stage.is_sink]

    def __repr__(self) -> str:
        return f"<region {self.name}>"


@dataclass(frozen=True, eq=False)
class Plan:
    stages: list[Stage]
    regions: list[Region]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {stage.kind.name: stage.kind for stage in self.stages}

    @cached_property
    def by_name(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @property
    def steps(self) -> list[Step]:
        return [step for stage in self.stages for step in stage.steps]

    @property
    def edges(self) -> list[Edge]:
        return [edge for stage in self.stages for edge in stage.outputs]

    @cached_property
    def leaves_scratch(self) -> bool:
        """Whether it puts temporary files on the volume."""
        return any(stage.is_sink for stage in self.stages) or any(edge.transport == "Volume" for edge in self.edges)
