"""Writes rows as an xlsx workbook. A value that Excel would change is written as text."""

import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from graphfarm_drone.formats.rejects import place
from graphfarm_drone.formats.spool import new_table
from graphfarm_drone.formats.workbook import KEPT_ROW
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import digits, family
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation, quote
from graphfarm_nodes.types.write import Write

MOST_ROWS = 2**20
_MOST_COLUMNS = 2**14
_LONGEST_TEXT = 32_767
_EXCEL_DIGITS = 15
_EXCEL_DATE = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,3})?)?")
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_BATCH_ROWS = 2048


def write_workbook(settings: Write, rows: Relation, path: Path, workspace: Workspace) -> int:
    if len(rows.columns) > _MOST_COLUMNS:
        raise NodeError(f"a sheet holds at most {_MOST_COLUMNS:,} columns; write CSV or Parquet instead")
    # Counting first spares the minutes that it would take to fill a sheet in vain.
    table = new_table()
    items = (
        f"CAST({f'to_json({quote(name)})' if family(datatype) == 'nested' else quote(name)} AS VARCHAR)"
        for name, datatype in rows.columns.items()
    )
    [(count,)] = workspace.db.execute(
        f"CREATE TEMP TABLE {table} AS SELECT {', '.join(items)} FROM {rows.table}"
    ).fetchall()
    has_header = settings.header is not False
    if count + has_header > MOST_ROWS:
        raise NodeError(f"a sheet holds {MOST_ROWS - has_header:,} rows, but there are {count:,}; write CSV or Parquet")

    book = Workbook(write_only=True)
    sheet = book.create_sheet(settings.sheet or "Sheet1")
    if has_header:
        sheet.freeze_panes = "A2"
        sheet.append([_text(sheet, name) for name in rows.columns])
    null = settings.nulls[0] if settings.nulls else None
    names = tuple(rows.columns)
    result, line = workspace.db.execute(f"FROM {table}"), int(has_header)
    try:
        while batch := result.fetchmany(_BATCH_ROWS):
            for row in batch:
                line += 1
                cells: list[Any] = []
                for text, (name, datatype) in zip(row, rows.columns.items(), strict=True):
                    if text is None:
                        cells.append(null and _text(sheet, null))
                    elif len(text) > _LONGEST_TEXT:
                        raise NodeError(
                            f"{place(settings.path, line, name)}: a cell holds {_LONGEST_TEXT:,} characters"
                        )
                    else:
                        cells.append(_cell(sheet, text, datatype))
                if row == names or not any(text and not text.isspace() for text in row):  # `read` would skip it
                    cells[0] = _text(sheet, row[0] or null or "")
                    cells[0].number_format = KEPT_ROW
                sheet.append(cells)
    finally:
        book.save(path)  # only this removes the temporary file of the sheet
    workspace.db.execute(f"DROP TABLE {table}")
    return int(count)


def _cell(sheet: Any, text: str, datatype: str) -> Any:
    if datatype == "BOOLEAN":
        return text == "true"
    if family(datatype) == "date" and _EXCEL_DATE.fullmatch(text):
        moment = datetime.fromisoformat(text)
        return moment.date() if datatype == "DATE" else moment
    if family(datatype) == "number" and Decimal(text).is_finite():
        exact = digits(datatype)
        if exact is None or len(text.replace(".", "").strip("-0")) <= _EXCEL_DIGITS:
            cell = WriteOnlyCell(sheet, text)
            cell.data_type = "n"  # given a number, openpyxl would round it to 16 digits
            if exact and exact[1]:
                cell.number_format = "0." + "0" * exact[1]
            return cell
    return _text(sheet, text)


def _text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"  # never a formula or an error, whatever it starts with
    return cell
