"""What the runtime needs of the place where it runs: a cluster, or this machine."""

from collections.abc import Callable
from typing import Protocol

from graphfarm.api.status import GraphRunStatus
from graphfarm.scheduler.actions import Launch
from graphfarm.scheduler.events import Event
from graphfarm.scheduler.facts import Job
from graphfarm_proto.control_pb2 import Result, Welcome

Post = Callable[[Event], None]


class Launcher(Protocol):
    """Its plain methods return at once. It posts what becomes of each drone, and in the end always DroneGone."""

    def launch(self, order: Launch) -> None: ...

    def assign(self, drone: str, job: Job | None) -> None:
        """The drone now works for this run, or for none."""

    def stop(self, drone: str) -> None: ...

    def furnish(self, job: Job, kind: str) -> Welcome:
        """The parts of a Welcome that depend on the place."""

    async def verify(self, drone: str, token: str) -> bool:
        """Whether the caller is the drone that it claims to be."""


class RunStore(Protocol):
    async def save(self, job: Job, status: GraphRunStatus) -> None:
        """Returns once a new operator would find this status, or would not find the run at all."""

    def note(self, job: Job, result: Result) -> None:
        """A task has ended."""

    def exists(self, uid: str) -> bool:
        """Whether a run, finished or not, is still there."""

    def forget(self, uid: str) -> None: ...
