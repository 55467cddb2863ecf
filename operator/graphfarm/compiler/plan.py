"""A compiled graph. Steps, stages and regions each come after those that they depend on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal

from graphfarm.api.drone import Drone
from graphfarm.api.graph import Transport
from graphfarm_nodes.base import Guest, NodeType
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.rounds.records import Keep, Pointer
from graphfarm_nodes.splitting import Keys, Split, node_of

Way = Literal["ALL", "NONE", "DEAL", "CUT", "HASH", "COLUMN"]
"""Which of a producer's rows take an edge. control.proto explains each."""


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Route:
    """How the rows of an input reach the partitions of its step."""

    way: Way = "DEAL"  # any share will do; `links` finds the cheapest
    keys: tuple[str, ...] = ()
    are_expressions: bool = False
    in_order: bool = True


@dataclass(frozen=True)
class Source:
    """A port, as one input of a step."""

    node: str
    port: str
    label: str  # as written under `from`
    route: Route = Route()


@dataclass(frozen=True)
class Overrides:
    """What a node sets for itself, or inherits from the `use` nodes around it."""

    transport: Transport | None = None
    drone: Drone | None = None
    retries: int | None = None
    timeout: str | None = None


@dataclass(frozen=True)
class Step:
    """A node, with its parameters filled in, or one round of a node that has partitions."""

    name: str
    type: NodeType
    inputs: tuple[Source, ...]
    after: frozenset[str]
    overrides: Overrides
    parameters: Mapping[str, str]
    partitions: int = 1
    partition_by: tuple[str, ...] = ()

    @property
    def node(self) -> str:
        return node_of(self.name)

    @property
    def split(self) -> Split:
        """Raises NodeError if it cannot be split."""
        return Keys([self.partition_by] * len(self.inputs)) if self.partition_by else self.type.split()

    @property
    def has_loose_types(self) -> bool:
        """Whether its partitions may differ in their columns, so that each reader must hear from all."""
        return self.partitions > 1 and self.type.is_custom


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
    way: Way = "ALL"
    binds: bool = False  # its ends succeed or rerun together, as those of a Stream do

    @property
    def source(self) -> Source:
        return next(step for step in self.consumer.steps if step.name == self.step).inputs[self.position]

    @property
    def channel(self) -> tuple[str | int, ...]:
        """Edges with the same channel share one spool."""
        if self.transport == "Volume" and self.way == "ALL":
            return self.producer.name, self.port
        return self.producer.name, self.port, self.step, self.position, self.consumer.partition


@dataclass(eq=False, repr=False)
class Stage:
    """Steps that run together in one process: a tree, with its root last. Each partition is a stage of its own."""

    index: int
    steps: list[Step]
    demands: Mapping[str, Demand]  # what is used of each step's result
    kind: Kind
    retries: int
    timeout: float | None
    partition: int = 0
    inputs: list[Edge] = field(default_factory=list)
    outputs: list[Edge] = field(default_factory=list)
    after: list["Stage"] = field(default_factory=list)
    region: "Region" = field(init=False)

    @property
    def root(self) -> Step:
        return self.steps[-1]

    @cached_property
    def name(self) -> str:
        return self.root.name if self.root.partitions == 1 else f"{self.root.name}#{self.partition}"

    @property
    def is_sink(self) -> bool:
        return self.root.type.is_sink

    @property
    def is_pointer(self) -> bool:
        return isinstance(self.root.type, Pointer)

    @property
    def keeps(self) -> bool:
        return isinstance(self.root.type, Keep)

    @property
    def output(self) -> str | None:
        """The name of what it publishes or keeps."""
        if isinstance(self.root.type, Keep):
            return self.root.type.output
        return self.name if self.is_sink and not self.is_pointer else None

    @property
    def predecessors(self) -> list["Stage"]:
        return [edge.producer for edge in self.inputs] + self.after

    @property
    def blamable(self) -> list[str]:
        """The nodes that its task can fail for: its own, those it hashes keys for, and those whose types it unifies."""
        readers = (node_of(edge.step) for edge in self.outputs if edge.way == "HASH")
        loose = (edge.producer.root.node for edge in self.inputs if edge.producer.root.has_loose_types)
        return [*(step.node for step in self.steps), *readers, *loose]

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
        late: set[Stage] = set()
        for stage in self.stages:
            if stage.root.type.announces or stage.is_pointer or not late.isdisjoint(stage.predecessors):
                late.add(stage)
        return sorted((stage for stage in self.stages if stage.is_sink), key=late.__contains__)

    def __repr__(self) -> str:
        return f"<region {self.name}>"


@dataclass(frozen=True, eq=False)
class Plan:
    stages: list[Stage]
    regions: list[Region]
    steps: list[Step]  # one for each node as the user wrote it, in the order of their stages

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {stage.kind.name: stage.kind for stage in self.stages}

    @cached_property
    def by_name(self) -> dict[str, Stage]:
        return {stage.name: stage for stage in self.stages}

    @cached_property
    def stages_of(self) -> dict[str, list[Stage]]:
        """Those that run some part of each node."""
        found: dict[str, list[Stage]] = {step.name: [] for step in self.steps}
        for stage in self.stages:
            for node in () if stage.is_pointer else {step.node for step in stage.steps}:
                found[node].append(stage)
        return found

    @cached_property
    def counting_keeps(self) -> dict[str, list[Stage]]:
        """For a node that keeps them all: the stages that keep the ports that others read, or else its first."""
        keeps = {
            (node_of(source.node), source.port): stage
            for stage in self.stages
            if stage.keeps
            for source in stage.root.inputs
        }
        read = {(source.node, source.port) for step in self.steps for source in step.inputs}
        found = {}
        for step in self.steps if keeps else ():
            ports = [port for port in step.type.ports if (step.name, port) in read] or step.type.ports[:1]
            if not step.type.is_sink and all((step.name, port) in keeps for port in ports):
                found[step.name] = [keeps[step.name, port] for port in ports]
        return found

    @cached_property
    def behind_pointers(self) -> set[str]:
        """The nodes with rows from one that has a pointer. After a run that fails, the next gives them those again."""
        behind: set[str] = set()
        for step in self.steps:
            if step.type.has_pointer or any(source.node in behind for source in step.inputs):
                behind.add(step.name)
        return behind

    @property
    def edges(self) -> list[Edge]:
        return [edge for stage in self.stages for edge in stage.outputs]
