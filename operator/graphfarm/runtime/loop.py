"""Events wait in one list. Each turn hands them all to the scheduler, and carries out what it answers."""

import asyncio
import secrets
import time
from collections.abc import Callable

from graphfarm.runtime import wire
from graphfarm.runtime.control import Control
from graphfarm.runtime.interfaces import Launcher, RunStore
from graphfarm.runtime.recorder import Recorder
from graphfarm.runtime.trust import Trust
from graphfarm.scheduler import actions
from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.events import DroneGone, Event
from graphfarm.scheduler.facts import Job
from graphfarm_proto import KEPT_BY
from graphfarm_proto import control_pb2 as pb

_LONGEST_SLEEP = 3600.0


class Inbox:
    def __init__(self) -> None:
        self._events: list[Event] = []
        self._has_mail = asyncio.Event()

    def post(self, event: Event) -> None:
        self._events.append(event)
        self._has_mail.set()

    async def collect(self, patience: float) -> list[Event]:
        timer = asyncio.get_running_loop().call_later(patience, self._has_mail.set)
        await asyncio.sleep(0)  # even under a flood of events, the other tasks get their turn
        await self._has_mail.wait()
        timer.cancel()
        self._has_mail.clear()
        events, self._events = self._events, []
        return events


class Runtime:
    def __init__(
        self,
        inbox: Inbox,
        trust: Trust,
        launcher: Launcher,
        store: RunStore,
        *,
        start_deadline: float,
        status_delay: float,
        on_turn: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        self._inbox, self._trust, self._launcher, self._store, self._on_turn = inbox, trust, launcher, store, on_turn
        self.scheduler = Scheduler(_drone_name, start_deadline, self._keeps)
        self.control = Control(trust, launcher, inbox.post, self._note)
        self._recorder = Recorder(self.scheduler.runs, store, inbox.post, status_delay)
        self._epoch = time.time() - time.monotonic()  # tells the time of day, but never jumps

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._recorder.run())
            patience = 0.0
            while True:
                events = await self._inbox.collect(patience)
                start = time.monotonic()
                for action in self.scheduler.handle(events, self._epoch + start):
                    self._carry_out(action)
                for event in events:
                    if isinstance(event, DroneGone):
                        self.control.addresses.pop(event.name, None)
                self._on_turn(time.monotonic() - start)
                patience = min(self.scheduler.next_wake - self._epoch - time.monotonic(), _LONGEST_SLEEP)

    def _carry_out(self, action: actions.Action) -> None:
        send = self.control.send
        match action:
            case actions.Launch():
                self._launcher.launch(action)
            case actions.Welcome(drone, job, kind):
                welcome = self._launcher.furnish(job, kind)
                welcome.run, welcome.ticket = job.uid, self._trust.ticket(drone, job.uid)
                welcome.storage.MergeFrom(wire.storage(job))
                welcome.credentials.CopyFrom(self._trust.run_credentials(job.uid))
                send(drone, pb.Order(welcome=welcome))
                self._launcher.assign(drone, job)
            case actions.Rest(drone):
                send(drone, pb.Order(rest=pb.Rest()))
                self._launcher.assign(drone, None)
            case actions.Stop(drone):
                send(drone, pb.Order(stop=pb.Stop()))
                self._launcher.stop(drone)
            case actions.Start(drone):
                send(drone, pb.Order(task=wire.task(action, self.control.addresses)))
            case actions.Abort(drone, task):
                send(drone, pb.Order(abort=wire.task_id(task)))
            case actions.Discard(drone, spools):
                send(drone, pb.Order(discard=pb.Discard(spools=map(wire.spool, spools))))
            case actions.Store(uid, is_urgent):
                self._recorder.request(uid, is_urgent=is_urgent)
            case actions.Forget(uid):
                self._store.forget(uid)

    def _keeps(self, name: str) -> bool:
        uid = name.removeprefix(KEPT_BY)
        return uid != name and (uid in self.scheduler.runs or self._store.exists(uid))

    def _note(self, name: str, result: pb.Result) -> None:
        drone = self.scheduler.fleet.drones.get(name)
        if drone and drone.run and drone.task == wire.task_of(result.id):
            self._store.note(drone.run.job, result)


def _drone_name(job: Job) -> str:
    """Fits a host name, and is unique over all namespaces."""
    return f"{job.name[:50].replace('.', '-').rstrip('-')}-{secrets.token_hex(5)}"
