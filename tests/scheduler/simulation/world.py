"""A cluster around a scheduler, on a fake clock. It keeps books of its own, and checks each action against them."""

from collections import Counter
from dataclasses import replace
from itertools import count
from math import inf

from graphfarm.api.status import Phase
from graphfarm.runtime.report import report
from graphfarm.scheduler import actions, events
from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.facts import Server, Verb
from graphfarm.scheduler.invariants import check_invariants
from graphfarm.scheduler.targets import STOPS_WITHIN
from tests.scheduler.simulation.pod import Pod
from tests.scheduler.simulation.volume import Volume, spool_folder

START_DEADLINE = 300


class World:
    def __init__(self, servers=(), **farms):
        self.now = 1_000_000.0
        self.servers, self.farms, self.pods, self.volume = {}, {}, {}, Volume()
        self.jobs, self.unfinished, self.cancelled, self.begun = {}, {}, set(), set()
        self.stored = {}  # each run's status, as the API server has it
        self.history = []  # all actions
        self._names = count()
        self._boot()
        for server in servers:
            self.set_server(Server(server) if isinstance(server, str) else server)
        for name, spec in farms.items():
            self.set_farm(name, spec)

    def post(self, event):
        self.inbox.append(event)

    def set_server(self, server):
        self.servers[server.name] = server
        self.post(events.ServerChanged(server.name, server))

    def set_farm(self, name, spec):
        self.farms[name] = spec
        self.post(events.FarmChanged(name, spec))

    def submit(self, *jobs):
        for job in jobs:
            self.now += 0.001
            self.jobs[job.uid] = self.unfinished[job.uid] = replace(job, created_at=self.now)
            self.post(events.RunSubmitted(self.jobs[job.uid]))

    def cancel(self, uid):
        self.cancelled.add(uid)
        self.post(events.RunCancelled(uid, "It was cancelled"))

    def restart(self, order=list):
        """A new operator knows only the stored statuses and the pods. It may list the runs in any `order`."""
        for pod in self.pods.values():
            pod.cut_off()
        self._boot()
        self.now += 1
        self.inbox += [events.ServerChanged(*entry) for entry in self.servers.items()]
        self.inbox += [events.FarmChanged(*entry) for entry in self.farms.items()]
        for pod in self.pods.values():
            job, kind, may_connect = pod.launch.job, pod.launch.kind, pod.is_running and pod.deleted_at is None
            self.post(
                events.DroneFound(pod.name, job.namespace, pod.farm, pod.server, kind, pod.pool, job.uid, may_connect)
            )
        owners = {pod.owner for pod in self.pods.values()}
        self.begun &= {uid for uid, status in self.stored.items() if status.started_at}
        for uid, job in order(self.jobs.items()):
            if uid in self.unfinished or uid in owners:
                self.post(events.RunSubmitted(replace(job, stored=self.stored.get(uid))))
                if uid in self.cancelled:
                    self.cancel(uid)
        self.turn()

    def turn(self):
        happened, self.inbox = self.inbox, []
        decided = self.scheduler.handle(happened, self.now)
        self.history += decided
        for action in decided:
            self._carry_out(action)
        check_invariants(self.scheduler)
        assert self.scheduler.next_wake > self.now, "the scheduler does not spin"

    def begin_write(self, uid):
        del self.unwritten[uid]
        if run := self.scheduler.runs.get(uid):
            self.writing[uid] = run.progress.revision, report(run)

    def end_write(self, uid):
        revision, status = self.writing.pop(uid)
        self.post(events.RunStored(uid, revision))
        if job := self.unfinished.get(uid):
            self.stored[uid] = status
            if status.phase.is_final:
                del self.unfinished[uid]
            if status.phase is Phase.SUCCEEDED:
                sinks = {stage for stage in job.plan.stages if stage.is_sink}
                assert set(self.volume.published[uid]) == sinks, "a run that has succeeded has published every sink"
                receipts = {output.name: output.receipt for output in status.outputs}
                for stage in (stage for stage in job.plan.stages if stage.output):
                    [attempt] = (each.attempt for each in status.ledger.regions if each.name == stage.region.name)
                    assert receipts[stage.output] == f"{stage.name}@{attempt}", "each output has its own receipt"

    def write_all(self):
        for uid in list(self.writing):
            self.end_write(uid)
        for uid in list(self.unwritten):
            self.begin_write(uid)
            if uid in self.writing:
                self.end_write(uid)

    def settle(self, seconds=0.0, *, finishing=lambda pod: False, held=lambda pod: False):
        """All that can happen within that time does, at once. Tasks end only on the pods that are `finishing`."""
        until = self.now + seconds
        for _ in range(100_000):
            if self.inbox or self.scheduler.next_wake <= self.now:
                self.turn()
            has_moved = False
            for pod in list(self.pods.values()):
                while pod.name in self.pods and not held(pod) and (pod.step() or (finishing(pod) and pod.finish())):
                    has_moved = True
            if has_moved or self.inbox:
                continue
            if self.writing or self.unwritten:
                self.write_all()
            elif self.now < until and min(until, self.scheduler.next_wake) < inf:
                self.pass_time(min(until, self.scheduler.next_wake))
            else:
                return
        raise AssertionError("it never comes to rest")

    def finish(self):
        self.settle(inf, finishing=lambda pod: True)

    def pass_time(self, until):
        self.now = until
        for pod in self.pods.values():
            if pod.deleted_at is not None and until >= pod.deleted_at + STOPS_WITHIN:
                pod.die()

    def quota(self, farm, server):
        spec, labels = self.farms[farm], self.servers[server].labels
        for rule in spec.servers if spec else ():
            if rule.name == server or (rule.selector is not None and rule.selector.items() <= labels.items()):
                return rule.threads
        return 0

    def _boot(self):
        self.scheduler = Scheduler(lambda job: f"{job.name}-{next(self._names)}", START_DEADLINE)
        self.inbox, self.unwritten, self.writing = [], {}, {}

    def _carry_out(self, action):
        match action:
            case actions.Store():
                self.unwritten[action.uid] = None
            case actions.Forget():
                assert action.uid not in self.unfinished, "a run is forgotten only once its end is stored"
            case actions.Launch():
                self.pods[action.drone] = Pod(self, action)
                self._check_launch(self.pods[action.drone])
            case _ if pod := self.pods.get(action.drone):
                if isinstance(action, actions.Start):
                    self._check_start(action, pod)
                elif isinstance(action, actions.Welcome):
                    assert action.job.pools[action.kind] == pod.pool, "a drone is shared only within its pool"
                    pod.owner = action.job.uid
                elif isinstance(action, actions.Stop):
                    pod.delete()
                if pod.is_connected:
                    pod.orders.append(action)

    def _check_launch(self, new):
        server, job = self.servers[new.server], new.launch.job
        farms = Counter(pod.farm for pod in self.pods.values() if pod.server == new.server)
        assert farms[new.farm] <= self.quota(new.farm, new.server), "no launch exceeds a server's threads"
        assert server.max_threads is None or farms.total() <= server.max_threads, "no launch exceeds a server's cap"
        assert server.is_ready and not server.is_cordoned, "drones go to open servers"
        assert job.namespace in (self.farms[new.farm].namespaces or [job.namespace]), "a farm serves its namespaces"
        sharing = {pod.server for pod in self.pods.values() if pod.pool.claims & new.pool.claims}
        assert len(sharing) <= 1, "a claim is never on two servers"

    def _check_start(self, start, pod):
        job, task = start.job, start.task
        if task.verb is Verb.SWEEP:
            assert not self.unfinished.keys() & {job.uid, *start.dead_runs}, "only finished runs are swept"
            return
        stage = job.plan.by_name[task.stage]
        assert stage.kind.name == pod.launch.kind, "a task gets its kind of drone"
        records = self.stored[job.uid].ledger.regions if job.uid in self.stored else ()
        record = next((record for record in records if record.name == stage.region.name), None)
        if task.verb is Verb.RUN:
            assert not record or record.state in ("Waiting", "Open"), "a region that is stored as decided never reruns"
            for spool in (spool for spool, holder in start.inputs.items() if holder is None):
                folder = self.volume.folders(job).get(spool_folder(*spool))
                assert folder and folder.is_whole, "a spool on the volume is whole, and stays while it may be read"
            self.begun.add(job.uid)
            begun = [other for uid, other in self.unfinished.items() if uid in self.begun]
            peers = sum((other.namespace, other.graph) == (job.namespace, job.graph) for other in begun)
            assert peers <= job.max_concurrent_runs, "maxConcurrentRuns holds"
        else:
            assert record and (record.state, record.attempt) == ("Decided", task.attempt), "a commit is decided first"
            orders = (order for other in self.pods.values() for order in (other.start, *other.orders))
            rivals = [
                order
                for order in orders
                if isinstance(order, actions.Start)
                and order.task.verb is Verb.COMMIT
                and order.job.uid in self.unfinished
            ]
            assert _target(start) not in map(_target, rivals), "a target has one commit at a time"


def _target(commit):
    job, sink = commit.job, commit.job.plan.by_name[commit.task.stage]
    return job.namespace, job.volume, (job.graph, sink.name) if sink.is_pointer else sink.root.type.target
