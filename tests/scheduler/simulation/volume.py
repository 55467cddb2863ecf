"""Shared storage, and what has been published on it."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass(eq=False)
class Output:
    """What one execution of a stage has written: a spool, or a staged result."""

    stage: object
    attempt: int
    is_whole: bool = False
    is_broken: bool = False
    lineage: set = field(default_factory=set)  # the outputs that went into it, and itself


class Volume:
    def __init__(self):
        self.scratch = defaultdict(dict)  # by claim and run: each folder, with its output
        self.published = defaultdict(dict)  # by run and sink
        self.finished = defaultdict(set)  # by run: the stages that have ended well

    def folders(self, job):
        return self.scratch[job.namespace, job.volume].get(job.uid, {})

    def claim(self, job, names, output):
        """A folder belongs to the first task that asks for it."""
        for name in names:
            folders = self.scratch[job.namespace, job.volume].setdefault(job.uid, {})
            if folders.setdefault(name, output) is not output:
                return False
        return True

    def publish(self, job, sink, attempt):
        staged = self.folders(job).get((sink, attempt))
        assert staged and staged.is_whole, "a commit finds what was staged"
        published = self.published[job.uid]
        assert published.setdefault(sink, staged) is staged, "a sink publishes once"
        sources = {source for output in published.values() for source in output.lineage}
        assert len(sources) == len({source.stage for source in sources}), "sinks publish one execution of each stage"
        assert all(other in published for other in sink.after if other.is_sink), "sinks publish in order"
        if sink.is_pointer:
            others = {stage for stage in job.plan.stages if not stage.is_pointer}
            assert others <= self.finished[job.uid], "a pointer commits after every stage has run"
            assert all(other in published for other in others if other.is_sink), "a pointer commits last"

    def sweep(self, job, dead_runs):
        """Returns the runs whose folders remain."""
        runs = self.scratch[job.namespace, job.volume]
        for uid in (job.uid, *dead_runs):
            runs.pop(uid, None)
        return tuple(runs)

    @property
    def litter(self):
        return [uid for runs in self.scratch.values() for uid in runs]


def spool_folder(edge, attempt):
    return edge.channel, attempt
