"""Keeps the right number of drones on each admitted run: replacements, extras by fair share, and releases."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from math import inf

from graphfarm.scheduler.admission import MOST_OVERTAKEN, Admission
from graphfarm.scheduler.capacity import Capacity
from graphfarm.scheduler.dispatch import Dispatcher
from graphfarm.scheduler.fleet import Fleet
from graphfarm.scheduler.queue import Ranking
from graphfarm.scheduler.state import Agenda, Drone, Life, Run

PATIENCE = 0.25  # tasks that wait less are reached sooner by the drones at work than by a new one
_LINGER = 5.0  # how long a run that has the farm to itself keeps an extra drone idle


class Staffing:
    def __init__(
        self, agenda: Agenda, capacity: Capacity, fleet: Fleet, admission: Admission, dispatcher: Dispatcher
    ) -> None:
        self._agenda, self._capacity, self._fleet = agenda, capacity, fleet
        self._admission, self._dispatcher = admission, dispatcher
        self.short: dict[Run, None] = {}  # they have lost their only drone of some kind
        self._hungry: defaultdict[str, Ranking] = defaultdict(Ranking)  # by farm: they could use more
        self._rich: defaultdict[str, Ranking] = defaultdict(Ranking)  # by farm: they could do with fewer

    def review(self, run: Run) -> None:
        self.short.pop(run, None)
        self._hungry[run.job.farm].discard(run)
        self._rich[run.job.farm].discard(run)
        self._release_dispensable(run)
        if not run.is_admitted:
            return
        lacking = [kind for kind in run.needed_kinds if not run.crew(kind) and self._dispatcher.has_work(run, kind)]
        if lacking and not (self._may_grow(run, len(lacking)) and self._admission.hire(run, lacking)):
            if any(drone.task for drone in run.drones.values()):
                self.short[run] = None
            else:
                self._requeue(run)
            return
        if self._wanted_kind(run):
            self._hungry[run.job.farm].add(run, len(run.drones))
        crew = run.crew()
        if len(crew) > len({drone.kind for drone in crew}):
            self._rich[run.job.farm].add(run, -len(crew))

    def share_out(self) -> None:
        """Free threads go to the runs with the fewest drones. Those with the most give way to whoever is in want."""
        for farm in self._hungry:
            claimed = self._admission.claimed.get(farm, set())
            if self._feed(farm, claimed):
                return
            starved = next(iter(self._hungry[farm]), None)
            if queue := self._admission.queues[farm]:
                self._reclaim(farm, claimed, more_than=0, count=max(len(queue), len(queue.head.needed_kinds)))
            elif starved and (kind := self._wanted_kind(starved)):
                servers = self._capacity.eligible(self._capacity.farms[farm], starved.job.pools[kind])
                self._admission.evict_warm(servers, 1)
                self._reclaim(farm, servers, more_than=len(starved.crew()) + 1, count=1)

    def drain_excess(self) -> None:
        """After a quota has been lowered: idle drones go first, then extras, then those of the youngest run."""

        def expendability(drone: Drone) -> tuple[bool, bool, float]:
            run = drone.run
            return not run, bool(run and len(run.crew(drone.kind)) > 1), run.job.created_at if run else 0

        staying: defaultdict[str, list[Drone]] = defaultdict(list)
        for drone in self._fleet.drones.values():
            if drone not in self._fleet.leaving:
                staying[drone.server].append(drone)
        for server, drones in staying.items():
            farms = {drone.farm: self._capacity.farms[drone.farm] for drone in drones}
            limits = {name: farm.threads.get(server, 0) for name, farm in farms.items() if farm.spec}
            for farm, limit in [*limits.items(), (None, self._capacity.cap(server))]:
                counted = [drone for drone in drones if farm in (None, drone.farm) and drone not in self._fleet.leaving]
                while limit is not None and len(counted) > limit:
                    counted.remove(drone := max(counted, key=expendability))
                    self._fleet.drain(drone)

    def _feed(self, farm: str, claimed: set[str]) -> bool:
        """One drone, for the poorest run that can use one. Returns whether there was any."""
        for run in () if self._admission.is_exhausted(farm, claimed) else islice(self._hungry[farm], MOST_OVERTAKEN):
            if (kind := self._wanted_kind(run)) and self._admission.hire(run, [kind], claimed):
                return True
        return False

    def _reclaim(self, farm: str, servers: Collection[str], more_than: int, count: int) -> None:
        if not self._rich[farm] or sum(drone.server in servers for drone in self._fleet.leaving) >= count:
            return
        for run in self._rich[farm]:
            if len(run.crew()) <= more_than:
                return
            spare = [drone for drone in self._spare(run) if drone.server in servers]
            if spare:
                self._fleet.drain(min(spare, key=lambda drone: (bool(drone.task), len(drone.spools))))
                return

    def _wanted_kind(self, run: Run) -> str | None:
        if not self._may_grow(run, 1):
            return None
        for kind, ready in run.progress.ready.items():
            crew = run.crew(kind) if ready else []
            starting = sum(drone.life is Life.STARTING for drone in crew)
            # Starts cost CPU, so the crew at most triples at a time.
            if starting < min(len(ready), 2 * (len(crew) - starting)):
                is_warm = self._fleet.warm_for(run.job.farm, run.job.pools[kind], ())
                since = max(run.progress.backlog_since[kind], run.staffed_at)
                if self._agenda.has_come(since + (PATIENCE / 10 if is_warm else PATIENCE), run):
                    return kind
        return None

    def _may_grow(self, run: Run, count: int) -> bool:
        return len(run.drones) + count <= (self._admission.most_drones(run) or inf)

    def _spare(self, run: Run) -> list[Drone]:
        """All but one drone of each kind, keeping one that has started."""
        crew = sorted(run.crew(), key=lambda drone: drone.life is Life.READY)
        kept = {drone.kind: drone for drone in crew}
        return [drone for drone in crew if kept[drone.kind] is not drone]

    def _release_dispensable(self, run: Run) -> None:
        """A drone stays until its results are stored, so that a new operator can learn them from one or the other."""
        for drone in list(run.drones.values()):
            if not (drone.task or drone.spools) and drone.revision <= run.stored and self._is_surplus(run, drone):
                self._fleet.release(drone)

    def _is_surplus(self, run: Run, drone: Drone) -> bool:
        if drone.is_draining or drone.kind not in run.needed_kinds:
            return True
        if run.finished_at is None and not (drone.is_idle and self._agenda.has_come(drone.since + _LINGER, run)):
            return False
        return any(other.life is Life.READY and other is not drone for other in run.crew(drone.kind))

    def _requeue(self, run: Run) -> None:
        """It gives up what it holds, so that two runs never wait for each other's threads."""
        for drone in list(run.drones.values()):
            for spool in filter(run.progress.is_wanted, drone.spools):
                run.progress.reset(spool.edge.producer.region, self._agenda.now)
            self._fleet.release(drone)
        run.is_admitted, run.staffed_at = False, inf
        self._agenda.review(run)
