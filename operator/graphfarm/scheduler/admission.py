"""Gives a waiting run one drone of each kind that it needs, all or none, so that no mix of runs can deadlock."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from graphfarm.api.status import Phase
from graphfarm.scheduler.actions import Store
from graphfarm.scheduler.capacity import Capacity
from graphfarm.scheduler.fleet import Fleet
from graphfarm.scheduler.queue import Ranking
from graphfarm.scheduler.state import Agenda, Run

MOST_OVERTAKEN = 16  # how far down a queue to look for runs that can use the servers which those ahead cannot


class Admission:
    def __init__(self, agenda: Agenda, capacity: Capacity, fleet: Fleet) -> None:
        self._agenda, self._capacity, self._fleet = agenda, capacity, fleet
        self.queues: defaultdict[str, Ranking] = defaultdict(Ranking)
        self.parked: dict[Run, None] = {}  # they would not fit even on an empty farm, so they hold up nobody
        self.claimed: dict[str, set[str]] = {}  # by farm: the servers that the head of its queue waits for

    def enqueue(self, run: Run) -> None:
        self.withdraw(run)
        if run.started_at is None and (refusal := self._refusal(run)):
            run.progress.end(Phase.FAILED, refusal)
            self._agenda.review(run)
        elif obstacle := self._obstacle(run):
            self.parked[run], run.waiting = None, obstacle
        else:
            self.queues[run.job.farm].add(run)
            run.waiting = f"Waiting for a free thread of Farm '{run.job.farm}'"
            if mounted := {server for pool in run.needed_pools for server in self._capacity.mounted_on(pool)}:
                run.waiting += f", or for its claims to come free on {', '.join(sorted(mounted))}"

    def withdraw(self, run: Run) -> None:
        self.parked.pop(run, None)
        self.queues[run.job.farm].discard(run)

    def admit(self) -> None:
        """Farms take turns by the rank of their heads, since they may share a server's cap or a claim."""
        self.claimed.clear()
        capped: set[str] = set()
        awaited: set[str] = set()  # mounted claims, which must come free before they can move to another farm
        queues = [(queue.head.rank, name, queue) for name, queue in self.queues.items() if queue]
        for _, name, queue in sorted(queues):
            claimed = self.claimed[name] = set(capped)
            blocked = self._admit_from(name, queue, claimed, awaited)
            if len(queues) > 1:
                capped.update(server for server in claimed if self._capacity.cap(server) is not None)
                pools = (pool for run in blocked for pool in run.needed_pools if self._capacity.mounted_on(pool))
                awaited.update(*(pool.claims for pool in pools))

    def hire(self, run: Run, kinds: Sequence[str], avoid: Collection[str] = ()) -> bool:
        """Gives the run one more drone of each kind, warm ones first, or none at all."""
        job, refused = run.job, self._fleet.refusals.of(run)
        if None in refused:
            return False
        avoid = {*avoid, *filter(None, refused)} if refused else avoid
        warm = {kind: self._fleet.warm_for(job.farm, job.pools[kind], avoid) for kind in kinds}
        cold = [kind for kind in kinds if not warm[kind]]
        servers = self._capacity.place(self._capacity.farms[job.farm], [job.pools[kind] for kind in cold], avoid)
        if servers is None:
            return False
        for drone in filter(None, warm.values()):
            self._fleet.attach(drone, run)
        for kind, server in zip(cold, servers, strict=True):
            self._fleet.launch(run, kind, server)
        return True

    def is_exhausted(self, farm: str, claimed: set[str]) -> bool:
        """Whether nobody could be hired outside the claimed servers."""
        is_full = self._capacity.farms[farm].free.keys() <= claimed
        return is_full and all(drone.server in claimed or drone.farm != farm for drone in self._fleet.warm)

    def most_drones(self, run: Run) -> int | None:
        spec = self._capacity.farms[run.job.farm].spec
        return min(filter(None, [run.job.threads, spec.threads_per_run if spec else None]), default=None)

    def evict_warm(self, servers: Collection[str], count: int) -> None:
        """Idle drones of other pools give way to work."""
        count -= sum(drone.server in servers for drone in self._fleet.leaving if not drone.run)
        for drone in [drone for drone in self._fleet.warm if drone.server in servers][: max(count, 0)]:
            self._fleet.stop(drone)

    def _admit_from(self, name: str, queue: Ranking, claimed: set[str], awaited: set[str]) -> list[Run]:
        """Returns the runs at the head that must wait."""
        farm, blocked = self._capacity.farms[name], list[Run]()
        while queue and len(blocked) < MOST_OVERTAKEN:
            run, pools = queue.head, queue.head.needed_pools
            queue.discard(run)
            if self._is_barred(run):
                self._reconsider(run)
            elif not any(pool.claims & awaited for pool in pools) and self.hire(run, run.needed_kinds, claimed):
                run.is_admitted = True
            elif self._obstacle(run):
                self._reconsider(run)
            else:
                blocked.append(run)
                for pool in pools:
                    claimed |= self._capacity.mounted_on(pool) or self._capacity.eligible(farm, pool)
                if self.is_exhausted(name, claimed):
                    break
        for run in blocked:
            queue.add(run)
        if blocked and self._fleet.warm:
            self.evict_warm(claimed, max(len(queue), len(blocked[0].needed_kinds)))
        return blocked

    def _reconsider(self, run: Run) -> None:
        self.enqueue(run)
        self._agenda.do(Store(run.job.uid, is_urgent=False))

    def _is_barred(self, run: Run) -> str | None:
        job, spec = run.job, self._capacity.farms[run.job.farm].spec
        if spec and spec.namespaces is not None and job.namespace not in spec.namespaces:
            return f"Farm '{job.farm}' is not open to the namespace '{job.namespace}'"
        if (most := self.most_drones(run)) and most < len(run.needed_kinds):
            return f"{_needs(run)}, but threads or the Farm's threadsPerRun allow it only {most}"
        return None

    def _refusal(self, run: Run) -> str | None:
        """A farm without any thread is paused or has yet to get its servers, which is worth waiting for."""
        kinds, threads = len(run.needed_kinds), self._capacity.farms[run.job.farm].threads.values()
        if kinds > 1 and 0 < sum(threads) < kinds:
            return f"{_needs(run)}, but Farm '{run.job.farm}' has only {sum(threads)} threads"
        return self._is_barred(run)

    def _obstacle(self, run: Run) -> str | None:
        name, farm = run.job.farm, self._capacity.farms[run.job.farm]
        pools, refused = run.needed_pools, self._fleet.refusals.of(run)
        if farm.spec is None:
            return f"Waiting for Farm '{name}', which does not exist"
        if barred := self._is_barred(run):
            return f"Waiting, because {barred}"
        if None in refused or (refused and not self._capacity.could_hold(farm, pools, set(filter(None, refused)))):
            return f"Waiting for room: {next(reversed(refused.values()))}"
        if not self._capacity.could_hold(farm, pools, ()):
            return (
                f"Waiting for servers: Farm '{name}' has too few threads on servers that are ready, not cordoned, "
                "and suit the drones' nodeSelector, tolerations and claims"
            )
        return None


def _needs(run: Run) -> str:
    return f"the graph needs {len(run.needed_kinds)} kinds of drone at once"
