"""Runs and drones as the scheduler knows them, and its agenda."""

import heapq
from collections import OrderedDict
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count
from math import inf

from graphfarm.api.status import Phase
from graphfarm.scheduler.actions import Action, Spool
from graphfarm.scheduler.facts import Job, Pool, Task
from graphfarm.scheduler.progress import Progress

_SECONDS_PER_PRIORITY = 60


class Life(Enum):
    STARTING = auto()
    READY = auto()
    AWAY = auto()  # its connection broke, and it may come back
    STOPPING = auto()


@dataclass(eq=False, repr=False)
class Drone:
    name: str
    namespace: str
    farm: str
    server: str
    kind: str
    pool: Pool
    since: float  # when its life or its task last changed
    run: "Run | None" = None
    life: Life = Life.STARTING
    has_started: bool = False
    task: Task | None = None
    task_deadline: float = inf
    is_aborting: bool = False
    is_draining: bool = False  # it takes no further task
    spools: OrderedDict[Spool, None] = field(default_factory=OrderedDict)  # on its own disk, with readers to come
    garbage: list[Spool] = field(default_factory=list)  # on its own disk, and yet to be discarded
    revision: int = 0  # of its run, with its last result in it
    problem: str | None = None  # why it does not start
    wakes_at: float = inf

    @property
    def is_idle(self) -> bool:
        return self.life is Life.READY and self.task is None


@dataclass(eq=False, repr=False)
class Run:
    job: Job
    progress: Progress
    arrival: int  # orders runs of equal rank
    drones: dict[str, Drone] = field(default_factory=dict)  # without those that are stopping
    is_admitted: bool = False
    waiting: str = ""  # what for
    started_at: float | None = None
    finished_at: float | None = None
    stored: int = 0  # the last revision that a new operator would find
    littered: dict[str, tuple[str, ...]] = field(default_factory=dict)  # kinds with scratch to sweep, and dead runs
    failed_starts: int = 0
    staffed_at: float = inf  # when its first drone was ready
    wakes_at: float = inf

    @property
    def phase(self) -> Phase:
        if self.finished_at is not None:
            return self.progress.ending or Phase.SUCCEEDED
        return Phase.QUEUED if self.started_at is None else Phase.RUNNING

    @property
    def is_over(self) -> bool:
        """Whether a new operator would also find it finished."""
        return self.finished_at is not None and self.stored >= self.progress.revision

    @property
    def rank(self) -> float:
        """Lower goes first. All runs age alike, so the order of any two never changes."""
        return self.job.created_at - self.job.priority * _SECONDS_PER_PRIORITY

    @property
    def needed_kinds(self) -> list[str]:
        return list({**self.progress.unsettled, **self.littered})

    @property
    def needed_pools(self) -> list[Pool]:
        return [self.job.pools[kind] for kind in self.needed_kinds]

    def crew(self, kind: str | None = None) -> list[Drone]:
        """Its drones that can be given tasks, now or once they have started."""
        return [drone for drone in self.drones.values() if not drone.is_draining and kind in (None, drone.kind)]


class Agenda:
    """What must be looked at, now or later, and the actions decided so far."""

    def __init__(self) -> None:
        self.now = 0.0
        self.actions: list[Action] = []
        self.pending: dict[Run | Drone, None] = {}
        self._timers: list[tuple[float, int, Run | Drone]] = []
        self._ties = count()

    @property
    def next_wake(self) -> float:
        return self._timers[0][0] if self._timers else inf

    def do(self, action: Action) -> None:
        self.actions.append(action)

    def review(self, *subjects: Run | Drone | None) -> None:
        for subject in filter(None, subjects):
            self.pending[subject] = None

    def has_come(self, at: float, subject: Run | Drone) -> bool:
        """If not, the subject is reviewed when it has."""
        if self.now < at < subject.wakes_at:
            subject.wakes_at = at
            heapq.heappush(self._timers, (at, next(self._ties), subject))
        return at <= self.now

    def advance_to(self, now: float) -> None:
        self.now = now
        while self.next_wake <= now:
            at, _, subject = heapq.heappop(self._timers)
            if at == subject.wakes_at:
                subject.wakes_at = inf
                self.review(subject)
