"""Where a run's files are: its scratch, its kept outputs, and what its Graph remembers."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphfarm_drone.scratch import Scratch
from graphfarm_proto import KEPT_BY
from graphfarm_proto.control_pb2 import Storage


class Site:
    def __init__(self, storage: Storage, run: str) -> None:
        self.run, self.origin = run, storage.origin or run  # a retry has the origin of the run that it repeats
        self.data, self.scratch = Path(storage.data), Scratch(storage, run)
        self.kept = self.data / storage.kept  # lasts as long as the run exists
        self.kept_before = self.data / storage.kept_before if storage.kept_before else None
        self.state = self.data / storage.state  # lasts, and is shared by all runs of the Graph
        self.unfinished = self.state / "unfinished"  # names the runs that may have appended since the pointers moved
        self.is_overtaken = storage.is_overtaken
        self._sweeps_kept = bool(storage.kept) and not storage.is_local

    def sweep_kept(self, dead_runs: Iterable[str]) -> list[str]:
        """Returns the runs whose kept outputs remain."""
        for name in dead_runs:
            if name.startswith(KEPT_BY):
                shutil.rmtree(self.kept.with_name(name.removeprefix(KEPT_BY)), ignore_errors=True)
        with suppress(OSError):  # nothing is kept
            return [KEPT_BY + folder.name for folder in self.kept.parent.iterdir() if self._sweeps_kept]
        return []
