"""DuckDB SQL that turns a value into what a column of the table takes, and tells whether that changes it."""

from dataclasses import dataclass

from graphfarm_drone.database.datatypes import DUCKDB_TYPES, EPOCH_DAYS, EPOCH_MICROSECONDS, Datatype
from graphfarm_drone.formats.values.casts import declare
from graphfarm_nodes.datatypes import MOST_DIGITS, NULL, as_double, cast, digits, family, is_float
from graphfarm_nodes.query import literal

_CREATED = {
    **{duckdb: name for name, duckdb in DUCKDB_TYPES.items()},
    **dict.fromkeys(("VARCHAR", NULL), "text"),
    **dict.fromkeys(("TINYINT", "UTINYINT"), "smallint"),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), "timestamp"),
    **dict.fromkeys(("HUGEINT", "UHUGEINT", "BIGNUM", f"DECIMAL({MOST_DIGITS},0)"), "numeric"),
    "USMALLINT": "integer",
    "UINTEGER": "bigint",
    "UBIGINT": "numeric(20)",
    "TIME_NS": "time",
    "BIT": "varbit",
}
_MICROSECOND_DIGITS = 6


class MismatchError(Exception):
    """No value of the one type goes into the other."""


@dataclass(frozen=True)
class Encoding:
    value: str  # as DuckDB shows and compares it
    datatype: str
    checks: tuple[str, ...] = ()  # all are true for a value that is not null and fits
    binary: str | None = None  # what COPY takes for the column; without one, the server converts it from text

    @property
    def text(self) -> str:
        if self.datatype == "BLOB":
            return f"'\\x' || hex({self.value})"
        text = cast(self.value, "VARCHAR")
        return f"replace({text}, '(BC)', 'BC')" if family(self.datatype) == "date" else text


def type_for(source: str) -> str:
    """Of a column in a new table."""
    if member := _member(source):
        return "jsonb" if family(member) == "nested" else f"{type_for(member)}[]"
    if family(source) == "nested":
        return "jsonb"
    return _CREATED.get(source) or (source if digits(source) else "text")


def encode(value: str, source: str, target: Datatype) -> Encoding:
    if target.is_composite:
        raise MismatchError
    if not target.is_array:
        return _single(value, source, target)
    if source == NULL:
        return Encoding(cast("NULL", "VARCHAR"), "VARCHAR")
    if not (member_type := _member(source)):
        raise MismatchError
    member = _single("member", member_type, target)
    quoted = f"""coalesce('"' || replace(replace({member.text}, '\\', '\\\\'), '"', '\\"') || '"', 'NULL')"""
    text = f"'{{' || array_to_string(list_transform({value}, lambda member: {quoted}), ',') || '}}'"
    misfits = f"list_filter({value}, lambda member: {misfit('member', member)})"
    return Encoding(text, "VARCHAR", (f"len({misfits}) = 0",))


def misfit(value: str, encoding: Encoding) -> str:
    return f"{value} IS NOT NULL AND ({' AND '.join(encoding.checks) or 'true'}) IS NOT TRUE"


def _single(value: str, source: str, target: Datatype) -> Encoding:
    datatype = DUCKDB_TYPES.get(target.base, "VARCHAR")
    if source == NULL:
        source = "INTEGER" if target.base == "numeric" else datatype
        value = cast("NULL", source)
    if target.base in ("numeric", "money"):
        return _numeric(value, source, target)
    if datatype in ("VARCHAR", "JSON"):
        return _text(value, source, target)
    value, checks = _converted(value, source, datatype)
    if datatype.startswith("TIME") and target.modifier >= 0:
        checks += (f"coalesce(microsecond({value}), 0) % {10 ** (_MICROSECOND_DIGITS - target.modifier)} = 0",)
    return Encoding(value, datatype, checks, _binary(value, datatype))


def _converted(value: str, source: str, datatype: str) -> tuple[str, tuple[str, ...]]:
    if source == datatype:
        return value, ()
    converted = f"TRY_CAST({value} AS {datatype})"
    if family(source) == "text" or (source, datatype) == ("TIME_NS", "TIME"):
        reading = declare(cast(value, "VARCHAR"), datatype)
        return converted, (f"NOT {reading.misfit}",)
    if family(source) != family(datatype) or family(source) not in ("number", "date"):
        raise MismatchError
    if not is_float(datatype):
        return converted, (f"TRY_CAST({converted} AS {source}) = {value}",)
    # A float stands for the shortest number that leads to it, so 0.1 fits.
    converted = f"TRY_CAST({as_double(value, source)} AS {datatype})"
    is_same = f"TRY_CAST({cast(converted, 'VARCHAR')} AS {source}) = {value}"
    return converted, (f"({converted} = {value} OR {is_same})" if is_float(source) else is_same,)


def _binary(value: str, datatype: str) -> str | None:
    """The driver would shift infinity like any other date, so dates go as the integers that the server keeps."""
    if datatype == "DATE":
        return _instant(value, f"{value} - DATE '1970-01-01' - {EPOCH_DAYS}", "INTEGER", 31)
    if datatype.startswith("TIMESTAMP"):
        return _instant(value, f"epoch_us({value}) - {EPOCH_MICROSECONDS}", "BIGINT", 63)
    if datatype in ("INTERVAL", "TIME WITH TIME ZONE"):
        return None
    return cast(value, "BLOB" if datatype == "UUID" else None)


def _instant(value: str, count: str, integer: str, bits: int) -> str:
    infinities = f"WHEN {value} = 'infinity' THEN {2**bits - 1} WHEN {value} = '-infinity' THEN {-(2**bits)}"
    return cast(f"CASE WHEN isfinite({value}) THEN {count} {infinities} END", integer)


def _numeric(value: str, source: str, target: Datatype) -> Encoding:
    if family(source) not in ("number", "text") and source != "BIGNUM":
        raise MismatchError
    if not (found := digits(source)) or "HUGEINT" in source or target.base == "money":
        return Encoding(value, source)
    (whole, scale), checks = found, []
    decimal = cast(value, f"DECIMAL({whole + scale}, {scale})")
    most_whole, most_scale = target.digits if target.modifier >= 0 else found
    if min(most_whole, most_scale) < 0:
        return Encoding(value, source)
    if scale > most_scale:
        checks.append(f"trunc({decimal}, {most_scale}) = {decimal}")
    if whole > most_whole:
        checks.append(f"abs({decimal}) < {cast(literal(str(10**most_whole)), f'DECIMAL({whole + scale}, {scale})')}")
    return Encoding(value, source, tuple(checks), decimal)


def _text(value: str, source: str, target: Datatype) -> Encoding:
    is_json = target.base in ("json", "jsonb")
    if family(source) == "nested" or (is_json and source not in ("VARCHAR", "JSON")):
        value = f"to_json({value})"
    elif source == "BLOB":
        raise MismatchError
    text = cast(value, "VARCHAR")
    if is_json:
        return Encoding(text, "VARCHAR")  # only the server can tell what it takes for JSON
    if target.labels:
        return Encoding(text, "VARCHAR", (f"{text} IN ({', '.join(map(literal, target.labels))})",), text)
    checks = [f"NOT contains({text}, chr(0))"]
    if target.base not in DUCKDB_TYPES:
        return Encoding(text, "VARCHAR", tuple(checks))
    if target.base == "bpchar":  # it pads with spaces, and so ignores them
        text = f"rtrim({text}, ' ')" if target.modifier >= 0 else text
    if target.modifier >= 0:
        checks.append(f"(strlen({text}) <= {target.length} OR length({text}) <= {target.length})")
    return Encoding(text, "VARCHAR", tuple(checks), text)


def _member(datatype: str) -> str | None:
    return datatype.rpartition("[")[0] if datatype.endswith("]") else None
