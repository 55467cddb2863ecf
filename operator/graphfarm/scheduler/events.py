"""What can happen to the scheduler."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphfarm.api.farm import FarmSpec
from graphfarm.scheduler.facts import Job, Pool, Result, Server, Task, Traffic


@dataclass(frozen=True)
class ServerChanged:
    name: str
    server: Server | None


@dataclass(frozen=True)
class FarmChanged:
    name: str
    spec: FarmSpec | None


@dataclass(frozen=True)
class RunSubmitted:
    job: Job


@dataclass(frozen=True)
class RunCancelled:
    uid: str
    reason: str


@dataclass(frozen=True)
class RunStored:
    uid: str
    revision: int


@dataclass(frozen=True)
class DroneFound:
    """A live drone that this scheduler did not launch."""

    name: str
    namespace: str
    farm: str
    server: str
    kind: str
    pool: Pool
    run: str | None  # the run that it was launched for
    may_connect: bool  # it is running, and was there when this scheduler began


@dataclass(frozen=True)
class DroneConnected:
    name: str
    run: str | None = None  # the last that welcomed it
    running: Task | None = None
    results: Sequence[Result] = ()


@dataclass(frozen=True)
class DroneDisconnected:
    name: str


@dataclass(frozen=True)
class DroneStuck:
    """It cannot start until somebody mends something, such as its image's name."""

    name: str
    reason: str


@dataclass(frozen=True)
class DroneRefused:
    """There is no room for it now."""

    name: str
    reason: str
    by_server: bool  # rather than by its namespace's quota


@dataclass(frozen=True)
class DroneLeaving:
    """It will do no more work, but still holds its thread."""

    name: str
    reason: str


@dataclass(frozen=True)
class DroneGone:
    name: str
    reason: str
    is_tasks_fault: bool = False  # as when it ran out of memory


@dataclass(frozen=True)
class TaskAdvanced:
    drone: str
    rows: int
    traffic: Traffic


@dataclass(frozen=True)
class TaskEnded:
    drone: str
    result: Result


DroneEvent = DroneConnected | DroneDisconnected | DroneStuck | DroneRefused | DroneLeaving | DroneGone
Event = (
    ServerChanged
    | FarmChanged
    | RunSubmitted
    | RunCancelled
    | RunStored
    | DroneFound
    | DroneEvent
    | TaskAdvanced
    | TaskEnded
)
