"""CSV and other delimited text."""

import csv
import os
import re
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from graphfarm_drone.formats import layout
from graphfarm_drone.formats.finding import File
from graphfarm_drone.formats.records import records
from graphfarm_drone.formats.rejects import Reject, place
from graphfarm_drone.formats.source import BOM, Row, TextSource, field
from graphfarm_drone.formats.spool import file_list
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import literal
from graphfarm_nodes.types.read import Read

_DELIMITERS = "\t;|,"  # the first wins a tie: commas also stand in names and numbers
_TAIL_BYTES = 2**16
_BLANK = f' "{_DELIMITERS}'.encode()


class Delimited(TextSource):
    def __init__(self, file: File, settings: Read, workspace: Workspace) -> None:
        super().__init__(file, settings, workspace)
        if settings.footer:
            self._cut_footer(settings.footer, workspace)
        self._is_spaced = False  # a space follows every delimiter
        self._has_empty_text = True  # `""` is not just this file's way to spell no value
        self._start = settings.skip or 0  # the number of lines above the table, and once that is found, above its data
        self.delimiter = settings.delimiter or max(_DELIMITERS, key=self._likelihood)
        if rows := self._table(self.delimiter):
            self._lay_out(rows)

    def rows(self) -> Iterator[Row | Reject]:
        width = len(self.names)
        for row in self._records(self.delimiter):
            if isinstance(row, Reject):
                yield row
                continue
            cells = row.cells if self._has_empty_text else [cell or None for cell in row.cells]
            has_empty_text = len(cells) >= width and "" in cells[:width]
            if self.is_filler(row) and (not has_empty_text or layout.filled(row)):
                continue
            if has_empty_text and all(cell is None for cell in cells[1:width]):
                cells = [None, *cells[1:]]  # a row of nulls, which without its `""` would be an empty row
            if len(cells) == width or (len(cells) > width and not any(cells[width:])):
                yield Row(row.line, row.raw, cells)
            else:
                yield Reject(self.file.name, row.line, None, self._ragged(row), row.raw)

    def parsed(self, paths: Sequence[Path], indices: Sequence[int], *, hastily: bool) -> str:
        everything = range(len(self.names))
        columns = ", ".join(f"{field(index)}: 'VARCHAR'" for index in everything)
        reader = (
            f"read_csv({file_list(paths)}, columns = {{{columns}}}, delim = {literal(self.delimiter)}, "
            f"skip = {self._start}, header = false, quote = '\"', escape = '\"', auto_detect = false, "
            f"allow_quoted_nulls = {not self._has_empty_text}, strict_mode = true, compression = 'none')"
        )
        # To tell that a row is empty takes all of its fields. It is quicker to look at a few, and fail if they are.
        fields = {index: field(index) for index in indices}
        if hastily and len(few := sorted({0, *indices})) < len(everything):
            condition = f"if({self._is_filler_in_sql(few, 'true')}, error('filler'), true)"
        else:
            no_empty_text = " AND ".join(f"{field(index)} IS DISTINCT FROM ''" for index in everything)
            condition = f"NOT {self._is_filler_in_sql(everything, no_empty_text)}"
            if 0 in fields:
                of_nulls = "".join(f" AND {field(index)} IS NULL" for index in everything[1:])
                fields[0] = f"if({field(0)} = ''{of_nulls}, NULL, {field(0)}) AS {field(0)}"
        items = ", ".join(["file_index", *fields.values()])
        return f"SELECT {items} FROM {reader} WHERE {condition}"

    def header_bytes(self) -> bytes:
        with self.text("utf-8") as text:
            return "".join(islice(text, self._start)).encode()

    def _is_filler_in_sql(self, indices: Sequence[int], if_blank: str) -> str:
        """As far as the given fields can tell. The first field is among them, and settles it for most rows.

        `if_blank` is the condition under which a row of blank fields counts as empty.
        """
        is_ordinary = f"{field(0)} >= '!' AND {field(0)} < '{BOM}'"
        is_blank = (f"coalesce(trim({field(index)}, ' \t'), '') = ''" for index in indices)
        is_filler = " AND ".join([*is_blank, if_blank])
        if len(self.labels) > 1:
            is_ordinary += f" AND {field(0)} <> {literal(self.labels[0])}"
            again = (f"ltrim(coalesce({field(at)}, ''), '{BOM}') = {literal(self.labels[at])}" for at in indices)
            is_filler = f"({is_filler}) OR ({' AND '.join(again)})"
        return f"if({is_ordinary}, false, {is_filler})"

    def _ragged(self, row: Row) -> str:
        found, width = len(row.cells), len(self.names)
        return f"expected {width} field{'s' * (width != 1)} separated by {self.delimiter!r}, but found {found}"

    def _lay_out(self, rows: Sequence[Row]) -> None:
        top, usual = rows[0], layout.usual_length(rows)
        if "\0" in top.raw:
            raise self.wrong_encoding(top.line)
        _, *others = next(csv.reader(re.split("[\r\n]", top.raw), delimiter=self.delimiter))
        if others and self.delimiter != " " and all(cell.startswith(" ") for cell in others):
            self._is_spaced = True
            rows = self._table(self.delimiter)
            top, usual = rows[0], layout.usual_length(rows)
        layout.name_columns(self, rows, max(layout.extent(top), min(usual, len(top.cells))))
        self._has_empty_text = len(self.names) == 1 or not (top.raw.startswith('"') and top.raw.endswith('"'))
        self.unquoted = set(range(len(self.names)))
        if self.settings.header is not False:
            self._start = top.line + len(re.findall("\r\n?|\n", top.raw))
        self.commas_likely = self.delimiter == ";" or layout.has_decimal_commas(rows)
        if self.settings.footer is None:
            self._refuse_total()
        # DuckDB takes the first line break for that of all rows, and skips by rules of its own, even within quotes.
        with self.text() as text:
            above = list(islice(text, max(self._start, 1)))
        breaks = {line[len(line.rstrip("\r\n")) :] for line in above}
        if not self._is_spaced and len(breaks) == 1 and not any(line.count('"') % 2 for line in above):
            self.dialect = (self.delimiter, self._start, self.names, self.labels, self._has_empty_text)

    def _last_lines(self, count: int) -> list[tuple[int, str]]:
        """Up to so many that are not empty, the last first, each with the byte at which it starts."""
        with self.path.open("rb") as file:
            start = file.seek(max(0, self.path.stat().st_size - _TAIL_BYTES))
            tail = file.read()
        lines = (line for line in re.finditer(rb"[^\r\n]+", tail[::-1]) if line[0].strip(_BLANK))
        return [
            (start + len(tail) - line.end(), line[0][::-1].decode(errors="replace")) for line in islice(lines, count)
        ]

    def _cut_footer(self, count: int, workspace: Workspace) -> None:
        lines = self._last_lines(count)
        self.path = shutil.copyfile(self.path, workspace.new_folder() / "cut")
        os.truncate(self.path, lines[-1][0] if lines else 0)

    def _refuse_total(self) -> None:
        for _, line in self._last_lines(1):
            if layout.is_total(Row(0, line, next(csv.reader([line], delimiter=self.delimiter)))):
                rows = deque((row for row in self.rows() if isinstance(row, Row)), maxlen=2)
                if len(rows) > 1 and rows[-1].raw == line:
                    raise layout.total_error(self, rows[-1].line)

    def _likelihood(self, delimiter: str) -> tuple[bool, int]:
        """Whether it divides the header, and how many rows it then divides alike."""
        with self.text() as text:
            if not any(delimiter in line for line in islice(text, self._start, self._start + layout.HEAD_ROWS)):
                return False, delimiter == ","
        try:
            rows = self._table(delimiter)
        except NodeError:
            return False, delimiter == ","
        if not rows or len(rows[0].cells) == 1:
            return False, delimiter == ","
        return True, sum(len(row.cells) == len(rows[0].cells) for row in rows)

    def _table(self, delimiter: str) -> list[Row]:
        """The first rows that hold anything, from the header on."""
        filled = (row for row in self._records(delimiter) if isinstance(row, Reject) or layout.filled(row))
        head = list(islice(filled, layout.HEAD_ROWS))
        rows = [row for row in head if isinstance(row, Row)]
        if self.settings.skip is None and self.settings.header is not False:
            rows = rows[layout.count_titles(rows) :]
        for row in head:
            if isinstance(row, Reject) and (not rows or (row.line or 0) < rows[0].line):  # it may be the header
                raise NodeError(f"{place(row.file, row.line)}: {row.reason}; if this is a title, set skip")
        return rows

    def _records(self, delimiter: str) -> Iterator[Row | Reject]:
        with self.text() as text:
            lines = islice(text, self._start, None)
            yield from records(self.file.name, lines, self._start + 1, delimiter, is_spaced=self._is_spaced)
