"""Gives a run's drones their tasks, and takes in what becomes of them."""

from collections.abc import Callable
from itertools import chain, islice
from math import inf

from graphfarm.compiler.plan import Stage
from graphfarm.scheduler.actions import Abort, Discard, Start
from graphfarm.scheduler.facts import Outcome, Result, Task, Verb
from graphfarm.scheduler.progress import streams
from graphfarm.scheduler.state import Agenda, Drone, Life, Run
from graphfarm.scheduler.targets import Targets

_MOST_SCANNED = 64  # of a drone's spools, in search of one whose reader can start


class Dispatcher:
    def __init__(self, agenda: Agenda, is_live: Callable[[str], bool]) -> None:
        self._agenda, self._is_live = agenda, is_live
        self.targets = Targets(agenda)

    def review(self, run: Run) -> None:
        progress, agenda = run.progress, self._agenda
        for drone in run.drones.values():
            if drone.task and agenda.has_come(drone.task_deadline, run) and progress.is_current(drone.task):
                stage = run.job.plan.by_name[drone.task.stage]
                message = f"it did not finish within its timeout of {stage.timeout:g} s"
                progress.fail(stage, stage.root.node, message, "", agenda.now)
        progress.open_due(agenda.now)
        agenda.has_come(progress.next_due, run)
        while progress.spent:
            name, spool = progress.spent.pop()
            if (holder := run.drones.get(name)) and spool in holder.spools:
                del holder.spools[spool]
                holder.garbage.append(spool)
        for drone in run.drones.values():
            self._withdraw_stale_work(run, drone)
        # Drones that hold spools choose first: they can read those without the network.
        for drone in sorted((drone for drone in run.crew() if drone.is_idle), key=lambda drone: not drone.spools):
            if task := self._next_task(run, drone):
                self.assign(run, drone, task)
                self.send(run, drone, task)

    def has_work(self, run: Run, kind: str) -> bool:
        progress = run.progress
        sinks = (progress.regions[region].unpublished[0] for region in progress.decided)
        must_sweep = kind in run.littered and run.finished_at is not None
        waiting = chain(sinks, progress.reuse.unchecked)
        return bool(progress.ready[kind]) or must_sweep or any(stage.kind.name == kind for stage in waiting)

    def assign(self, run: Run, drone: Drone, task: Task) -> None:
        now = self._agenda.now
        drone.task, drone.task_deadline, drone.is_aborting, drone.since = task, inf, False, now
        if task.verb is Verb.COMMIT:
            self.targets.hold(drone, run, run.job.plan.by_name[task.stage])
        elif task.verb is Verb.RUN:
            stage = run.job.plan.by_name[task.stage]
            run.progress.start(stage, now)
            progress = run.progress.stages[stage]
            progress.drone, progress.server = drone.name, drone.server
            drone.spools.update((run.progress.spool(edge), None) for edge in streams(stage.outputs))
            drone.task_deadline = now + (stage.timeout or inf)
            self._agenda.has_come(drone.task_deadline, run)
            if leaves_scratch(stage):
                run.littered[drone.kind] = ()

    def send(self, run: Run, drone: Drone, task: Task) -> None:
        inputs = {}
        if task.verb is Verb.RUN:
            stage = run.job.plan.by_name[task.stage]
            run.progress.stages[stage].attempts += 1
            run.started_at = self._agenda.now if run.started_at is None else run.started_at
            for edge in stage.inputs:
                holder = run.progress.stages[edge.producer].drone if edge.transport == "Stream" else None
                inputs[run.progress.spool(edge)] = holder
        dead_runs = run.littered.get(drone.kind, ()) if task.verb is Verb.SWEEP else ()
        self._agenda.do(Start(drone.name, run.job, task, inputs, dead_runs, drone.kind))

    def end(self, run: Run, drone: Drone, result: Result) -> None:
        progress, task, now = run.progress, result.task, self._agenda.now
        self._free(run, drone)
        self.targets.release(drone)
        if task.verb is Verb.SWEEP:
            # A folder that was seen, and whose run is unknown afterwards, is certainly dead.
            dead_runs = tuple(uid for uid in result.scratch_runs if not self._is_live(uid))
            if not run.littered.pop(drone.kind, True) and dead_runs:
                run.littered[drone.kind] = dead_runs
        elif progress.is_current(task):
            stage = run.job.plan.by_name[task.stage]
            if task.verb is Verb.CHECK:
                progress.check(stage, result.seal if result.outcome is Outcome.DONE else None, result.message)
            elif result.outcome is Outcome.FAILED:
                progress.fail(stage, result.node or stage.root.node, result.message, result.log, now)
            elif result.outcome is not Outcome.DONE:
                progress.lose(stage, result.message or "a task was stopped", now)
            elif task.verb is Verb.RUN:
                progress.finish(stage, result, now)
            else:
                progress.publish(stage, result.receipt)
        drone.revision = progress.revision

    def abandon(self, run: Run, drone: Drone, reason: str, *, is_tasks_fault: bool = False) -> None:
        """The drone is lost, with its task and its spools."""
        progress, task, now = run.progress, drone.task, self._agenda.now
        self._free(run, drone)
        self.targets.let_lapse(drone)
        if task and (stage := run.job.plan.by_name.get(task.stage)):
            # Its readers may have noticed first, and so have made the task stale.
            if is_tasks_fault and progress.regions[stage.region].state in ("Waiting", "Open"):
                progress.fail(stage, stage.root.node, reason, "", now)
            elif progress.is_current(task):
                progress.lose(stage, reason, now)
        for spool in drone.spools:
            if progress.is_wanted(spool):
                progress.lose(spool.edge.producer, reason, now)

    def _free(self, run: Run, drone: Drone) -> None:
        drone.task, drone.since = None, self._agenda.now
        self._agenda.review(run)

    def _withdraw_stale_work(self, run: Run, drone: Drone) -> None:
        progress = run.progress
        if drone.life is not Life.READY:
            return
        if drone.task and not drone.is_aborting and not progress.is_current(drone.task):
            drone.is_aborting = True
            self._agenda.do(Abort(drone.name, drone.task))
        garbage, drone.garbage = drone.garbage, []
        while progress.garbage and progress.garbage[0][0] <= run.stored:
            garbage.append(progress.garbage.popleft()[1])
        if garbage:
            self._agenda.do(Discard(drone.name, garbage))

    def _next_task(self, run: Run, drone: Drone) -> Task | None:
        progress = run.progress
        if run.finished_at is not None:
            is_taken = any(other.task for other in run.drones.values() if other.kind == drone.kind)
            may_sweep = drone.kind in run.littered and run.is_over and not is_taken
            return Task(Verb.SWEEP, "", len(run.littered[drone.kind])) if may_sweep else None
        for check in (Task(Verb.CHECK, s.name, 0) for s in progress.reuse.unchecked if s.kind.name == drone.kind):
            if all(other.task != check for other in run.drones.values()):
                return check
        for region in map(progress.regions.__getitem__, progress.decided):
            sink = region.unpublished[0]
            if region.decided_in > run.stored:
                break
            if sink.kind.name == drone.kind and self.targets.is_free(run, sink):
                return Task(Verb.COMMIT, sink.name, region.attempt)
        ready = progress.ready[drone.kind]
        readers = (spool.edge.consumer for spool in islice(drone.spools, _MOST_SCANNED) if spool.edge.consumer in ready)
        stage = next(readers, None) or next(iter(ready), None)
        return Task(Verb.RUN, stage.name, progress.regions[stage.region].attempt) if stage else None


def leaves_scratch(stage: Stage) -> bool:
    return stage.is_sink or stage.keeps or any(edge.transport == "Volume" for edge in stage.outputs)
