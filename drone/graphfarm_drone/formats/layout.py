"""Finds the header among the first rows of a table. A row above it is skipped only if it is clearly a title."""

import re
from collections import Counter
from collections.abc import Sequence

from graphfarm_drone.formats.rejects import place
from graphfarm_drone.formats.source import Row, Source
from graphfarm_drone.formats.values.inference import is_typed
from graphfarm_nodes.errors import NodeError

HEAD_ROWS = 100
_MOST_TITLES = 50
_EVIDENCE_ROWS = 20
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d\d?")
_TOTAL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totale?|totaal|total général)\W*")
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")


def filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell and not cell.isspace()]


def extent(row: Row) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((index + 1 for index, cell in enumerate(row.cells) if cell and not cell.isspace()), default=0)


def usual_length(rows: Sequence[Row]) -> int:
    """Rows of one cell do not count, since titles and notes may outnumber the rows of a small table."""
    lengths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return lengths.most_common(1)[0][0] if lengths else 1


def count_titles(rows: Sequence[Row]) -> int:
    """How many rows stand above the header. None of `rows` is empty."""
    if _has_no_room_for_titles(rows[:_MOST_TITLES]):
        return 0
    widths = [len(filled(row)) for row in rows[: _MOST_TITLES + _EVIDENCE_ROWS]]
    # From below, because a note may pass for a header, while no header passes for a note.
    for index in reversed(range(1, min(len(rows), _MOST_TITLES))):
        titles, row, below = rows[:index], rows[index], rows[index + 1 : index + 1 + _EVIDENCE_ROWS]
        is_apart = row.line > titles[-1].line + 1 + titles[-1].raw.count("\n")
        if (
            widths[index] > max(widths[index:]) / 2
            and not _is_comment(row, usual_length(below))
            and all(_is_title(title, row, below, is_apart) for title in titles)
            and _reads_as_names(row)
            and (is_apart or len(below) + 1 >= index or _has_typed_column(row, below))
        ):
            return index
    return 0


def name_columns(source: Source, rows: Sequence[Row], width: int) -> None:
    """`rows` start with the header, if there is one."""
    if source.settings.header is None and _reads_as_data(rows[0], rows[1 : 1 + _EVIDENCE_ROWS]):
        raise NodeError(
            f"{place(source.file.name, rows[0].line)}: this row should name the columns, but looks like data; "
            "set header to false if the file has none, or to true if this is it"
        )
    if source.settings.header is not False:
        source.labels = [cell or "" for cell in rows[0].cells[:width]]
    for label in source.labels or [""] * width:
        source.add_column(label)


def has_decimal_commas(rows: Sequence[Row]) -> bool:
    return any("," in cell and _DECIMAL_COMMA.fullmatch(cell) for row in rows for cell in row.cells if cell)


def is_total(last: Row) -> bool:
    cells = filled(last)
    return len(cells) > 1 and _TOTAL.fullmatch(cells[0]) is not None and all(map(is_typed, cells[1:]))


def total_error(source: Source, line: int) -> NodeError:
    return NodeError(
        f"{place(source.file.name, line)}: the last row looks like a total, which would count everything twice; "
        "set footer to 1 to leave it out, or to 0 if it is data"
    )


def _has_no_room_for_titles(rows: Sequence[Row]) -> bool:
    """A quick look, which settles most files: no row is set apart, or wider than a first that is no comment."""
    if not rows or rows[-1].line - rows[0].line != len(rows) - 1:
        return not rows
    return not rows[0].raw.startswith("#") and extent(rows[0]) >= max(len(row.cells) for row in rows)


def _is_comment(row: Row, length: int) -> bool:
    return row.raw.startswith("#") and len(row.cells) != length


def _is_title(title: Row, header: Row, below: Sequence[Row], is_apart: bool) -> bool:
    """`is_apart` says that an empty row stands right above the header."""
    cells = filled(title)
    if _is_comment(title, usual_length([header, *below])):
        return True
    if extent(title) >= extent(header):
        is_remark = ":" in cells[0] or (len(cells) == 1 and " " in cells[0])
        return is_apart and is_remark and _has_typed_column(header, below)
    if is_apart or (len(cells) == 1 and not cells[0].isidentifier()):
        return True
    is_note = len(cells) <= len(filled(header)) / 2 or any(map(is_typed, cells)) or ":" in cells[0]
    return (is_note or len(title.cells) < len(header.cells)) and _has_typed_column(header, below)


def _reads_as_names(row: Row) -> bool:
    first, *others = filled(row)
    return not is_typed(first) and all(_YEAR.fullmatch(cell) or not is_typed(cell) for cell in others)


def _typed_columns(top: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """The columns that are mostly numbers or dates below the top row, as their top cell and their values."""
    columns = (
        (label or "", [cell for row in below if index < len(row.cells) and (cell := row.cells[index])])
        for index, label in enumerate(top.cells)
    )
    return [(label, values) for label, values in columns if sum(map(is_typed, values)) > len(values) / 2]


def _has_typed_column(header: Row, below: Sequence[Row]) -> bool:
    return bool(_typed_columns(header, below))


def _reads_as_data(top: Row, below: Sequence[Row]) -> bool:
    if not any(map(is_typed, filled(top))):
        return False
    columns = [(label, values) for label, values in _typed_columns(top, below or [top]) if label]
    return (
        bool(columns)
        and all(is_typed(label) for label, _ in columns)
        and not all(_YEAR.fullmatch(label) and not all(map(_YEAR.fullmatch, values)) for label, values in columns)
    )
