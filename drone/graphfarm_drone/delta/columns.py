"""Fits a column into a table whose types were fixed on another night, when `read` may have found others."""

from collections.abc import Sequence
from typing import cast as assume

import duckdb
from duckdb.sqltypes import DuckDBPyType

from graphfarm_nodes.datatypes import MOST_DIGITS, NULL, as_double, cast, digits, family, is_float
from graphfarm_nodes.query import quote

_LEAST_SCALE = 9
_WIDE_INTEGERS = ("UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM")
_KEPT = ("BOOLEAN", "DATE", "BLOB", "TIMESTAMP WITH TIME ZONE")


def roomy(datatype: str) -> str:
    """The type for a new column: one that Delta has, with room for later values. What it lacks becomes text."""
    if (parsed := duckdb.sqltype(datatype)).id in ("list", "array", "map", "struct"):
        children = assume(Sequence[tuple[str, DuckDBPyType]], parsed.children)
        if parsed.id == "struct":
            return f"STRUCT({', '.join(f'{quote(name)} {roomy(str(child))}' for name, child in children)})"
        first = roomy(str(children[0][1]))
        return f"MAP({first}, {roomy(str(children[1][1]))})" if parsed.id == "map" else f"{first}[]"
    if datatype in _WIDE_INTEGERS:
        return f"DECIMAL({MOST_DIGITS},0)"
    if exact := digits(datatype):
        scale = exact[1] and max(exact[1], _LEAST_SCALE)
        return f"DECIMAL({MOST_DIGITS},{scale})" if datatype.startswith("DECIMAL") else "BIGINT"
    if datatype in _KEPT:
        return datatype
    if family(datatype) == "date":
        return "TIMESTAMP WITH TIME ZONE" if _has_zone(datatype) else "TIMESTAMP"
    return "DOUBLE" if is_float(datatype) else "VARCHAR"


def fit(column: str, source: str, target: str) -> tuple[str, str | None]:
    """The column as `target`, and a condition that holds for each value that would not be the same, if any can."""
    if source == NULL or _widens(source, target):
        return cast(column, target), None
    if not _may_become(source, target):
        return cast("NULL", target), f"{column} IS NOT NULL"
    value = _convert(column, source, target)
    misfits = [] if source == target else [f"{_convert(value, target, source)} IS DISTINCT FROM {column}"]
    if family(target) == "date":  # Delta has no infinity
        misfits.append(f"isinf({value})")
    return value, " OR ".join(misfits) or None


def _widens(source: str, target: str) -> bool:
    old, new = digits(source), digits(target)
    if old and new and old[0] < new[0] and old[1] <= new[1]:
        return True
    return source == target and family(target) != "date"


def _may_become(source: str, target: str) -> bool:
    """A fraction or a date does not become text, as each has several spellings; nor does a time gain or lose a zone."""
    if target == "VARCHAR":
        return source in _WIDE_INTEGERS or roomy(source) in ("VARCHAR", "BIGINT")
    if source == "VARCHAR":
        return family(target) != "nested"
    is_alike = family(source) == family(target) and (family(source) != "date" or _has_zone(source) == _has_zone(target))
    return is_alike or target == roomy(source)


def _convert(value: str, source: str, target: str) -> str:
    """Between floats and decimals, DuckDB's own casts may miss the nearest value."""
    if target == "DOUBLE" and digits(source):
        return as_double(value, source)
    is_spelt = is_float(source) and target.startswith("DECIMAL")
    return f"TRY_CAST({cast(value, 'VARCHAR' if is_spelt else None)} AS {target})"


def _has_zone(datatype: str) -> bool:
    return "ZONE" in datatype or "TZ" in datatype
