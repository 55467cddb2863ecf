"""How DuckDB types meet without loss, where its own implicit casts would round or guess."""

from collections.abc import Collection, Mapping

NULL = '"NULL"'  # a column that holds no value, and so fits any type
NO_COLUMNS: Mapping[str, str] = {"empty": NULL}  # for a result that tells no columns: SQL needs one
MOST_DIGITS = 38
_FLOAT_DIGITS = 15
_WORD_DIGITS = 20
_INTEGER_DIGITS = {
    "TINYINT": 3,
    "SMALLINT": 5,
    "INTEGER": 10,
    "BIGINT": 19,
    "HUGEINT": 38,
    "UTINYINT": 3,
    "USMALLINT": 5,
    "UINTEGER": 10,
    "UBIGINT": 20,
    "UHUGEINT": 38,
}


def is_float(datatype: str) -> bool:
    return datatype in ("FLOAT", "DOUBLE")


def digits(datatype: str) -> tuple[int, int] | None:
    """How many digits an exact number has before and after its point."""
    if datatype.startswith("DECIMAL(") and datatype.endswith(")"):
        width, scale = map(int, datatype.removeprefix("DECIMAL(").removesuffix(")").split(","))
        return width - scale, scale
    return (_INTEGER_DIGITS[datatype], 0) if datatype in _INTEGER_DIGITS else None


def family(datatype: str) -> str:
    """Values compare within a family."""
    if digits(datatype) or is_float(datatype):
        return "number"
    if datatype.endswith("]") or datatype.startswith(("STRUCT", "MAP", "UNION")):
        return "nested"
    if datatype in ("VARCHAR", "UUID", "JSON") or datatype.startswith("ENUM"):
        return "text"
    return "date" if datatype.startswith(("DATE", "TIMESTAMP")) else datatype.lower()


def common_type(datatypes: Collection[str]) -> str | None:
    """The type to cast all to, or None where DuckDB's own choice loses nothing."""
    distinct = set(datatypes) - {NULL}
    if len(distinct) < 2:
        return None
    families = set(map(family, distinct))
    if len(families) > 1 or families == {"text"}:
        return "VARCHAR"
    if any(map(is_float, distinct)):
        return "DOUBLE"
    exact = [found for found in map(digits, distinct) if found]
    if scale := max((after for _, after in exact), default=0):
        # DuckDB would give up decimal places to stay within its widest decimal. A number too large fails instead.
        return f"DECIMAL({min(MOST_DIGITS, max(before for before, _ in exact) + scale)}, {scale})"
    return None


def cast(value: str, datatype: str | None) -> str:
    return value if datatype is None else f"CAST({value} AS {datatype})"


def as_double(value: str, datatype: str) -> str:
    """The nearest float. DuckDB's own cast of a long number may miss it, and differently for each scale."""
    is_long = sum(digits(datatype) or ()) > (_FLOAT_DIGITS if datatype.startswith("DECIMAL") else _WORD_DIGITS)
    return cast(cast(value, "VARCHAR" if is_long else None), "DOUBLE")


def hashable(value: str, datatype: str) -> str:
    """The value in the one type of its family, so that any two that are `equal` have the same hash."""
    match family(datatype):
        case "number":
            return as_double(value, datatype)
        case "text":
            return cast(value, "VARCHAR")
        case "date":
            return f"TRY_CAST({value} AS TIMESTAMP)"
        case "boolean" | "blob" | "time" | "interval":
            return value
    return "NULL"  # lists and structs have no one type, and so do not spread their rows


def equal(left: str, left_type: str, right: str, right_type: str, operator: str = "=") -> str:
    """A condition that holds only if the two values are the same."""
    common = common_type([left_type, right_type])
    sides = (left, left_type), (right, right_type)
    condition = f" {operator} ".join(
        as_double(*side) if common == "DOUBLE" else cast(side[0], common) for side in sides
    )
    if common == "DOUBLE" and any((found := digits(side)) and not found[1] for side in (left_type, right_type)):
        # Above 2^53, several integers round to one float.
        condition += f" AND TRY_CAST({left} AS HUGEINT) {operator} TRY_CAST({right} AS HUGEINT)"
    return condition
