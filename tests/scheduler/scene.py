"""A simulated world that a test directs: everything happens at once, except that tasks end only when it says so."""

from collections import Counter

from graphfarm.scheduler.actions import Launch, Start
from graphfarm.scheduler.facts import Outcome, Verb
from tests.scheduler.builders import farm
from tests.scheduler.simulation.world import World


class Scene(World):
    def __init__(self, threads, servers=("a",), **settings):
        super().__init__(servers, default=farm(threads, **settings))

    def begin(self, *jobs):
        """A second is enough for a run to get all the drones that it can."""
        self.submit(*jobs)
        self.settle(1)

    def pod_of(self, stage):
        [pod] = [pod for pod in self.pods.values() if pod.task and pod.task.stage == stage]
        return pod

    def complete(self, *stages):
        for stage in stages:
            assert self.pod_of(stage).finish()
            self.settle()

    def fail(self, stage, message="it broke"):
        self.pod_of(stage).end(Outcome.FAILED, message=message)
        self.settle()

    def by_server(self):
        return Counter(pod.server for pod in self.pods.values())

    def by_run(self):
        return Counter(pod.run for pod in self.pods.values())

    def phases(self):
        return {uid: status.phase for uid, status in self.stored.items()}

    def nodes(self, uid):
        return {node.name: node for node in self.stored[uid].nodes}

    def launches(self):
        return [action for action in self.history if isinstance(action, Launch)]

    def starts(self, verb=Verb.RUN):
        return [action for action in self.history if isinstance(action, Start) and action.task.verb is verb]

    def order(self):
        """The runs, by their first tasks."""
        return list(dict.fromkeys(start.job.uid for start in self.starts()))
