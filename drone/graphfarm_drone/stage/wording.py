"""Puts DuckDB's errors and rows into words for somebody who wrote a graph, and never saw the SQL made from it."""

import re
from collections.abc import Iterable, Sequence

import duckdb

from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.query import HIDDEN

_KIND = re.compile(r"^[A-Z][A-Za-z ]* Error: ")
_EXCERPT = re.compile(r"\n+LINE \d+: (?:\.\.\.)? ?(.*?)(?:\.\.\.)?\n *\^+\s*$")
_IN_A_SCAN = re.compile(r"^graphfarm_nodes\.errors\.NodeError: (.*)", re.MULTILINE)  # Arrow passes on its traceback
_UNKNOWN_COLUMN = re.compile(r'Referenced column "(.*)" (?:was )?not found in FROM clause')
_UNKNOWN_TABLE = re.compile(rf'Referenced table "(.*)" not found!\nCandidate tables: "(?:{HIDDEN}|unnamed_subquery)')
_WRONG_TYPE = ("No function matches", "Cannot compare", "Cannot mix", "Could not choose", "Could not convert string")
_TEXT_HINT = (
    "If a column was read as text because some value in it is not a number or a date, say what it holds on the read, "
    "with types, nulls, decimal or dateFormat"
)
_LONGEST_VALUE = 60
_ROWS_SHOWN = 5


def explain(error: Exception, columns: Iterable[str] = ()) -> str:
    """`columns` are those that the failed SQL could have meant."""
    message = _KIND.sub("", _EXCERPT.sub("", str(error))).partition("\tCandidate functions:")[0].strip()
    if own := _IN_A_SCAN.search(message):
        return own[1]
    if is_out_of_memory(error):
        return f"out of memory: {message.splitlines()[0]}; raise drone.resources.limits.memory"
    if unknown := _UNKNOWN_COLUMN.match(message):
        choices = [name for name in columns if not name.startswith(HIDDEN)]
        is_quoted = f'"{unknown[1]}"' in (excerpt(error) or "")
        hint = " (text goes in single quotes)" if is_quoted else ""
        return f"there is no column '{unknown[1]}'{hint}{did_you_mean(unknown[1], choices)}"
    if unknown := _UNKNOWN_TABLE.match(message):
        return f"there is no column '{unknown[1]}'; outside a sql node, name a column without its node"
    if "INTEGER" in message and "DATE" in message:
        return f"{message.rstrip('.')}. A date goes in single quotes, such as '2027-01-03'"
    if message.startswith(_WRONG_TYPE) and ("VARCHAR" in message or "convert string" in message):
        return f"{message.rstrip('.')}. {_TEXT_HINT}"
    return message


def is_out_of_memory(error: Exception) -> bool:
    return str(error).startswith("Out of Memory Error")


def is_from_duckdb(error: Exception) -> bool:
    """An error in the middle of a streamed result comes through Arrow, which keeps nothing but its text."""
    return _KIND.match(str(error)) is not None


def excerpt(error: Exception) -> str | None:
    """The piece of SQL that DuckDB points at, if it does."""
    found = _EXCERPT.search(str(error))
    return found[1] if found else None


def refuse_rows(problem: str, select: str, db: duckdb.DuckDBPyConnection) -> None:
    """Raises NodeError, with the first of them, if `select` has any."""
    shown = db.sql(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({select}\n) LIMIT {_ROWS_SHOWN + 1}")
    if lines := [show_row(shown.columns, row) for row in shown.fetchall()]:
        raise NodeError(
            "\n  ".join([f"{problem}:", *lines[:_ROWS_SHOWN], *(["and more"] if lines[_ROWS_SHOWN:] else [])])
        )


def show_row(names: Sequence[str], values: Sequence[str | None]) -> str:
    return ", ".join(f"{name} = {_show(value)}" for name, value in zip(names, values, strict=True))


def _show(value: str | None) -> str:
    if value is None:
        return "null"
    shown = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "..."
    return shown if shown and shown.isprintable() and shown == shown.strip() else repr(shown)
