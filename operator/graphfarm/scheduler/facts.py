"""What the scheduler is told about servers, runs and tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from graphfarm.api.drone import Drone
from graphfarm.api.status import GraphRunStatus, Lineage, OutputStatus
from graphfarm.compiler.plan import Plan


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


@dataclass(frozen=True)
class Server:
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    is_ready: bool = True
    is_cordoned: bool = False
    max_threads: int | None = None  # over all farms

    def has_labels(self, selector: Mapping[str, str]) -> bool:
        return selector.items() <= self.labels.items()

    def accepts(self, drone: Drone) -> bool:
        def tolerates(taint: Taint) -> bool:
            return taint.effect == "PreferNoSchedule" or any(
                (toleration.key or taint.key) == taint.key
                and (toleration.effect or taint.effect) == taint.effect
                and (toleration.operator == "Exists" or (toleration.value or "") == taint.value)
                for toleration in drone.tolerations
            )

        is_open = self.is_ready and not self.is_cordoned
        return is_open and self.has_labels(drone.node_selector) and all(map(tolerates, self.taints))


@dataclass(frozen=True)
class Pool:
    """Drones with the same namespace, farm and pod spec. When idle, they can pass from one run to another."""

    name: str
    drone: Drone = field(default_factory=Drone, compare=False)
    claims: frozenset[str] = frozenset()  # those that only one server can mount at a time
    home: str | None = None  # the server on which somebody else has mounted one of them


class Proof(NamedTuple):
    """What an earlier run says of a stage that it saw through."""

    seal: int
    output: OutputStatus | None = None


@dataclass(frozen=True)
class Job:
    """A run that has compiled."""

    uid: str
    namespace: str
    name: str
    graph: str
    plan: Plan
    pools: Mapping[str, Pool]  # by kind
    farm: str
    created_at: float
    volume: str | None = None
    threads: int | None = None
    priority: int = 0
    stops_on_failure: bool = True
    max_concurrent_runs: int = 1
    stored: GraphRunStatus | None = None  # what an earlier operator left
    finished_before: Mapping[str, Proof] = field(default_factory=dict)  # a retry's unchanged stages
    verifies: bool = False  # it only checks the outputs among those
    lineage: Lineage = field(default_factory=Lineage)


class Verb(Enum):
    RUN = 0
    COMMIT = 1
    SWEEP = 2
    CHECK = 3


class Task(NamedTuple):
    verb: Verb
    stage: str
    attempt: int


class Outcome(Enum):
    DONE = 0
    FAILED = 1  # the node's own fault
    LOST = 2  # an input broke off
    ABORTED = 3


class Flow(NamedTuple):
    rows: int
    bytes: int
    unread: int
    rows_per_second: float = 0


@dataclass(frozen=True)
class Traffic:
    """What a task has put into its spools, and the bytes that it has taken from others, by channel."""

    written: Mapping[str, Flow] = field(default_factory=dict)
    read: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    task: Task
    outcome: Outcome = Outcome.DONE
    node: str = ""
    message: str = ""
    log: str = ""
    rows: int = 0
    seconds: float = 0
    rejects: Mapping[str, int] = field(default_factory=dict)
    traffic: Traffic | None = None
    scratch_runs: tuple[str, ...] = ()  # whose scratch folders a sweep saw
    seal: int = 0  # of the files that it read
    receipt: str = ""  # for what it published or kept
