"""What the scheduler asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphfarm.compiler.plan import Edge
from graphfarm.scheduler.facts import Job, Task


class Spool(NamedTuple):
    edge: Edge
    attempt: int  # of its producer's region


@dataclass(frozen=True)
class Launch:
    drone: str
    job: Job
    kind: str
    server: str


@dataclass(frozen=True)
class Welcome:
    """From now on the drone works for this run."""

    drone: str
    job: Job
    kind: str


@dataclass(frozen=True)
class Rest:
    """The drone forgets its run, and waits for another."""

    drone: str


@dataclass(frozen=True)
class Stop:
    """Answered by DroneGone."""

    drone: str


@dataclass(frozen=True)
class Start:
    """Answered by TaskEnded."""

    drone: str
    job: Job
    task: Task
    inputs: Mapping[Spool, str | None]  # with the drone that holds each, unless it is on the volume
    dead_runs: Sequence[str] = ()
    kind: str = ""  # the drone's


@dataclass(frozen=True)
class Abort:
    drone: str
    task: Task


@dataclass(frozen=True)
class Discard:
    drone: str
    spools: Sequence[Spool]


@dataclass(frozen=True)
class Store:
    """Answered by RunStored."""

    uid: str
    is_urgent: bool  # work waits for it


@dataclass(frozen=True)
class Forget:
    """The run has finished, is stored, and has no drones left."""

    uid: str


Action = Launch | Welcome | Rest | Stop | Start | Abort | Discard | Store | Forget
