"""A farm of one server: this machine."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from graphfarm.api.farm import FarmSpec
from graphfarm.api.graph import GraphSpec
from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.compiler.plan import Plan
from graphfarm.local import kept
from graphfarm.local.launcher import ProcessLauncher, sweep_after_killed_runs
from graphfarm.local.processes import Processes
from graphfarm.runtime.loop import Inbox, Runtime
from graphfarm.runtime.trust import Trust
from graphfarm.scheduler.events import FarmChanged, RunCancelled, RunSubmitted, ServerChanged
from graphfarm.scheduler.facts import Job, Pool, Server
from graphfarm_nodes.errors import NodeError
from graphfarm_proto.control_pb2 import Result

LOCAL = "local"
_START_DEADLINE = 60.0
_STATUS_DELAY = 0.1


@dataclass
class _Watch:
    name: str
    on_status: Callable[[GraphRunStatus], None]
    status: GraphRunStatus = field(default_factory=GraphRunStatus)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)


class LocalFarm:
    """It is its runs' RunStore, too."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._watches: dict[str, _Watch] = {}

    async def run(
        self,
        name: str,
        graph: GraphSpec,
        plan: Plan,
        data: Path,
        on_status: Callable[[GraphRunStatus], None] = lambda status: None,
        graph_name: str | None = None,
    ) -> GraphRunStatus:
        """The run has the name of its Graph, unless `graph_name` is given."""
        sweep_after_killed_runs(data)
        uid = str(uuid4())
        try:
            lineage = kept.begin(data, name, uid, plan)
        except NodeError as error:
            kept.end(data, name, plan, refused := GraphRunStatus(phase=Phase.FAILED, message=str(error)))
            return refused
        # Here there is no other server to choose, and no taint to tolerate.
        pools = {
            name: Pool(name, kind.drone.model_copy(update={"node_selector": {}})) for name, kind in plan.kinds.items()
        }
        job = Job(
            uid=uid,
            namespace=LOCAL,
            name=name,
            graph=graph_name or name,
            plan=plan,
            pools=pools,
            farm=LOCAL,
            created_at=time.time(),
            volume=str(data.resolve()),
            threads=graph.threads,
            stops_on_failure=graph.on_failure == "Stop",
            max_concurrent_runs=graph.max_concurrent_runs,
            lineage=lineage,
        )
        watch = self._watches[job.uid] = _Watch(name, on_status)
        self._inbox.post(RunSubmitted(job))
        await watch.is_over.wait()
        kept.end(data, name, plan, watch.status)
        return watch.status

    def cancel(self, name: str, reason: str) -> None:
        for uid, watch in self._watches.items():
            if watch.name == name:
                self._inbox.post(RunCancelled(uid, reason))

    def cancel_all(self, reason: str) -> None:
        for uid in self._watches:
            self._inbox.post(RunCancelled(uid, reason))

    async def save(self, job: Job, status: GraphRunStatus) -> None:
        if watch := self._watches.get(job.uid):
            watch.status = status
            watch.on_status(status)

    def note(self, job: Job, result: Result) -> None:
        """The status says all that a local run reports."""

    def exists(self, uid: str) -> bool:
        return uid in self._watches

    def forget(self, uid: str) -> None:
        self._watches.pop(uid).is_over.set()


@asynccontextmanager
async def open_farm(processes: Processes, threads: int, on_output: Callable[[str], None]) -> AsyncIterator[LocalFarm]:
    """Its drones stay warm from one run to the next."""
    inbox, trust = Inbox(), Trust(secrets.token_bytes())
    farm, launcher = LocalFarm(inbox), ProcessLauncher(processes, trust.authority, inbox.post, on_output)
    runtime = Runtime(inbox, trust, launcher, farm, start_deadline=_START_DEADLINE, status_delay=_STATUS_DELAY)
    spec = FarmSpec.model_validate({"servers": [{"name": LOCAL, "threads": threads}], "keepWarm": "1h"})
    inbox.post(ServerChanged(LOCAL, Server(LOCAL)))
    inbox.post(FarmChanged(LOCAL, spec))
    async with runtime.control.listening("127.0.0.1:0") as port, asyncio.TaskGroup() as tasks:
        launcher.operator = f"127.0.0.1:{port}"
        loop = tasks.create_task(runtime.run())
        yield farm
        loop.cancel()
        processes.end_all()
