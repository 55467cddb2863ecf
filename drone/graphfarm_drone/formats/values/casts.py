"""Declared types that DuckDB casts to by itself, such as lists, structs and times. It rounds, so each is checked."""

from typing import Any

import duckdb

from graphfarm_drone.formats.values import numbers
from graphfarm_drone.formats.values.reading import Hints, Reading, matches
from graphfarm_nodes.datatypes import digits, family
from graphfarm_nodes.query import literal, quote

_STRING_OR_NUMBER = r'"((?:[^"\\]|\\.)*)"|(-?\d[-+.\deE]*)'
_IN_QUOTES = r'"\1\2"'
_HAS_QUOTED_NUMBER = r'[\[{](?:.*[\[:,])?"-?\d[-+.\deE]*"[\]},].*'
_TIME_OF_DAY = r"\d\d?:\d\d(?::\d\d(?:[.]\d*)?)?"


def declare(text: str, datatype: str) -> Reading:
    if family(datatype) != "nested":
        return Reading(text, f"TRY(CAST({text} AS {datatype}))", _is_exact(text, datatype))
    # DuckDB passes a number within JSON through a float, but not a string.
    quoted = f"regexp_replace({text}, {literal(_STRING_OR_NUMBER)}, {literal(_IN_QUOTES)}, 'g')"

    def cast(target: str, json: str) -> str:
        """SQL's own notation looks like JSON, but has other escapes."""
        return f"if(json_valid({text}), TRY(CAST(CAST({json} AS JSON) AS {target})), TRY(CAST({text} AS {target})))"

    shape, is_exact = _members(duckdb.sqltype(datatype), "member")
    written = cast(shape, quoted)
    value = cast(datatype, text) if "JSON" in datatype else f"TRY(CAST({written} AS {datatype}))"
    return Reading(text, value, _for_all(f"[{written}]", is_exact))


def _members(datatype: Any, value: str) -> tuple[str, str]:
    """The type with text for each single value, and the condition that a `value` of that type converts exactly."""
    match datatype.id:
        case "list" | "array":
            shape, is_exact = _members(datatype.children[0][1], "member")
            return f"{shape}[]", _for_all(value, is_exact)
        case "map":
            (keys, key_is_exact), (values, is_exact) = (_members(child, "member") for _, child in datatype.children)
            conditions = _for_all(f"map_keys({value})", key_is_exact), _for_all(f"map_values({value})", is_exact)
            return f"MAP({keys}, {values})", " AND ".join(conditions)
        case "struct":
            found = {name: _members(child, f"{value}[{literal(name)}]") for name, child in datatype.children}
            shapes = ", ".join(f"{quote(name)} {shape}" for name, (shape, _) in found.items())
            return f"STRUCT({shapes})", " AND ".join(is_exact for _, is_exact in found.values())
        case _:
            # An object or array that is taken as text would show the quotes that its numbers were given.
            is_exact = (
                f"NOT {matches(value, _HAS_QUOTED_NUMBER)}"
                if str(datatype) == "VARCHAR"
                else _is_exact(value, str(datatype))
            )
            return "VARCHAR", f"({value} IS NULL OR ({is_exact}) IS TRUE)"


def _for_all(values: str, condition: str) -> str:
    return f"coalesce(list_bool_and(list_transform({values}, lambda member: {condition})), true)"


def _is_exact(text: str, datatype: str) -> str:
    """The condition that a cast of the text neither rounds nor cuts it, if it succeeds."""
    value = f"TRY_CAST({text} AS {datatype})"
    if digits(datatype):
        reading = numbers.declare(text, ["1e0"], datatype, Hints(decimal="."))  # in any spelling, not only the bare one
        return f"{reading.spelt} AND {reading.value} = {value}"
    if family(datatype) == "number":
        return f"isfinite({value}) OR NOT regexp_matches({text}, '\\d')"
    if not datatype.startswith(("DATE", "TIME", "INTERVAL")):
        return "true"
    places = 9 if datatype.endswith("_NS") else 6
    is_whole = f"NOT regexp_matches({text}, '[.]\\d{{{places}}}0*[1-9]')"
    if datatype in ("TIME", "TIME_NS"):  # the cast would drop a date or an offset
        return f"{is_whole} AND {matches(text, _TIME_OF_DAY)}"
    if family(datatype) == "date":
        return (
            f"{is_whole} AND TRY_CAST({value} AS TIMESTAMP) = TRY_CAST({text} AS TIMESTAMPTZ)"
            if places == 6
            else is_whole
        )
    return is_whole
