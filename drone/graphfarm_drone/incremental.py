"""`incremental: true`: which files a `read` has yet to take, and its pointer, which lists those that it has taken.

A run freezes its list among its kept outputs before it reads. The pointer takes the stamps of that list, and not those
at the time of reading, so a file that changes in between is read again.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, ValidationError

from graphfarm_drone.formats.finding import File, Selection, find
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.sinks.base import PointerSink
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import NULL
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import node_of
from graphfarm_nodes.types.read import Read

_PATHS_TIDIED = 3  # at each commit, which adds one at most


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: Literal[1] = 1
    files: dict[str, dict[str, str]] = {}  # stamps by name, under the `path` that found them, the oldest first
    columns: dict[str, str] = {}


def selection_of(step: str, settings: Read, workspace: Workspace) -> Selection:
    if settings.incremental:
        return Backlog(node_of(step), settings.path, workspace)
    return Selection(settings.path, workspace)


class Backlog(Selection):
    def __init__(self, node: str, path: str, workspace: Workspace) -> None:
        super().__init__(path, workspace)
        name = quote(node, safe="")
        self._pointer = workspace.site.state / f"{name}.files.json"
        self._list, self._columns = (workspace.site.kept / f"{name}.{kind}.json" for kind in ("files", "columns"))

    def files(self) -> list[File]:
        """As they are now."""
        frozen, found = self._frozen(), super().files()
        if frozen is None:
            taken = {name: stamp for files in _load(self._pointer).files.values() for name, stamp in files.items()}
            new = {file.name: file.stamp for file in found if taken.get(file.name) != file.stamp}
            _save(_Record(files={self.path: new}), self._list, replaces=False)
            if (frozen := _load(self._list).files[self.path]) != new:  # another task was first, and may have seen more
                found = super().files()
        if gone := frozen.keys() - {file.name for file in found}:
            raise NodeError(f"'{min(gone)}' has been removed since the run listed it; start a new run, not a retry")
        return [file for file in found if file.name in frozen]

    def last_columns(self) -> Mapping[str, str]:
        return _load(self._pointer).columns

    def note_columns(self, select: str, demand: Demand) -> None:
        """The type of an unused column was never found out."""
        columns = {name: kind if demand.uses(name) else NULL for name, kind in self.workspace.columns(select).items()}
        _save(_Record(columns=columns), self._columns)

    def advance(self) -> None:
        if (frozen := self._frozen()) is None:
            raise NodeError(f"its list of files, {self._list}, has been removed; start a new run")
        before = _load(self._pointer)
        files = {
            path: {name: stamp for name, stamp in stamps.items() if name not in frozen}
            for path, stamps in before.files.items()
        }
        files[self.path] = files.get(self.path, {}) | frozen
        for path in list(files)[:_PATHS_TIDIED]:
            files[path] = self._remaining(path, files.pop(path))
        columns = _load(self._columns).columns or before.columns
        _save(_Record(files={path: each for path, each in files.items() if each}, columns=columns), self._pointer)

    def _remaining(self, path: str, stamps: dict[str, str]) -> dict[str, str]:
        with suppress(NodeError):  # what cannot be listed may still be there
            return {file.name: stamps[file.name] for file in find(path, self.workspace) if file.name in stamps}
        return stamps

    def _frozen(self) -> dict[str, str] | None:
        """A retry takes over the list of the run that it repeats, unless its path is another."""
        if not self._list.exists() and (before := self.workspace.site.kept_before):
            earlier = _load(before / self._list.name)
            if self.path in earlier.files:
                _save(_load(before / self._columns.name), self._columns, replaces=False)
                _save(earlier, self._list, replaces=False)
        return _load(self._list).files.get(self.path)


class ReadPointer(PointerSink):
    def advance(self) -> None:
        Backlog(self.node, self.settings.of.path, self.workspace).advance()


def _load(path: Path) -> _Record:
    try:
        return _Record.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return _Record()
    except ValidationError:
        raise NodeError(
            f"{path} is damaged, or is from a later version of graphfarm; delete it to read all files again"
        ) from None


def _save(record: _Record, path: Path, *, replaces: bool = True) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}")
    try:
        draft.write_text(record.model_dump_json(indent=1))
        flush(draft)
        with suppress(FileExistsError):
            (os.replace if replaces else os.link)(draft, path)
        flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)
