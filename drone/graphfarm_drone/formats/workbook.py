"""Reads a sheet of an xlsx workbook."""

import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from graphfarm_drone.formats import layout
from graphfarm_drone.formats.finding import File
from graphfarm_drone.formats.rejects import Reject
from graphfarm_drone.formats.source import Row, Source
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.types.read import Read

_EXCEL_DIGITS = 15
_NOISY_DIGITS = 12  # a result that is this short at Excel's precision differs from it only by binary rounding
_ZERO_PADDED = re.compile("00+")
KEPT_ROW = "General;-General;General;@"
"""A number format that changes no cell's looks. On a row's first cell, it says that the row is data, even if empty."""

warnings.filterwarnings("ignore", module="openpyxl")  # about the styles and extensions that it does not keep


class Sheet(Source):
    def __init__(self, file: File, settings: Read) -> None:
        super().__init__(file, settings)
        self._title = self._choose()
        self._start = settings.skip or 0  # the number of rows above the table, and once that is found, above its data
        rows = list(islice(filter(layout.filled, (row for row, _ in self._read())), layout.HEAD_ROWS))
        width = max(map(layout.extent, rows), default=0)
        rows = [row._replace(cells=[*row.cells, *[None] * width][:width]) for row in rows]
        if settings.skip is None and settings.header is not False:
            rows = rows[layout.count_titles(rows) :]
        if rows:
            layout.name_columns(self, rows, layout.extent(rows[0]))
            self.commas_likely = layout.has_decimal_commas(rows)
            if settings.header is not False:
                self._start = rows[0].line

    def rows(self) -> Iterator[Row | Reject]:
        for row, cells in self._data():
            while len(row.cells) > len(self.names) and layout.extent(row) > len(self.names):
                self.add_column("")
            reject = None
            for index, (name, cell, text) in enumerate(zip(self.names, cells, row.cells, strict=False)):
                if cell.data_type == "f":
                    reason = "this formula was saved without its result; open the workbook and save it again"
                elif cell.data_type == "e" and text not in self.settings.nulls:
                    reason = f"the cell holds the error {text}; if it means that there is no value, list it under nulls"
                else:
                    if text is not None and cell.data_type != "s" and not _ZERO_PADDED.fullmatch(cell.number_format):
                        self.unquoted.add(index)
                    continue
                reject = reject or Reject(self.file.name, row.line, name, reason, row.raw)
            yield reject or row

    def _data(self) -> Iterator[tuple[Row, list[Any]]]:
        """Without empty rows and the footer."""
        held: deque[tuple[Row, list[Any]]] = deque()
        count = 0
        for row, cells in self._read():
            if not self.is_filler(row) or (cells and cells[0].number_format == KEPT_ROW):
                held.append((row, cells))
                count += 1
                if len(held) > (self.settings.footer or 0):
                    last = row
                    yield held.popleft()
        if self.settings.footer is None and count > 1 and layout.is_total(last):
            raise layout.total_error(self, last.line)

    def _choose(self) -> str:
        with self._open(results=False) as book:
            titles: list[str] = [sheet.title for sheet in book.worksheets]
            if wanted := self.settings.sheet:
                if found := [title for title in titles if title.strip().lower() == wanted.strip().lower()]:
                    return found[0]
                raise NodeError(f"{self.file.name} has no sheet '{wanted}'{did_you_mean(wanted, titles)}")
            widths = {sheet.title: _width(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
        # Beside a table, a sheet with one cell to a row is taken for notes.
        tables = [title for title, width in widths.items() if width > 1] or list(filter(widths.get, widths))
        if len(tables) > 1:
            raise NodeError(f"{self.file.name} has several sheets; set sheet to one of {', '.join(tables)}")
        return (tables or titles)[0]

    def _read(self) -> Iterator[tuple[Row, list[Any]]]:
        """A cell that is still a formula has no result."""
        with ExitStack() as stack:
            results = None  # a second pass over the sheet, which only formulas need
            for line, row in enumerate(_cells(stack.enter_context(self._open(results=False))[self._title]), 1):
                if line <= self._start:
                    continue
                cells = list(row)
                if any(cell.data_type == "f" for cell in cells):
                    results = results or enumerate(
                        _cells(stack.enter_context(self._open(results=True))[self._title]), 1
                    )
                    computed = next(found for number, found in results if number == line)
                    cells = [
                        cell if result.value is None and result.data_type == "n" else result
                        for cell, result in zip(cells, computed, strict=True)
                    ]
                texts = [self._text(cell) for cell in cells]
                yield Row(line, "\t".join(text or "" for text in texts).replace("\n", " "), texts), cells

    def _text(self, cell: Any) -> str | None:
        match value := cell.value:
            case None:
                return None
            case bool():
                return str(value).lower()
            case int() if _ZERO_PADDED.fullmatch(cell.number_format):
                return f"{value:0{len(cell.number_format)}}"
            case int() | float():
                shown = Decimal(f"{value:.{_EXCEL_DIGITS}g}")
                is_noisy = isinstance(value, float) and len(shown.as_tuple().digits) <= _NOISY_DIGITS
                return self.number(str(shown if is_noisy else value))
            case datetime() if value.time() == time():
                return value.date().isoformat()
            case timedelta():
                minutes, seconds = divmod(abs(value).total_seconds(), 60)
                fraction = f"{seconds:06.3f}".removesuffix(".000")
                return f"{'-' * (value.days < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{fraction}"
            case _:
                return unescape(str(value)) or None

    @contextmanager
    def _open(self, *, results: bool) -> Iterator[Any]:
        try:
            with (
                self.file.path.open("rb") as file,  # given a name, openpyxl would insist on an extension
                closing(openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)) as book,
            ):
                yield book
        except (BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
            raise NodeError(
                f"{self.file.name} is damaged, has a password or is not an xlsx workbook ({error})"
            ) from None


def _width(sheet: Any) -> int:
    widths = (sum(cell.value is not None for cell in row) for row in _cells(sheet))
    return max(islice(filter(None, widths), layout.HEAD_ROWS), default=0)


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs state too small a range, and openpyxl would stop there
    rows: Iterator[tuple[Any, ...]] = sheet.iter_rows()
    return rows
