"""The books: how many threads each farm has on each server, and which are in use."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from graphfarm.api.farm import FarmSpec
from graphfarm.scheduler.facts import Pool, Server

_MOST_TRIES = 20_000  # bounds the search for a placement

Load = tuple[float, int, str]  # a server's share of the farm's threads in use, its drones over all farms, its name


@dataclass
class Farm:
    spec: FarmSpec | None = None  # none once it is deleted, while its drones finish
    threads: dict[str, int] = field(default_factory=dict)
    used: Counter[str] = field(default_factory=Counter)
    free: dict[str, Load] = field(default_factory=dict)  # the servers that have room
    by_load: list[Load] = field(default_factory=list)  # the same, the least loaded first
    eligible: dict[Pool, frozenset[str]] = field(default_factory=dict)


class Capacity:
    def __init__(self) -> None:
        self.servers: dict[str, Server] = {}
        self.farms: defaultdict[str, Farm] = defaultdict(Farm)
        self.used: Counter[str] = Counter()  # by server, over all farms
        self._mounts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by claim and server

    def set_server(self, name: str, server: Server | None) -> None:
        if server:
            self.servers[name] = server
        else:
            self.servers.pop(name, None)
        for farm in self.farms.values():
            self._rate(farm, name)

    def set_farm(self, name: str, spec: FarmSpec | None) -> None:
        farm = self.farms[name]
        farm.spec = spec
        for server in self.servers:
            self._rate(farm, server)

    def book(self, farm: str, server: str, pool: Pool, count: int) -> None:
        self.farms[farm].used[server] += count
        self.used[server] += count
        for claim in pool.claims:
            self._mounts[claim] += Counter({server: count})  # drops what has reached zero
            if not self._mounts[claim]:
                del self._mounts[claim]
        for each in self.farms.values():
            self._note_room(each, server)

    def room(self, farm: Farm, server: str) -> int:
        room = farm.threads.get(server, 0) - farm.used[server]
        cap = self.cap(server)
        return room if cap is None else min(room, cap - self.used[server])

    def cap(self, server: str) -> int | None:
        return self.servers[server].max_threads if server in self.servers else None

    def eligible(self, farm: Farm, pool: Pool) -> frozenset[str]:
        """The servers that would take such a drone if they were empty."""
        if pool not in farm.eligible:
            names = {name for name, count in farm.threads.items() if count and self.servers[name].accepts(pool.drone)}
            farm.eligible[pool] = frozenset(names & {pool.home} or names)
        return farm.eligible[pool]

    def mounted_on(self, pool: Pool) -> set[str]:
        return {server for claim in pool.claims for server in self._mounts.get(claim, ())}

    def place(self, farm: Farm, pools: Sequence[Pool], avoid: Collection[str]) -> list[str] | None:
        """A server for each pool, the least loaded first, or none at all."""

        def options(pool: Pool) -> list[str]:
            mounted, eligible = self.mounted_on(pool), self.eligible(farm, pool)
            if len(mounted) > 1:
                return []
            free = mounted & farm.free.keys() if mounted else (server for _, _, server in farm.by_load)
            return _enough(pools, (server for server in free if server in eligible and server not in avoid))

        return _assign(pools, [options(pool) for pool in pools], lambda server: self.room(farm, server))

    def could_hold(self, farm: Farm, pools: Sequence[Pool], avoid: Collection[str]) -> bool:
        """Whether the farm would take all at once, if it were empty."""
        options = [_enough(pools, (name for name in self.eligible(farm, pool) if name not in avoid)) for pool in pools]
        return _assign(pools, options, farm.threads.__getitem__) is not None

    def _rate(self, farm: Farm, name: str) -> None:
        farm.threads.pop(name, None)
        farm.eligible.clear()
        if farm.spec and (server := self.servers.get(name)):
            for rule in farm.spec.servers:
                if rule.name == name or (rule.selector is not None and server.has_labels(rule.selector)):
                    cap = server.max_threads
                    farm.threads[name] = rule.threads if cap is None else min(cap, rule.threads)
                    break
        self._note_room(farm, name)

    def _note_room(self, farm: Farm, server: str) -> None:
        if load := farm.free.pop(server, None):
            del farm.by_load[bisect_left(farm.by_load, load)]
        if self.room(farm, server) > 0 and self.servers[server].is_ready:
            farm.free[server] = farm.used[server] / farm.threads[server], self.used[server], server
            insort(farm.by_load, farm.free[server])


def _enough(pools: Sequence[Pool], servers: Iterable[str]) -> list[str]:
    """With a server for each pool there is always one left, unless claims force pools together."""
    are_tied = len(pools) > 1 and any(pool.claims for pool in pools)
    return list(islice(servers, None if are_tied else len(pools)))


def _assign(pools: Sequence[Pool], options: Sequence[Collection[str]], room: Callable[[str], int]) -> list[str] | None:
    """Backtracks, since pools compete for servers, and those that share a claim must share a server."""
    if len(pools) == 1:
        return next(([server] for server in options[0]), None)
    if sum(map(room, set[str]().union(*options))) < len(pools):
        return None
    order = sorted(range(len(pools)), key=lambda index: len(options[index]))
    chosen: dict[int, str] = {}

    def candidates(index: int) -> Iterable[str]:
        taken = Counter(chosen.values())
        shared = {server for other, server in chosen.items() if pools[other].claims & pools[index].claims}
        fitting = (server for server in options[index] if taken[server] < room(server) and shared <= {server})
        return sorted(fitting, key=taken.__getitem__)

    trail = [iter(candidates(index)) for index in order[:1]]
    for _ in range(_MOST_TRIES):
        if len(chosen) == len(pools):
            return [chosen[index] for index in range(len(pools))]
        if not trail:
            break
        index = order[len(trail) - 1]
        chosen.pop(index, None)
        if (server := next(trail[-1], None)) is None:
            trail.pop()
        else:
            chosen[index] = server
            trail += [iter(candidates(following)) for following in order[len(trail) : len(trail) + 1]]
    return None
