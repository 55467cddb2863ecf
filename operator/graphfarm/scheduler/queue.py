"""The order in which waiting runs get their turn."""

from bisect import bisect_left, insort
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence

from graphfarm.scheduler.state import Agenda, Run

_Entry = tuple[tuple[float, ...], int, Run]


class Ranking:
    """Runs by a key, the lowest first."""

    def __init__(self) -> None:
        self._entries: dict[Run, _Entry] = {}
        self._sorted: list[_Entry] = []

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Run]:
        return (run for _, _, run in self._sorted)

    @property
    def head(self) -> Run:
        return self._sorted[0][2]

    def add(self, run: Run, *key: float) -> None:
        """Among equal keys, it goes by rank."""
        self.discard(run)
        self._entries[run] = (*key, run.rank), run.arrival, run
        insort(self._sorted, self._entries[run])

    def discard(self, run: Run) -> None:
        if entry := self._entries.pop(run, None):
            del self._sorted[bisect_left(self._sorted, entry)]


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
