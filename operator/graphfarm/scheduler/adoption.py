"""Takes over a run from an earlier operator, by replaying what was stored and what its drones report."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from graphfarm.api.status import GraphRunStatus, Ledger, Phase, RegionRecord
from graphfarm.compiler.plan import Region, Stage
from graphfarm.scheduler.dispatch import Dispatcher, leaves_scratch
from graphfarm.scheduler.events import DroneConnected, DroneDisconnected, DroneFound, Event, RunCancelled, TaskEnded
from graphfarm.scheduler.facts import Outcome, Result, Task, Verb
from graphfarm.scheduler.fleet import Fleet
from graphfarm.scheduler.progress import streams
from graphfarm.scheduler.state import Drone, Life, Run

Reports = Mapping[Task, tuple[Drone, Result | None]]  # without a result, the task is still running

_UNSTARTED = RegionRecord(name="", attempt=0, state="Waiting")
_JUST_OPENED = {"state": "Open", "finished": []}


class Takeover:
    """Until the drones that a new scheduler has found have called in, it cannot tell what is left to do."""

    def __init__(self, fleet: Fleet, dispatcher: Dispatcher, runs: Mapping[str, Run]) -> None:
        self._fleet, self._dispatcher, self._runs = fleet, dispatcher, runs
        self._launched_for: dict[str, str | None] = {}
        self._hellos: dict[str, DroneConnected] = {}
        self._cancels: dict[str, str] = {}  # by run: the reason

    @property
    def is_complete(self) -> bool:
        return all(name in self._hellos or drone.life is Life.STOPPING for name, drone in self._fleet.drones.items())

    def intercepts(self, event: Event) -> bool:
        match event:
            case DroneFound():
                self._launched_for[event.name] = event.run
                return False
            case DroneConnected():
                self._hellos[event.name] = event
            case DroneDisconnected():
                self._hellos.pop(event.name, None)
            case TaskEnded(name, result) if hello := self._hellos.get(name):
                self._hellos[name] = replace(hello, running=None, results=[*hello.results, result])
            case RunCancelled():
                self._cancels[event.uid] = event.reason
            case _:
                return False
        return True

    def finish(self, now: float) -> None:
        for drone in list(self._fleet.drones.values()):
            if not (hello := self._hellos.get(drone.name)) or drone.life is Life.STOPPING:
                self._fleet.stop(drone)
                continue
            drone.life = Life.READY
            run = self._runs.get(hello.run or self._launched_for[drone.name] or "")
            if run and run.job.namespace == drone.namespace and drone.kind in run.job.pools:
                self._fleet.attach(drone, run)
                run.is_admitted = True
            else:
                drone.task = hello.running
                self._fleet.release(drone)
        for uid, run in self._runs.items():
            _adopt(run, self._hellos, self._cancels.get(uid), self._dispatcher, now)
        self._suspect_commits()

    def _suspect_commits(self) -> None:
        """A drone that is not accounted for may be committing anything that is decided."""
        sinks: defaultdict[tuple[str, str], list[tuple[Run, Stage]]] = defaultdict(list)
        for run in self._runs.values():
            for region in run.progress.decided:
                for sink in run.progress.regions[region].unpublished:
                    sinks[run.job.namespace, sink.kind.name].append((run, sink))
        for drone in self._fleet.leaving:
            for run, sink in sinks[drone.namespace, drone.kind]:
                self._dispatcher.targets.hold(drone, run, sink)
            self._dispatcher.targets.let_lapse(drone)


def restore_summary(run: Run, stored: GraphRunStatus) -> None:
    run.started_at, run.finished_at = _time(stored.started_at), _time(stored.finished_at)
    nodes, outputs = {node.name: node for node in stored.nodes}, {output.name: output for output in stored.outputs}
    rows = {name: count for record in (stored.ledger or Ledger()).regions for name, count in record.rows.items()}
    for stage, progress in run.progress.stages.items():
        steps = [nodes[step.name] for step in stage.steps if step.name in nodes and not stage.partition]
        if root := nodes.get(stage.root.node):
            progress.attempts, progress.server = root.attempts, root.server
            progress.rows, progress.seconds = (
                root.rows if stage.name == root.name else rows.get(stage.name),
                root.seconds,
            )
        if output := outputs.get(stage.output or ""):
            progress.is_published, progress.rows, progress.receipt = stage.is_sink, output.rows, output.receipt
        progress.rejects = {node.name: node.rejects for node in steps if node.rejects}
        suspects = (nodes[name] for name in stage.blamable if name in nodes)
        progress.fault = next(((node.name, node.message or "") for node in suspects if node.phase == "Failed"), None)
        progress.log = (nodes[progress.fault[0]].log or "") if progress.fault else ""
        if progress.attempts and leaves_scratch(stage):
            run.littered[stage.kind.name] = ()


def _adopt(run: Run, hellos: Mapping[str, DroneConnected], cancel: str | None, tasks: Dispatcher, now: float) -> None:
    progress, stored = run.progress, run.job.stored or GraphRunStatus()
    ledger = stored.ledger or Ledger()
    progress.ending, progress.cause, progress.log = ledger.ending, ledger.cause or "", stored.log or ""
    records = {record.name: record for record in ledger.regions}
    reports: dict[Task, tuple[Drone, Result | None]] = {}
    # Without a stored snapshot, the drones may have worked on another version of the Graph.
    for drone in run.drones.values() if run.job.stored else ():
        hello = hellos[drone.name]
        reports |= {result.task: (drone, result) for result in hello.results}
        reports |= {hello.running: (drone, None)} if hello.running else {}
    attempts: defaultdict[Region, int] = defaultdict(int)
    for task in reports:
        if stage := run.job.plan.by_name.get(task.stage):
            attempts[stage.region] = max(attempts[stage.region], task.attempt)
            run.started_at = now if run.started_at is None else run.started_at
            if leaves_scratch(stage):
                run.littered[stage.kind.name] = ()
    # What is settled goes first: neither a cancel nor a failure that only a drone knows of may drop a decided region.
    undecided = []
    for region in run.job.plan.regions:
        if (record := records.get(region.name, _UNSTARTED)).state not in ("Waiting", "Open"):
            _replay(run, region, record, reports, tasks, now)
        elif attempts[region] > record.attempt:
            undecided.append((region, record.model_copy(update={"attempt": attempts[region], **_JUST_OPENED})))
        else:
            undecided.append((region, record))
    if cancel:
        progress.end(Phase.CANCELLED, cancel)
    for region, record in undecided:
        _replay(run, region, record, reports, tasks, now)
    for drone in run.drones.values():
        running = hellos[drone.name].running
        if running and running.verb is Verb.COMMIT and running.stage in run.job.plan.by_name:
            tasks.assign(run, drone, running)
        drone.task = running
        drone.revision = progress.revision


def _replay(run: Run, region: Region, record: RegionRecord, reports: Reports, tasks: Dispatcher, now: float) -> None:
    progress, state = run.progress, run.progress.regions[region]
    state.attempt, state.losses, state.failures = record.attempt, record.losses, Counter(record.failures)
    for stage in region.stages:
        progress.stages[stage].seal = record.seals.get(stage.name, 0)
    if record.state == "Done" and not record.attempt:
        progress.spare(region, {})
    if record.state in ("Failed", "Dropped"):
        progress.settle(region, record.state)
        state.dropped_for = record.dropped_for
    if state.state in ("Failed", "Dropped"):
        for stage in region.stages:
            progress.stages[stage].has_finished = stage.name in record.finished
    if record.state == "Waiting" or region not in progress.due or record.attempt < progress.earliest_attempt(region):
        return
    progress.open(region, record.attempt, now)
    for stage in region.stages:
        task = Task(Verb.RUN, stage.name, record.attempt)
        is_stored = record.state != "Open" or stage.name in record.finished
        drone, result = reports.get(task, (None, None)) if record.state == "Open" else (None, None)
        if not (is_stored or drone) or state.state != "Open":
            continue
        if stage not in progress.ready[stage.kind.name]:  # what it read from is unaccounted for
            progress.reset(region, now)
        elif drone:
            tasks.assign(run, drone, task)
            progress.stages[stage].attempts = progress.stages[stage].attempts or 1
            if result:
                tasks.end(run, drone, result)
        else:
            progress.start(stage, now)
            progress.finish(stage, None, now)
    if state.state == "Open" and any(
        progress.stages[edge.producer].has_started
        and progress.stages[edge.producer].drone is None
        and progress.is_wanted(progress.spool(edge))
        for stage in region.stages
        for edge in streams(stage.outputs)
    ):
        progress.reset(region, now)  # a spool went with its drone
    for sink in region.sinks:
        _, result = reports.get(Task(Verb.COMMIT, sink.name, record.attempt), (None, None))
        if state.state == "Decided" and (record.state == "Done" or (result and result.outcome is Outcome.DONE)):
            progress.publish(sink, result.receipt if result else "")


def _time(stamp: str | None) -> float | None:
    return datetime.fromisoformat(stamp).timestamp() if stamp else None
