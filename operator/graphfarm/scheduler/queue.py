"""The order in which waiting runs get their turn."""

import heapq
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from itertools import count

from graphfarm.scheduler.state import Agenda, Run


class FarmQueue:
    """The runs that wait for threads of one farm, by rank."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Run]] = []
        self._entries: dict[Run, int] = {}
        self._ties = count()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, run: Run) -> bool:
        return run in self._entries

    def add(self, run: Run) -> None:
        if run not in self._entries:
            self._entries[run] = next(self._ties)
            heapq.heappush(self._heap, (run.rank, self._entries[run], run))

    def discard(self, run: Run) -> None:
        self._entries.pop(run, None)
        while self._heap and self._entries.get(self._heap[0][2]) != self._heap[0][1]:
            heapq.heappop(self._heap)

    @property
    def head(self) -> Run:
        return self._heap[0][2]


class Turnstile:
    """Lets no more runs of one Graph through than its maxConcurrentRuns, in the order in which they came."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._inside: defaultdict[tuple[str, str], set[Run]] = defaultdict(set)
        self._waiting: defaultdict[tuple[str, str], OrderedDict[Run, None]] = defaultdict(OrderedDict)

    def join(self, runs: Sequence[Run]) -> None:
        """Those that an earlier operator has let through keep their places."""
        for run in runs:
            if run.started_at is None and not run.drones:
                self._waiting[_graph(run)][run] = None
            else:
                self._inside[_graph(run)].add(run)
        for run in runs:
            self._let_through(_graph(run))

    def holds_back(self, run: Run) -> bool:
        return run in self._waiting.get(_graph(run), ())

    def leave(self, run: Run) -> None:
        self._inside[_graph(run)].discard(run)
        self._waiting[_graph(run)].pop(run, None)
        self._let_through(_graph(run))

    def _let_through(self, graph: tuple[str, str]) -> None:
        inside, waiting = self._inside[graph], self._waiting[graph]
        while (run := next(iter(waiting), None)) and len(inside) < run.job.max_concurrent_runs:
            del waiting[run]
            inside.add(run)
            self._agenda.review(run)
        if not inside:
            del self._inside[graph], self._waiting[graph]


def _graph(run: Run) -> tuple[str, str]:
    return run.job.namespace, run.job.graph
