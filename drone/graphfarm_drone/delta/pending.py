"""Changes that a merge may have committed, and that no run which succeeded has passed on yet."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from posixpath import normpath
from typing import NamedTuple
from uuid import uuid4

from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.site import Site

_CARRIED = "carried.json"


class Entry(NamedTuple):
    version: int  # that it was to become
    stamp: int  # of the attempt that staged it; Delta records it with that version


class Pending:
    def __init__(self, node: str, path: str, site: Site) -> None:
        self._origin = site.origin
        self._folder = site.state / f"merge-{sha256(f'{node} {normpath(path)}'.encode()).hexdigest()[:16]}"

    def entries(self) -> list[Entry]:
        """The oldest first."""
        return sorted(Entry(*map(int, file.stem.split("-"))) for file in self._folder.glob("*.arrow"))

    def file(self, entry: Entry) -> Path:
        return self._folder / f"{entry.version}-{entry.stamp}.arrow"

    def add(self, entry: Entry, changes: Path) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.link(changes, self.file(entry))
        for folder in (self._folder, self._folder.parent):
            flush(folder)

    def note_carried(self, entries: Iterable[Entry]) -> None:
        """These need no further run, once this one or a retry of it has succeeded."""
        if self._folder.exists():
            (draft := self._folder / f".{uuid4()}").write_text(json.dumps({self._origin: list(entries)}))
            flush(draft)
            draft.replace(self._folder / _CARRIED)

    def clear_carried(self) -> None:
        with suppress(FileNotFoundError):
            for entry in json.loads((self._folder / _CARRIED).read_text()).get(self._origin, ()):
                self.file(Entry(*entry)).unlink(missing_ok=True)
