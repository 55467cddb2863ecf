"""All live drones. Each holds a thread from before it is launched until it is gone."""

from collections import defaultdict
from collections.abc import Callable, Collection

from graphfarm.api.values import seconds
from graphfarm.scheduler.actions import Launch, Rest, Stop, Welcome
from graphfarm.scheduler.capacity import Capacity
from graphfarm.scheduler.facts import Job, Pool
from graphfarm.scheduler.refusals import Refusals
from graphfarm.scheduler.state import Agenda, Drone, Life, Run


class Fleet:
    def __init__(self, agenda: Agenda, capacity: Capacity, new_name: Callable[[Job], str]) -> None:
        self._agenda, self._capacity, self._new_name = agenda, capacity, new_name
        self.refusals = Refusals(agenda)
        self.drones: dict[str, Drone] = {}
        self.warm: dict[Drone, None] = {}  # the longest idle first
        self.leaving: dict[Drone, None] = {}  # draining or stopping
        self._warm_by_pool: defaultdict[str, dict[Drone, None]] = defaultdict(dict)

    def add(self, drone: Drone) -> None:
        self.drones[drone.name] = drone
        self._capacity.book(drone.farm, drone.server, drone.pool, +1)

    def remove(self, drone: Drone) -> None:
        self._detach(drone)
        self.leaving.pop(drone, None)
        del self.drones[drone.name]
        self._capacity.book(drone.farm, drone.server, drone.pool, -1)

    def launch(self, run: Run, kind: str, server: str) -> None:
        job = run.job
        drone = Drone(self._new_name(job), job.namespace, job.farm, server, kind, job.pools[kind], self._agenda.now)
        self.add(drone)
        self.attach(drone, run)
        self._agenda.do(Launch(drone.name, job, kind, server))

    def attach(self, drone: Drone, run: Run) -> None:
        self._detach(drone)
        drone.run, drone.revision, run.drones[drone.name] = run, 0, drone
        self._agenda.review(run)
        if drone.life is Life.READY:
            self.welcome(drone, run)

    def welcome(self, drone: Drone, run: Run) -> None:
        drone.life, drone.has_started, drone.since, drone.problem = Life.READY, True, self._agenda.now, None
        run.failed_starts, run.staffed_at = 0, min(run.staffed_at, self._agenda.now)
        self._agenda.do(Welcome(drone.name, run.job, drone.kind))

    def warm_for(self, farm: str, pool: Pool, avoid: Collection[str]) -> Drone | None:
        """The one that was last in use, so that those which are not needed run out."""
        eligible = self._capacity.eligible(self._capacity.farms[farm], pool)
        idle = reversed(self._warm_by_pool.get(pool.name, {}))
        return next((drone for drone in idle if drone.server in eligible and drone.server not in avoid), None)

    def release(self, drone: Drone) -> None:
        """Its run is done with it."""
        if drone.is_draining or not drone.is_idle or not self._keep_warm(drone):
            self.stop(drone)
            return
        self._detach(drone)
        drone.since = self._agenda.now
        self.warm[drone] = self._warm_by_pool[drone.pool.name][drone] = None
        self._agenda.do(Rest(drone.name))
        self._agenda.review(drone)

    def review_warm(self, drone: Drone) -> None:
        if drone in self.warm and self._agenda.has_come(drone.since + self._keep_warm(drone), drone):
            self.stop(drone)

    def drain(self, drone: Drone) -> None:
        if drone.run is None:
            self.stop(drone)
        else:
            drone.is_draining, self.leaving[drone] = True, None
            self._agenda.review(drone.run)

    def stop(self, drone: Drone) -> None:
        if drone.life is not Life.STOPPING:
            self._detach(drone)
            drone.life, drone.task, self.leaving[drone] = Life.STOPPING, None, None
            self._agenda.do(Stop(drone.name))

    def _keep_warm(self, drone: Drone) -> float:
        spec = self._capacity.farms[drone.farm].spec
        return seconds(spec.keep_warm) if spec else 0

    def _detach(self, drone: Drone) -> None:
        if drone.run:
            del drone.run.drones[drone.name]
            self._agenda.review(drone.run)
            drone.run = None
            drone.spools.clear()
            drone.garbage.clear()
        if drone in self.warm:
            del self.warm[drone], self._warm_by_pool[drone.pool.name][drone]
            if not self._warm_by_pool[drone.pool.name]:
                del self._warm_by_pool[drone.pool.name]
