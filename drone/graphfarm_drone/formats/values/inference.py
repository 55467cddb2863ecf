"""Proposes a reading for a column, and confirms it against all of the column's values."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from duckdb import DuckDBPyConnection

from graphfarm_drone.formats.values import casts, dates, numbers
from graphfarm_drone.formats.values.reading import Doubt, Hints, Reading, either, matches, matching
from graphfarm_nodes.datatypes import family
from graphfarm_nodes.query import literal

_WITNESSES = 1000  # taken at a time
_PADDING = " \t\u00a0"
_DIGIT = re.compile(r"\d")
_FRACTION = r"-?[\d.,]*\d[.,]\d+"
_LOOKALIKE = either([numbers.LOOKALIKE, dates.LOOKALIKE])
_BOOLEAN = "(?i:true|false)"
_PLACEHOLDER = (
    "(?i:-+|[.?\u2013\u2014]|" + r"n[./]?a[.]?|nan|-?inf(?:inity)?|null|\(null\)|none|nil|\\N|#[A-Z/0]+[!?]?)"
)


def propose(column: str, witnesses: Iterable[str], hints: Hints) -> Reading:
    """`column` is SQL."""
    found = set(witnesses)
    values = sorted({value.strip(_PADDING) for value in found} - {""})
    text = column if found.issubset(values) else f"nullif(trim({column}, {literal(_PADDING)}), '')"
    if hints.declared:
        return _declare(text, values, hints.declared, hints)
    if not values:
        return Reading(text, None if found else "NULL", "false")
    if not any(map(_DIGIT.search, values)):
        return (_boolean(text, values) if hints.interpreted or not hints.quoted else None) or _as_text(
            text, values, hints
        )
    reading = dates.infer(text, values, hints)
    if reading is None and (hints.interpreted or not hints.quoted):
        reading = numbers.infer(text, values, hints)
    return reading or _as_text(text, values, hints)


def confirm(db: DuckDBPyConnection, table: str, column: str, hints: Hints) -> Reading:
    """A reading that every value fits, unless the type is declared."""
    witnesses: set[str] = set()
    reading = propose(column, witnesses, hints)
    while strays := misfits(db, table, column, reading, _WITNESSES):
        witnesses.update(strays)
        if (better := propose(column, witnesses, hints)) != reading:
            reading = better
        elif hints.declared:
            break
        elif hints.date_format and all(map(str.isdigit, witnesses)):
            return confirm(db, table, column, replace(hints, date_format=None))
        else:
            # They are spelt well but do not exist, like the 30th of February.
            reading = _as_text(reading.text, [value.strip(_PADDING) for value in strays], hints)
            return Reading(column) if misfits(db, table, column, reading, 1) else reading
    return reading


def misfits(db: DuckDBPyConnection, table: str, column: str, reading: Reading, most: int) -> list[str]:
    """The first values that the reading does not fit."""
    if reading.spelt is None:
        return []
    rows = db.execute(f"SELECT {column} FROM {table} WHERE {reading.misfit} LIMIT {most}").fetchall()
    return [value for (value,) in rows]


def spoiler(db: DuckDBPyConnection, table: str, column: str) -> Doubt | None:
    """The value that keeps a column of amounts or dates text. Whole numbers with a word among them are codes."""
    first = db.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT {_WITNESSES}").fetchall()
    # East Asian text has digits of its own.
    values = [unicodedata.normalize("NFKC", value).strip() for (value,) in first if _DIGIT.search(value)]
    if len(values) <= len(first) / 2:
        return None
    for kind, lookalike, sign in ("dates", dates.LOOKALIKE, ".*"), ("numbers", numbers.LOOKALIKE, _FRACTION):
        if len(matching(lookalike, values)) > len(first) / 2 and (
            matching(sign, values)
            or misfits(db, table, column, Reading(column, spelt=f"NOT {matches(column, sign)}"), 1)
        ):
            alike = Reading(column, spelt=matches(column, f"[{_PADDING}]*(?:{lookalike})?[{_PADDING}]*"))
            for value in misfits(db, table, column, alike, 1):
                return Doubt(value, f"is not spelt like the {kind} of this column")
    return None


def may_spoil(db: DuckDBPyConnection, table: str, column: str) -> bool:
    """If it is false for every part of a table, the whole has no `spoiler`."""
    is_suspect = f"{matches(column, f' *{_LOOKALIKE} *')} OR regexp_matches({column}, '[^ -~]')"
    is_harmless = rf"NOT (regexp_matches({column}, '\p{{Nd}}') AND ({is_suspect}))"
    return bool(misfits(db, table, column, Reading(column, spelt=is_harmless), 1))


def why_not(value: str, hints: Hints) -> str:
    """Why a value is not of its declared type. It continues a sentence that starts with the value."""
    problem = f"cannot be read as {hints.declared} without loss"
    if matching(_PLACEHOLDER, [value.strip(_PADDING)]):
        return f"{problem}; if it means that there is no value, list it under nulls"
    if family(hints.declared or "") == "date":
        return f"{problem}; if it is a date, check dateFormat"
    return f"{problem}; if it is a number, check decimal" if "," in value else problem


def is_typed(value: str) -> bool:
    """Whether it looks like a number or a date, as a column's name seldom does."""
    value = value.strip(_PADDING)
    if value.isdigit() or not _DIGIT.search(value) or value.isidentifier():
        return value.isdigit()
    return bool(matching(r"-?\d+[.]\d+|\d{4}-\d\d-\d\d", [value]) or matching(_LOOKALIKE, [value]))


def _declare(text: str, values: Sequence[str], datatype: str, hints: Hints) -> Reading:
    if datatype == "VARCHAR":
        return Reading(text)
    if family(datatype) == "number":
        return numbers.declare(text, values, datatype, hints)
    if family(datatype) == "date":
        return dates.declare(text, values, datatype, hints)
    return casts.declare(text, datatype)


def _boolean(text: str, values: Sequence[str]) -> Reading | None:
    if len(matching(_BOOLEAN, values)) < len(values):
        return None
    return Reading(text, f"TRY_CAST({text} AS BOOLEAN)", matches(text, _BOOLEAN))


def _as_text(text: str, values: Sequence[str], hints: Hints) -> Reading:
    """What only looks like numbers or dates must not be ordered or computed with as text."""
    if not hints.interpreted:
        return Reading(text)
    placeholders = matching(_PLACEHOLDER, values)
    if not (others := sorted(set(values).difference(placeholders))):
        return Reading(text, spelt=matches(text, _PLACEHOLDER))
    if not any(map(_DIGIT.search, others)):
        return Reading(text)
    for kind, lookalike, explain in (
        ("dates", dates.LOOKALIKE, dates.doubt),
        ("numbers", numbers.LOOKALIKE, numbers.doubt),
    ):
        if len(matching(lookalike, others)) == len(others):
            problem = f"stands among {kind}; if it means that there is no value, list it under nulls"
            doubt = Doubt(placeholders[0], problem) if placeholders else explain(others, hints)
            return Reading(text, spelt=matches(text, either([lookalike, _PLACEHOLDER])), doubt=doubt)
    return Reading(text)
