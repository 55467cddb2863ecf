"""A run's temporary files on shared storage: spools of Volume edges, and what sinks have staged."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphfarm_nodes.errors import NodeError
from graphfarm_proto import SCRATCH
from graphfarm_proto.control_pb2 import Storage

_TRIES = 20


class Scratch:
    def __init__(self, storage: Storage, run: str) -> None:
        self.data = Path(storage.data)
        self._storage, self._run = storage, run

    def spool(self, name: str) -> Path:
        return self._owned(self.data) / self._run / name

    def staging(self, name: str, target: Path) -> Path:
        """On the target's file system, so that a rename can publish it."""
        return self._owned(self._root_of(target)) / self._run / name

    def sweep(self, targets: Iterable[Path], dead_runs: Iterable[str]) -> set[str]:
        """Returns the runs whose folders remain."""
        roots, others = {self.data}, set[str]()
        for target in targets:
            with suppress(NodeError):
                roots.add(self._root_of(target))
        for owned in map(self._owned, roots):
            for run in (self._run, *dead_runs):
                shutil.rmtree(owned / run, ignore_errors=True)
            with suppress(OSError):  # it is not there, or other runs are using it
                others.update(folder.name for folder in owned.iterdir())
                owned.rmdir()
                owned.parent.rmdir()
        return others

    def _owned(self, root: Path) -> Path:
        return root / SCRATCH / self._storage.owner

    def _root_of(self, target: Path) -> Path:
        parent = target.parent.resolve()
        if self._storage.is_local:
            existing = next(folder for folder in (parent, *parent.parents) if folder.exists())
            is_alongside = existing.stat().st_dev == self.data.stat().st_dev and os.access(self.data, os.W_OK)
            return self.data if is_alongside else parent
        roots = [Path(root) for root in self._storage.durable if parent.is_relative_to(root)]
        if not roots:
            raise NodeError(f"'{target}' is not on the Graph's volume or a writable claim, so it would go with the pod")
        return max(roots, key=lambda root: len(root.parts))


def claim(folder: Path) -> None:
    """Raises FileExistsError if a drone that was given up for lost has begun the same task."""
    for _ in range(_TRIES - 1):
        with suppress(FileNotFoundError):  # another run's sweep has just removed an empty parent
            folder.mkdir(parents=True)
            return
    folder.mkdir(parents=True)
