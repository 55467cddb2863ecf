"""The one scheduler for all runs."""

from collections.abc import Callable, Iterable
from itertools import count
from math import inf

from graphfarm.api.status import Phase
from graphfarm.scheduler import adoption, events
from graphfarm.scheduler.actions import Action, Forget, Store
from graphfarm.scheduler.admission import Admission
from graphfarm.scheduler.capacity import Capacity
from graphfarm.scheduler.dispatch import Dispatcher
from graphfarm.scheduler.facts import Job
from graphfarm.scheduler.fleet import Fleet
from graphfarm.scheduler.health import Health
from graphfarm.scheduler.progress import Progress
from graphfarm.scheduler.queue import Turnstile
from graphfarm.scheduler.reuse import Reuse, Verification
from graphfarm.scheduler.staffing import Staffing
from graphfarm.scheduler.state import Agenda, Drone, Run

_TAKEOVER = 8.0  # how long a new scheduler waits for the drones that it found
_SWEEP_WITHIN = 60.0  # after that, a finished run leaves its scratch to the next run on its volume


class Scheduler:
    """The first call of `handle` must bring all unfinished runs and live drones, so that the books start out right."""

    def __init__(
        self,
        new_name: Callable[[Job], str],
        start_deadline: float = 300,
        keeps: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """`keeps` tells whether a folder that a sweep has seen holds the kept outputs of a run that exists."""
        self.runs: dict[str, Run] = {}
        self.capacity = Capacity()
        self._agenda = Agenda()
        self.fleet = Fleet(self._agenda, self.capacity, new_name)
        self.admission = Admission(self._agenda, self.capacity, self.fleet)
        self._dispatcher = Dispatcher(self._agenda, lambda name: name in self.runs or keeps(name))
        self._staffing = Staffing(self._agenda, self.capacity, self.fleet, self.admission, self._dispatcher)
        self._health = Health(self._agenda, self.fleet, self._dispatcher, start_deadline)
        self._turnstile = Turnstile(self._agenda)
        self._takeover: adoption.Takeover | None = adoption.Takeover(self.fleet, self._dispatcher, self.runs)
        self._takeover_ends = inf
        self._arrivals: list[Run] = []
        self._serials = count()
        self._quotas_changed = False

    @property
    def next_wake(self) -> float:
        """When to call `handle` even without an event."""
        return self._takeover_ends if self._takeover else self._agenda.next_wake

    def handle(self, happened: Iterable[events.Event], now: float) -> list[Action]:
        self._agenda.advance_to(now)
        for event in happened:
            if not (self._takeover and self._takeover.intercepts(event)):
                self._apply(event)
        if self._takeover:
            self._takeover_ends = min(self._takeover_ends, now + _TAKEOVER)
            if self._takeover.is_complete or now >= self._takeover_ends:
                self._takeover.finish(now)
                self._takeover = None
        if not self._takeover:
            self._decide()
        actions, self._agenda.actions = self._agenda.actions, []
        return actions

    def _apply(self, event: events.Event) -> None:
        match event:
            case events.ServerChanged(name, server):
                self.capacity.set_server(name, server)
                self._quotas_changed = True
            case events.FarmChanged(name, spec):
                self.capacity.set_farm(name, spec)
                self._quotas_changed = True
            case events.RunSubmitted(job):
                self._submit(job)
            case events.RunCancelled(uid, reason):
                if run := self.runs.get(uid):
                    run.progress.end(Phase.CANCELLED, reason)
                    self._agenda.review(run)
            case events.RunStored(uid, revision):
                if (run := self.runs.get(uid)) and revision > run.stored:
                    run.stored = revision
                    self._agenda.review(run)
            case events.DroneFound(name, namespace, farm, server, kind, pool):
                self.fleet.add(drone := Drone(name, namespace, farm, server, kind, pool, self._agenda.now))
                if not (self._takeover and event.may_connect):
                    self.fleet.stop(drone)
            case events.TaskAdvanced(name, rows, traffic):
                if (busy := self.fleet.drones.get(name)) and busy.run and busy.task:
                    busy.run.progress.advance(busy.task, rows, traffic)
                    self._agenda.review(busy.run)
            case events.TaskEnded(name, result):
                if (busy := self.fleet.drones.get(name)) and busy.run and busy.task == result.task:
                    self._dispatcher.end(busy.run, busy, result)
            case _ if known := self.fleet.drones.get(event.name):
                self._health.observe(known, event)
                self._agenda.review(*self._staffing.short)
                if isinstance(event, events.DroneGone) and known.has_started and self.fleet.refusals.relent(known):
                    self._agenda.review(*self.admission.parked)

    def _submit(self, job: Job) -> None:
        reuse = (Verification if job.verifies else Reuse)(job.plan, job.finished_before)
        run = self.runs[job.uid] = Run(job, Progress(job.plan, job.stops_on_failure, reuse), next(self._serials))
        if job.stored:
            adoption.restore_summary(run, job.stored)
        if run.finished_at is None:
            self._arrivals.append(run)
        self._agenda.review(run)

    def _decide(self) -> None:
        self._turnstile.join(self._arrivals)
        self._arrivals.clear()
        if self._quotas_changed:
            self._quotas_changed = False
            self._health.check_servers(self.capacity.servers)
            self._staffing.drain_excess()
            self._agenda.review(*self.admission.parked, *self._staffing.short, *self.fleet.warm)
        while True:
            while self._agenda.pending:
                subjects, self._agenda.pending = self._agenda.pending, {}
                for subject in subjects:
                    if isinstance(subject, Drone):
                        self.fleet.review_warm(subject)
                    elif subject.job.uid in self.runs:
                        self._review(subject)
            self.admission.admit()
            if not self._agenda.pending:
                self._staffing.share_out()
            if not self._agenda.pending:
                return

    def _review(self, run: Run) -> None:
        progress, agenda = run.progress, self._agenda
        self._health.review(run)
        self._dispatcher.review(run)
        if run.finished_at is None and not progress.unsettled and not any(d.task for d in run.drones.values()):
            run.finished_at = agenda.now
            progress.revision += 1
        if run.is_over:
            self._turnstile.leave(run)
        if run.finished_at is not None and agenda.has_come(run.finished_at + _SWEEP_WITHIN, run):
            run.littered.clear()
        self._staffing.review(run)
        if not run.needed_kinds:
            self.admission.withdraw(run)
        elif self._turnstile.holds_back(run):
            run.waiting = f"Waiting for earlier runs of Graph '{run.job.graph}' (maxConcurrentRuns)"
        elif run.is_admitted:
            run.waiting = self._health.hindrance(run)
        else:
            self.admission.enqueue(run)
        if not run.is_over:
            newest = next(reversed(progress.decided), None)
            is_awaited = newest is not None and progress.regions[newest].decided_in > run.stored
            agenda.do(Store(run.job.uid, is_urgent=is_awaited or run.finished_at is not None))
        elif not run.drones and not run.littered:
            del self.runs[run.job.uid]
            agenda.do(Forget(run.job.uid))
