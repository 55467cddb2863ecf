"""A pod and the drone in it, which knows only what it has been told."""

from collections import deque

from graphfarm.scheduler import actions, events
from graphfarm.scheduler.facts import Outcome, Result, Verb
from tests.scheduler.simulation.volume import Output, spool_folder


class Pod:
    def __init__(self, world, launch):
        self.world, self.launch, self.launched_at = world, launch, world.now
        self.name, self.server, self.farm = launch.drone, launch.server, launch.job.farm
        self.pool = launch.job.pools[launch.kind]
        self.owner = launch.job.uid  # as the pod's metadata has it
        self.is_running = self.is_connected = self.is_dead = False
        self.is_heard = False  # the operator takes it for connected
        self.deleted_at = None
        self.orders = deque()
        self.run = self.start = self.output = None
        self.results, self.spools = [], {}

    @property
    def task(self):
        return self.start.task if self.start else None

    def step(self):
        """Does the next thing that it can, short of ending a task well. Returns whether there was any."""
        if self.orders:
            self._obey(self.orders.popleft())
        elif self.deleted_at is not None:
            self.vanish()
        elif self.is_dead:
            return False
        elif not self.is_connected:
            self.connect()
        elif self.start and any(not source or source.is_broken for source in self._sources()):
            self.end(Outcome.LOST)
        else:
            return False
        return True

    def connect(self):
        self.is_running = self.is_connected = self.is_heard = True
        self.world.post(events.DroneConnected(self.name, self.run, self.task, list(self.results)))

    def cut_off(self, *, is_noticed=True):
        self.is_connected = False
        self.orders.clear()
        if is_noticed and self.is_heard:
            self.is_heard = False
            self.world.post(events.DroneDisconnected(self.name))

    def delete(self):
        if self.deleted_at is None:
            self.deleted_at = self.world.now
            self.world.post(events.DroneLeaving(self.name, "it was deleted"))

    def die(self):
        self.cut_off()
        self.is_dead, self.start = True, None
        self._drop_spools()

    def vanish(self, *, is_tasks_fault=False):
        self.die()
        del self.world.pods[self.name]
        self.world.post(events.DroneGone(self.name, "it ended", is_tasks_fault))

    def finish(self):
        """Returns whether it could: a reader cannot finish before its producers."""
        if not self.start or not all(source and source.is_whole for source in self._sources()):
            return False
        job, task, volume, seen = self.start.job, self.task, self.world.volume, ()
        if task.verb is Verb.RUN:
            self.output.is_whole = True
            self.output.lineage = {self.output}.union(*(source.lineage for source in self._sources()))
            volume.finished[job.uid].add(self.output.stage)
        elif task.verb is Verb.COMMIT:
            if job.uid in self.world.unfinished:  # or else it was given up for lost, and has been overtaken
                volume.publish(job, job.plan.by_name[task.stage], task.attempt)
        else:
            seen = volume.sweep(job, self.start.dead_runs)
        self.end(Outcome.DONE, scratch_runs=seen, receipt=f"{task.stage}@{task.attempt}")
        return True

    def end(self, outcome, **details):
        result, self.start = Result(self.task, outcome, **details), None
        if result.task.verb is Verb.RUN:
            self.output.is_broken = outcome is not Outcome.DONE
        self.results.append(result)
        if self.is_connected:
            self.world.post(events.TaskEnded(self.name, result))

    def _obey(self, order):
        match order:
            case actions.Welcome() if order.job.uid != self.run:
                self._rest()
                self.run, self.job = order.job.uid, order.job
            case actions.Rest():
                self._rest()
            case actions.Start():
                self._begin(order)
            case actions.Abort() if order.task == self.task:
                self.end(Outcome.ABORTED)
            case actions.Discard():
                for spool in order.spools:
                    self.spools.pop(spool, None)
                    if spool.edge.transport == "Volume":
                        self.world.volume.folders(self.job).pop(spool_folder(*spool), None)

    def _begin(self, start):
        assert not self.start, "a drone runs one task at a time"
        assert start.job.uid == self.run, "a drone works only for the run that has welcomed it"
        self.start, attempt = start, start.task.attempt
        if start.task.verb is not Verb.RUN:
            return
        stage = start.job.plan.by_name[start.task.stage]
        self.output = Output(stage, attempt)
        streams = [edge for edge in stage.outputs if edge.transport == "Stream"]
        self.spools |= {actions.Spool(edge, attempt): self.output for edge in streams}
        folders = [spool_folder(edge, attempt) for edge in stage.outputs if edge not in streams]
        if not self.world.volume.claim(
            start.job, folders + [(stage, attempt)] * (stage.is_sink or stage.keeps), self.output
        ):
            self.end(Outcome.LOST)

    def _sources(self):
        for spool, holder in self.start.inputs.items():
            if holder is None:
                yield self.world.volume.folders(self.start.job).get(spool_folder(*spool))
            elif pod := self.world.pods.get(holder):
                # A reader waits for a spool whose producer has yet to read its order.
                yield pod.spools.get(spool) or (Output(None, 0) if pod.orders else None)
            else:
                yield None

    def _rest(self):
        if self.start:
            self.end(Outcome.ABORTED)
        self.run, self.results = None, []
        self._drop_spools()

    def _drop_spools(self):
        self.spools = {}
