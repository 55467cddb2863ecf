"""Reads the used columns of files without a schema into a temporary table, and gives each its type.

There are three ways, each slower than the one before, which it takes over from when that fails:

1. DuckDB parses, checks and converts in one parallel pass, by the readings that the first rows suggest.
2. DuckDB parses, and the readings are then found from all of the text.
3. Python parses, which takes any format and knows the line of each row.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby, islice

import duckdb

from graphfarm_drone.formats.columns import Table, Wishes
from graphfarm_drone.formats.rejects import Reject, Rejects, place, shown
from graphfarm_drone.formats.sharing import text_share
from graphfarm_drone.formats.source import Row, Source, TextSource, field
from graphfarm_drone.formats.spool import FILE, file_number, new_table, spool
from graphfarm_drone.formats.values import inference
from graphfarm_drone.formats.values.reading import Hints, Reading
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import literal
from graphfarm_nodes.splitting import Partition

_GIVES_UP = (duckdb.InvalidInputException, duckdb.NotImplementedException, duckdb.ConversionException)
_UNUSED = "CAST(NULL AS VARCHAR)"
_SAMPLED_FILES = 4
_SAMPLED_ROWS = 1000


class Loader:
    def __init__(self, sources: Sequence[Source], wishes: Wishes, rejects: Rejects, workspace: Workspace) -> None:
        self._sources, self._wishes, self._rejects, self._workspace = sources, wishes, rejects, workspace
        self._db = workspace.db
        self._table = new_table()
        self._slots: dict[str, str] = {}  # the table's name for each used column, by its name in lower case

    def load(self) -> Table:
        if all(map(_dialect, self._sources)):
            with suppress(*_GIVES_UP):
                if (readings := self._load_typed(_alike(self._sources))) is not None:
                    for name, reading in readings.items():
                        self._refuse_doubt(name, reading)
                    return self._result({name: self._slot(name) for name in readings}, readings)
        self._db.execute(f"CREATE OR REPLACE TEMP TABLE {self._table} ({FILE} INTEGER)")
        for first, group in _alike(self._sources):
            self._load_text(first, group)
        return self._convert()

    def load_share(self, partition: Partition) -> Table | None:
        """By the first way alone. If it gives a table in every partition, `load` would give the same rows."""
        sources = [source for source in self._sources if isinstance(source, TextSource) and source.dialect]
        if len(sources) < len(self._sources):
            return None
        share = text_share(sources, partition, self._workspace)
        try:
            readings = self._load_typed((min(share) + first, group) for first, group in _alike(list(share.values())))
        except _GIVES_UP:
            return None
        if readings is None or any(
            self._may_be_spoilt(name, reading) and inference.may_spoil(self._db, self._table, self._text(name))
            for name, reading in readings.items()
        ):
            return None
        return self._result({name: self._slot(name) for name in readings}, readings)

    def _load_typed(self, groups: Iterable[tuple[int, list[Source]]]) -> dict[str, Reading] | None:
        if any(map(self._is_nested, self._used())):
            return None
        samples = [
            (source, [row.cells for row in islice(source.rows(), _SAMPLED_ROWS) if isinstance(row, Row)])
            for source in self._sources[:_SAMPLED_FILES]
        ]
        readings = {}
        for name in self._used():
            columns = ((index, rows) for source, rows in samples if (index := source.index(name)) is not None)
            cells = {row[index] for index, rows in columns for row in rows if index < len(row)}
            witnesses = {cell for cell in cells if cell is not None and cell not in self._wishes.settings.nulls}
            readings[name] = inference.propose(self._text(name), witnesses, self._hints(name))
            if readings[name].doubt and self._hints(name).minds_doubt:
                return None
        values, checked = ["*"], [FILE]
        for name, reading in readings.items():
            slot = self._slot(name)
            values.append(f"{reading.value or 'NULL'} AS {slot}_value")
            checked.append(f"{reading.checked(self._text(name), f'{slot}_value')} AS {slot}")
        for earlier, (first, group) in enumerate(groups):
            verb = f"INSERT INTO {self._table}" if earlier else f"CREATE TEMP TABLE {self._table} AS"
            rows = f"SELECT {', '.join(values)} FROM ({self._parsed(first, group, hastily=True)})"
            self._db.execute(f"{verb} SELECT {', '.join(checked)} FROM ({rows})")
        return readings

    def _load_text(self, first: int, group: Sequence[Source]) -> None:
        if _dialect(group[0]):
            with suppress(*_GIVES_UP):
                self._insert(self._parsed(first, group, hastily=False))
                return
        if len(group) > 1:  # one bad file does not slow down the others
            for number, source in enumerate(group, first):
                self._load_text(number, [source])
            return
        [source] = group
        with spool(self._accepted(source), self._workspace) as rows:
            if source.names:
                self._insert(f"SELECT {first} AS {FILE}{self._fields(source, _cell)} FROM {rows}")

    def _parsed(self, first: int, group: Sequence[Source], *, hastily: bool) -> str:
        sources = [source for source in group if isinstance(source, TextSource)]
        indices = [index for name in self._used() if (index := group[0].index(name)) is not None]
        rows = sources[0].parsed([source.path for source in sources], indices, hastily=hastily)
        return f"SELECT {file_number(first, len(group))} AS {FILE}{self._fields(group[0], field)} FROM ({rows})"

    def _fields(self, source: Source, cell: Callable[[int], str]) -> str:
        indices = {name: source.index(name) for name in self._used()}
        return "".join(f", {_UNUSED if at is None else cell(at)} AS {self._slot(name)}" for name, at in indices.items())

    def _insert(self, select: str) -> None:
        present = self._workspace.columns(f"FROM {self._table}")
        if missing := [slot for slot in map(self._slot, self._used()) if slot not in present]:
            if not self._db.execute(f"FROM {self._table} LIMIT 1").fetchall():
                self._db.execute(f"CREATE OR REPLACE TEMP TABLE {self._table} AS FROM ({select}) LIMIT 0")
            else:
                self._db.execute("".join(f"ALTER TABLE {self._table} ADD COLUMN {slot} VARCHAR;" for slot in missing))
        self._db.execute(f"INSERT INTO {self._table} BY NAME {select}")

    def _accepted(self, source: Source) -> Iterator[Sequence[str | None]]:
        for row in source.rows():
            if isinstance(row, Reject):
                self._rejects.add(row)
            else:
                yield row.cells

    def _convert(self) -> Table:
        """Declared types go first: a row that they reject has no say in the types of the others."""
        declared = {name: self._confirm(name) for name in self._used() if self._hints(name).declared}
        self._reject_misfits(declared)
        readings = {name: declared.get(name) or self._confirm(name) for name in self._used()}
        return self._result({name: found.value or self._text(name) for name, found in readings.items()}, readings)

    def _confirm(self, name: str) -> Reading:
        text, hints = self._text(name), self._hints(name)
        if not hints.declared and self._is_nested(name):
            nested = Reading(text, f"TRY_CAST({text} AS JSON)", f"{text}[1] IN ('[', '{{')")
            return Reading(text) if inference.misfits(self._db, self._table, text, nested, 1) else nested
        reading = inference.confirm(self._db, self._table, text, hints)
        self._refuse_doubt(name, reading)
        return reading

    def _may_be_spoilt(self, name: str, reading: Reading) -> bool:
        hints = self._hints(name)
        return hints.interpreted and not (reading.doubt or reading.value or hints.declared)

    def _refuse_doubt(self, name: str, reading: Reading) -> None:
        doubt, hints = reading.doubt, self._hints(name)
        if self._may_be_spoilt(name, reading):
            doubt = inference.spoiler(self._db, self._table, self._text(name))
        if doubt and hints.minds_doubt:
            source, row, _, _ = next(self._occurrences({name: {doubt.witness.strip()}}, str.strip))
            raise NodeError(
                f"{place(source.file.name, row.line, name)}: {shown(doubt.witness)} {doubt.problem} "
                "(or, to use the column as text, give it the type VARCHAR under types)"
            )

    def _reject_misfits(self, readings: Mapping[str, Reading]) -> None:
        strays = {
            name: set(found)
            for name, reading in readings.items()
            if (found := inference.misfits(self._db, self._table, self._text(name), reading, self._rejects.most + 1))
        }
        if strays:
            for source, row, name, value in self._occurrences(strays, str):
                reason = inference.why_not(value, self._hints(name))
                self._rejects.add(Reject(source.file.name, row.line, name, f"{shown(value)} {reason}", row.raw))
            self._db.execute(f"DELETE FROM {self._table} WHERE {' OR '.join(readings[name].misfit for name in strays)}")

    def _occurrences(
        self, wanted: Mapping[str, set[str]], clean: Callable[[str], str]
    ) -> Iterator[tuple[Source, Row, str, str]]:
        """Each row that has one of the wanted values in its column, with the first such column and value."""
        for source in self._sources:
            indices = {name: index for name in wanted if (index := source.index(name)) is not None}
            for row in source.rows():
                if isinstance(row, Row):
                    for name, index in indices.items():
                        if index < len(row.cells) and (cell := row.cells[index]) and clean(cell) in wanted[name]:
                            yield source, row, name, cell
                            break

    def _result(self, values: Mapping[str, str], readings: Mapping[str, Reading]) -> Table:
        empty = {name for name, reading in readings.items() if reading.value == "NULL"}
        columns = {name: "NULL" if name in empty else values.get(name, _UNUSED) for name in self._names()}
        return Table(
            self._table, {name: sql for name, sql in columns.items() if not (name in empty and self._is_unnamed(name))}
        )

    def _names(self) -> list[str]:
        spellings: dict[str, str] = {}
        for source in self._sources:
            for name in source.names:
                spellings.setdefault(name.lower(), name)
        return list(spellings.values())

    def _used(self) -> list[str]:
        return [name for name in self._names() if self._wishes.uses(name) or self._is_unnamed(name)]

    def _is_nested(self, name: str) -> bool:
        return any(source.index(name) in source.nested for source in self._sources if source.nested)

    def _is_unnamed(self, name: str) -> bool:
        return any(source.index(name) in source.unnamed for source in self._sources if source.unnamed)

    def _slot(self, name: str) -> str:
        return self._slots.setdefault(name.lower(), f"slot{len(self._slots)}")

    def _text(self, name: str) -> str:
        slot, nulls = self._slot(name), self._wishes.settings.nulls
        return f"if({slot} IN ({', '.join(map(literal, nulls))}), NULL, {slot})" if nulls else slot

    def _hints(self, name: str) -> Hints:
        return self._wishes.hints(
            name,
            quoted=not any(source.index(name) in source.unquoted for source in self._sources),
            commas_likely=any(source.commas_likely for source in self._sources),
        )


def _dialect(source: Source) -> object:
    return source.dialect if isinstance(source, TextSource) else None


def _alike(sources: Sequence[Source]) -> Iterator[tuple[int, list[Source]]]:
    """Runs of files of one dialect, each with the place of its first."""
    first = 0
    for _, run in groupby(sources, _dialect):
        yield first, (group := list(run))
        first += len(group)


def _cell(index: int) -> str:
    return f"cells[{index + 1}]"
