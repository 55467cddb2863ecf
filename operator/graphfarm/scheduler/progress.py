"""How far one run has come: the life of its regions and stages, apart from the drones that do the work.

Waiting -> Open -> Decided -> Done        Open -> Waiting, after a loss or a failure with retries left
              `-> Failed                  Waiting, Open -> Dropped, when the run cannot use it any more
"""

import heapq
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal

from graphfarm.api.status import Phase
from graphfarm.compiler.plan import Edge, Plan, Region, Stage
from graphfarm.scheduler.actions import Spool
from graphfarm.scheduler.facts import Proof, Result, Task, Traffic, Verb
from graphfarm.scheduler.reuse import Reuse

MOST_LOSSES = 10  # of one region; more would suggest that the region itself brings its drones down
_COMMIT_RETRIES = 2
_LONGEST_BACKOFF = 60.0

State = Literal["Waiting", "Open", "Decided", "Done", "Failed", "Dropped"]


@dataclass(eq=False)
class StageProgress:
    has_started: bool = False
    has_finished: bool = False
    is_published: bool = False
    blockers: int = 0
    drone: str | None = None
    attempts: int = 0
    server: str | None = None
    rows: int | None = None
    seconds: float | None = None
    rejects: Mapping[str, int] = field(default_factory=dict)
    seal: int = 0
    receipt: str = ""
    fault: tuple[str, str] | None = None  # the node that last failed, and why
    log: str = ""  # of the task that it was given up for
    traffic: Traffic | None = None


@dataclass(eq=False)
class RegionProgress:
    unmet_needs: int
    state: State = "Waiting"
    attempt: int = 0
    losses: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    unfinished: int = 0
    unpublished: deque[Stage] = field(default_factory=deque)
    decided_in: int = 0  # the revision that must be stored before it commits
    dropped_for: str | None = None  # the node whose failure it could not do without

    @property
    def is_reused(self) -> bool:
        return self.state == "Done" and not self.attempt


class Progress:
    def __init__(self, plan: Plan, stops_on_failure: bool, reuse: Reuse) -> None:
        self.plan, self._stops_on_failure = plan, stops_on_failure
        self.stages = {stage: StageProgress() for stage in plan.stages}
        self.regions = {region: RegionProgress(len(region.needs)) for region in plan.regions}
        self.revision = 0  # counts the changes that a new operator would need to know
        self.due: dict[Region, float] = {}  # when each may open
        self._openings: list[tuple[float, int, Region]] = []  # the same as a heap, with entries that no longer hold
        self.ready: defaultdict[str, OrderedDict[Stage, None]] = defaultdict(OrderedDict)  # by kind
        self.backlog_since: dict[str, float] = {}  # by kind
        self.decided: OrderedDict[Region, None] = OrderedDict()  # the earliest first
        self.unsettled = Counter(stage.kind.name for stage in plan.stages)  # stages that may yet run, by kind
        self.garbage: deque[tuple[int, Spool]] = deque()  # on the volume, with the revision that frees each
        self.spent: list[tuple[str, Spool]] = []  # no longer wanted, with the drone that holds each
        self._readers = Counter(edge.channel for edge in plan.edges if edge.transport == "Volume")
        self.ending: Phase | None = None
        self.cause = self.log = ""
        self._followers: defaultdict[Stage, list[Stage]] = defaultdict(list)  # who waits for each to finish
        for stage in plan.stages:
            for other in _awaited(stage):
                self._followers[other].append(stage)
        self.reuse = reuse
        self._begin_if_checked()

    @property
    def next_due(self) -> float:
        while self._openings and self.due.get(self._openings[0][2]) != self._openings[0][0]:
            heapq.heappop(self._openings)
        return self._openings[0][0] if self._openings else inf

    def is_current(self, task: Task) -> bool:
        if task.verb is Verb.SWEEP:
            return True
        stage = self.plan.by_name.get(task.stage)
        if task.verb is Verb.CHECK:
            return stage in self.reuse.unchecked
        state: State = "Open" if task.verb is Verb.RUN else "Decided"
        return bool(stage and self._is_at(stage.region, state, task.attempt) and not self.stages[stage].is_published)

    def is_wanted(self, spool: Spool) -> bool:
        reader = spool.edge.consumer
        return self._is_at(reader.region, "Open", spool.attempt) and not self.stages[reader].has_finished

    def spool(self, edge: Edge) -> Spool:
        return Spool(edge, self.regions[edge.producer.region].attempt)

    def check(self, stage: Stage, seal: int | None, problem: str = "") -> None:
        self.reuse.note(stage, seal, problem)
        if stage in self.reuse.problems and problem and not self.ending:
            self.ending, self.cause = Phase.FAILED, f"output '{stage.output}': {problem}"
        self._begin_if_checked()

    def spare(self, region: Region, proofs: Mapping[str, Proof]) -> None:
        """An earlier run has done it."""
        for stage in region.stages:
            progress = self.stages[stage]
            progress.has_finished, progress.is_published = True, stage.is_sink
            progress.seal, output = proofs.get(stage.name, Proof(progress.seal))
            if output:
                progress.rows, progress.receipt = output.rows, output.receipt
        self._complete_if_published(region)

    def open_due(self, now: float) -> None:
        while self.next_due <= now:
            region = self._openings[0][2]
            # Taken from the clock, so that it also differs from any that an earlier operator began but did not store.
            attempt = max(self.regions[region].attempt + 1, self.earliest_attempt(region), int(now * 1000))
            self.open(region, attempt, now)

    def earliest_attempt(self, region: Region) -> int:
        """One before this has read from an attempt that was since replaced."""
        return max((self.regions[needed].attempt for needed in region.needs), default=0)

    def open(self, region: Region, attempt: int, now: float) -> None:
        del self.due[region]
        progress = self.regions[region]
        progress.state, progress.attempt, progress.unfinished = "Open", attempt, len(region.stages)
        for stage in region.stages:
            self.stages[stage].blockers = 1 + len([*streams(stage.inputs), *_awaited(stage)])
            self._unblock(stage, now)

    def start(self, stage: Stage, now: float) -> None:
        del self.ready[stage.kind.name][stage]
        self.stages[stage].has_started = True
        self.revision += 1
        for edge in streams(stage.outputs):
            self._unblock(edge.consumer, now)

    def advance(self, task: Task, rows: int, traffic: Traffic) -> None:
        if task.verb is Verb.RUN and self.is_current(task):
            progress = self.stages[self.plan.by_name[task.stage]]
            progress.rows, progress.traffic = rows or None, traffic

    def finish(self, stage: Stage, result: Result | None, now: float) -> None:
        progress, region = self.stages[stage], self.regions[stage.region]
        progress.has_finished, progress.fault = True, None
        if result:
            progress.rows, progress.seconds, progress.rejects = result.rows, result.seconds, result.rejects
            progress.seal, progress.receipt, progress.traffic = result.seal, result.receipt, result.traffic
        self.revision += 1
        self._let_go_of_inputs(stage)
        for follower in self._followers.get(stage, ()):
            self._unblock(follower, now)
        region.unfinished -= 1
        if not region.unfinished:
            region.state, region.decided_in = "Decided", self.revision
            region.unpublished = deque(stage.region.sinks)
            self.decided[stage.region] = None
            self._complete_if_published(stage.region)

    def publish(self, sink: Stage, receipt: str) -> None:
        if not self.stages[sink].is_published:
            self.stages[sink].is_published, self.stages[sink].receipt = True, receipt
        self._complete_if_published(sink.region)

    def fail(self, stage: Stage, node: str, message: str, log: str, now: float) -> None:
        """A node's own failure, in running or in committing."""
        region = self.regions[stage.region]
        region.failures[stage.name] += 1
        failures = region.failures[stage.name]
        if region.state == "Decided" and failures <= stage.retries + _COMMIT_RETRIES:
            return
        if failures <= stage.retries:
            self.stages[stage].fault = node, message
            self.reset(stage.region, now + min(2.0 ** (failures - 1), _LONGEST_BACKOFF))
        else:
            self.give_up(stage, node, message, log)

    def lose(self, stage: Stage, reason: str, now: float) -> None:
        """A failure of the ground that a stage stood on."""
        region = self.regions[stage.region]
        region.losses += 1
        if region.losses > MOST_LOSSES:
            self.give_up(stage, stage.root.node, f"its region was cut off {region.losses} times; last, {reason}")
        elif region.state == "Open":
            self.reset(stage.region, now + 0.1 * (region.losses - 1) ** 2)

    def reset(self, region: Region, at: float) -> None:
        self._withdraw(region)
        self.regions[region].state = "Waiting"
        self._schedule(region, at)
        for stage in region.stages:
            progress = self.stages[stage]
            progress.has_started = progress.has_finished = False
            progress.rows = progress.seconds = progress.traffic = None

    def give_up(self, stage: Stage, node: str, message: str, log: str = "") -> None:
        for each in stage.region.stages:
            self.stages[each].fault = (node, message) if each is stage else None
        self.stages[stage].log = log
        if not self.ending:
            self.ending, self.cause, self.log = Phase.FAILED, f"node '{node}': {message}", log
        self.settle(stage.region, "Failed")
        pending = list(stage.region.needed_by)
        while pending:
            if self.regions[region := pending.pop()].state == "Waiting":
                self.settle(region, "Dropped")
                self.regions[region].dropped_for = node
                pending += region.needed_by
        if self._stops_on_failure:
            self.end(Phase.FAILED, self.cause)

    def end(self, phase: Phase, cause: str) -> None:
        """Drops all work but the commits of decided regions."""
        for region, progress in self.regions.items():
            if progress.state in ("Waiting", "Open"):
                self.settle(region, "Dropped")
                if not self.ending:
                    self.ending, self.cause = phase, cause

    def settle(self, region: Region, state: State) -> None:
        self._withdraw(region)
        self.regions[region].state = state
        for stage in [stage for stage in region.stages if stage in self.reuse.unchecked]:
            self.check(stage, None)
        self.unsettled -= Counter(stage.kind.name for stage in region.stages)

    def _begin_if_checked(self) -> None:
        if not self.reuse.unchecked:
            for region in self.reuse.spared():
                if self.regions[region].state == "Waiting":
                    self.spare(region, self.reuse.proofs)
            for region in self.plan.regions:
                self._schedule(region, 0)

    def _schedule(self, region: Region, at: float) -> None:
        if self.regions[region].state == "Waiting" and not self.regions[region].unmet_needs:
            self.due[region] = at
            heapq.heappush(self._openings, (at, region.stages[0].index, region))

    def _let_go_of_inputs(self, stage: Stage) -> None:
        for edge in streams(stage.inputs):
            if holder := self.stages[edge.producer].drone:
                self.spent.append((holder, self.spool(edge)))

    def _is_at(self, region: Region, state: State, attempt: int) -> bool:
        return (self.regions[region].state, self.regions[region].attempt) == (state, attempt)

    def _unblock(self, stage: Stage, now: float) -> None:
        self.stages[stage].blockers -= 1
        if not self.stages[stage].blockers:
            ready = self.ready[stage.kind.name]
            if not ready:
                self.backlog_since[stage.kind.name] = now
            ready[stage] = None
            # Readers go before further sources, so that spools stay short.
            ready.move_to_end(stage, last=not stage.inputs)

    def _complete_if_published(self, region: Region) -> None:
        unpublished = self.regions[region].unpublished
        while unpublished and self.stages[unpublished[0]].is_published:
            unpublished.popleft()
        if unpublished:
            return
        self.settle(region, "Done")
        for follower in region.needed_by:
            self.regions[follower].unmet_needs -= 1
            self._schedule(follower, 0)
        for edge in (edge for stage in region.stages for edge in stage.inputs if edge.transport == "Volume"):
            self._readers[edge.channel] -= 1
            if not self._readers[edge.channel]:
                self.garbage.append((self.revision, self.spool(edge)))

    def _withdraw(self, region: Region) -> None:
        self.revision += 1
        self.due.pop(region, None)
        self.decided.pop(region, None)
        for stage in region.stages:
            self.ready[stage.kind.name].pop(stage, None)
            if not self.stages[stage].has_finished:
                self._let_go_of_inputs(stage)


def streams(edges: Iterable[Edge]) -> Iterator[Edge]:
    return (edge for edge in edges if edge.transport == "Stream")


def _awaited(stage: Stage) -> Iterator[Stage]:
    """The stages of its own region that must finish before it starts."""
    stored = [edge.producer for edge in stage.inputs if edge.transport == "Volume"]
    return (other for other in stored + stage.after if other.region is stage.region)
