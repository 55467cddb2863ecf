"""A `merge`, and the pointer that tells it which changes have been passed on.

Each attempt has a stamp, larger than those before it, which its commit records as a Delta application transaction. A
repeated commit finds its own there, and a commit that was given up for lost finds a larger one.
"""

import json
import re
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from deltalake import DeltaTable, Transaction

from graphfarm_drone.delta import changes, scans, writing
from graphfarm_drone.delta.changes import CHANGES, ROWS, UPDATED
from graphfarm_drone.delta.pending import Entry, Pending
from graphfarm_drone.delta.table import Table, next_version
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.sinks.base import PointerSink, Sink
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import is_s3
from graphfarm_nodes.query import HIDDEN, Relation, quote, quote_all
from graphfarm_nodes.types.merge import CHANGE, Merge

_PLAN = "plan.json"
_TRIES = 10  # while other writers keep making versions
_AGE = f"{HIDDEN}age"
_RECEIPT = re.compile(r"version (\d+): .*; checksum (\w+)")


class MergeSink(Sink[Merge]):
    """Its staging has a folder of ROWS and CHANGES for each version that it has set out to make."""

    def stage(self, rows: Relation) -> int:
        if not is_s3(self.settings.path):
            self.site.scratch.staging(self.attempt, self.site.data / self.settings.path)  # raises unless it will last
        staging, base = self.new_staging(), self._base()
        version = next_version(base)
        (folder := staging / str(version)).mkdir()
        count = changes.find(rows, self._table, base, self.settings.keys, folder, self.workspace)
        if self.site.is_overtaken and writing.count(self._changes(version), self.workspace)[1]:
            self.refuse_if_overtaken()
        decided = [entry for entry in self._pending.entries() if entry.version < version]
        own = Entry(version, max(time.time_ns(), self._stamp_of(base) + 1))
        (staging / _PLAN).write_text(json.dumps([own, *decided]))
        flush(staging / _PLAN)
        flush(staging)
        files = [*map(self._pending.file, filter(self._has_landed, decided)), folder / CHANGES]
        self._port = self._announcement(files, rows, base)
        return count

    def ports(self) -> dict[str, str]:
        return {"changes": self._port}

    def commit(self) -> str:
        staged, *carried = (Entry(*entry) for entry in json.loads((self.staging() / _PLAN).read_text()))
        own = self._land(staged)
        made = self._changes(own.version)
        inserted, updated = writing.count(made, self.workspace)
        if own == staged or not self._has_news(made, self._changes(staged.version)):
            carried.append(own)
        self._pending.note_carried(
            [*carried, *(entry for entry in self._pending.entries() if entry.stamp == own.stamp and entry != own)]
        )
        version = own.version if inserted or updated else own.version - 1
        if version < 0:
            return "no rows, and so no table yet"
        snapshot = self._table.open(version)
        checksum = self._table.checksum(snapshot)
        if version == own.version:
            self._table.place.settle(self._table.files(snapshot), version)
        return f"version {version}: {inserted:,} inserted, {updated:,} updated; checksum {checksum}"

    def inspect(self, receipt: str) -> None:
        if (found := _RECEIPT.fullmatch(receipt)) and self._table.checksum(self._table.open(int(found[1]))) != found[2]:
            raise NodeError(f"the files of version {found[1]} are damaged or have been replaced")

    def _land(self, staged: Entry) -> Entry:
        """Returns the entry that is in the table, or that needed no version."""
        for _ in range(_TRIES):
            base = self._base()
            if self._stamp_of(base) >= staged.stamp:
                tried = (Entry(int(folder.name), staged.stamp) for folder in self.staging().glob("[0-9]*"))
                if landed := next(filter(self._has_landed, tried), None):
                    return landed
                raise NodeError("a later run has merged into the table since this one staged its rows")
            entry = Entry(next_version(base), staged.stamp)
            if not (folder := self.staging() / str(entry.version)).exists():
                self._stage_again(staged, base, folder)
            if not any(writing.count(found := self._changes(entry.version), self.workspace)):
                return entry
            self._pending.add(entry, folder / CHANGES)
            try:
                mark = Transaction(self._application, entry.stamp)
                writing.write(self._table, base, found, self.settings.keys, mark, self.workspace)
            except NodeError:
                if next_version(self._table.latest()) == entry.version:
                    raise
            else:
                return entry
        raise NodeError(f"other writers changed the table {_TRIES} times while it tried to commit; run again")

    def _stage_again(self, staged: Entry, base: DeltaTable | None, folder: Path) -> None:
        rows = scans.load(self.staging() / str(staged.version) / ROWS, self.node, self.workspace)
        (draft := folder.with_name(f".{uuid4()}")).mkdir()
        changes.find(rows, self._table, base, self.settings.keys, draft, self.workspace)
        with suppress(OSError):  # another commit of this attempt was faster
            draft.rename(folder)
        flush(folder.parent)

    def _has_news(self, made: Relation, announced: Relation) -> bool:
        """Whether another writer's version has turned rows into changes that `stage` did not pass on."""
        if not any(writing.count(made, self.workspace)):
            return False
        condition = changes.same_key(self.settings.keys, made.table, announced.table)
        select = f"SELECT true FROM {made.table} ANTI JOIN {announced.table} ON {condition} LIMIT 1"
        return bool(self.workspace.db.execute(select).fetchall())

    def _announcement(self, files: list[Path], rows: Relation, base: DeltaTable | None) -> str:
        """The newest row for each key. It counts as inserted if any of its changes was an insert."""
        parts = [scans.load(file, self.node, self.workspace) for file in files]
        selects = [f"SELECT *, {age} AS {_AGE} FROM {part.table}" for age, part in enumerate(reversed(parts))]
        source = f"({' UNION ALL BY NAME '.join(selects)})"
        if base:  # an empty input may not know its columns
            source = f"(FROM {self._table.rows(base).table} WHERE false UNION ALL BY NAME FROM {source})"
        known = Relation("", source, self.workspace.columns(f"FROM {source}"))
        untyped = [f"NULL AS {quote(name)}" for name in rows.visible if not known.find(name)]
        keys, updated, newest = quote_all(filter(known.find, self.settings.keys)) or _AGE, UPDATED, ""
        if len(parts) > 1:
            updated = f"bool_and({UPDATED}) OVER (PARTITION BY {keys})"
            newest = f"QUALIFY {_AGE} = min({_AGE}) OVER (PARTITION BY {keys})"
        items = [*map(quote, known.visible), *untyped, f"if({updated}, 'updated', 'inserted') AS {CHANGE}"]
        return f"SELECT {', '.join(items)} FROM {source} {newest} ORDER BY {keys}"

    def _base(self) -> DeltaTable | None:
        place = self._table.place
        if (base := self._table.latest()) is None and not place.is_empty() and not place.has_log():
            raise NodeError(f"'{self.settings.path}' has files, but is not a Delta table; give a folder of its own")
        return base

    def _changes(self, version: int) -> Relation:
        return scans.load(self.staging() / str(version) / CHANGES, self.node, self.workspace)

    def _has_landed(self, entry: Entry) -> bool:
        """Another tool may have cleaned that version from the log. Then it is safer to take it that it has."""
        latest = self._table.latest()
        if entry.version >= next_version(latest):
            return False
        try:
            return self._stamp_of(self._table.open(entry.version)) == entry.stamp
        except NodeError:
            return self._stamp_of(latest) >= entry.stamp

    def _stamp_of(self, snapshot: DeltaTable | None) -> int:
        with self._table.plain_errors("open"):
            return (snapshot.transaction_version(self._application) if snapshot else None) or 0

    @property
    def _application(self) -> str:
        return "/".join(["graphfarm", *self.site.state.parts[-2:], self.node])

    @cached_property
    def _table(self) -> Table:
        return Table(self.settings.path, self.workspace)

    @cached_property
    def _pending(self) -> Pending:
        return Pending(self.node, self.settings.path, self.site)


class MergePointer(PointerSink):
    def advance(self) -> None:
        Pending(self.node, self.settings.of.path, self.site).clear_carried()
