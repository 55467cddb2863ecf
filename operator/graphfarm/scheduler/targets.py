"""Lets one drone at a time commit to each target."""

from collections import defaultdict
from math import inf
from posixpath import normpath

from graphfarm.compiler.plan import Stage
from graphfarm.scheduler.state import Agenda, Drone, Run

STOPS_WITHIN = 15.0  # by then a drone that was told to stop is taken to have, even if its server cannot say so

Target = tuple[str, str | None, str]  # namespace, volume, and what a sink publishes to


class Targets:
    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._holders: defaultdict[Target, dict[Drone, float]] = defaultdict(dict)  # each until when
        self._held: defaultdict[Drone, dict[Target, None]] = defaultdict(dict)
        self._waiting: defaultdict[Target, dict[Run, None]] = defaultdict(dict)

    def is_free(self, run: Run, sink: Stage) -> bool:
        """If not, the run is reviewed when it may be."""
        target = _target(run, sink)
        if target not in self._holders or self._agenda.has_come(max(self._holders[target].values()), run):
            return True
        self._waiting[target][run] = None
        return False

    def hold(self, drone: Drone, run: Run, sink: Stage) -> None:
        target = _target(run, sink)
        self._holders[target][drone], self._held[drone][target] = inf, None

    def let_lapse(self, drone: Drone) -> None:
        """A drone that is given up for lost may still be committing."""
        for target in self._held.get(drone, ()):
            self._holders[target][drone] = self._agenda.now + STOPS_WITHIN
            self._agenda.review(*self._waiting.pop(target, ()))

    def release(self, drone: Drone) -> None:
        for target in self._held.pop(drone, ()):
            del self._holders[target][drone]
            if not self._holders[target]:
                del self._holders[target]
            self._agenda.review(*self._waiting.pop(target, ()))


def _target(run: Run, sink: Stage) -> Target:
    return run.job.namespace, run.job.volume, normpath(sink.root.type.target or f"{run.job.graph}/{sink.name}")
