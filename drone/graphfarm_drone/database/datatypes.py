"""What a PostgreSQL type comes down to, behind its domains."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphfarm_drone.database.connection import Transaction

DUCKDB_TYPES = {
    "boolean": "BOOLEAN",
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "text": "VARCHAR",
    "character varying": "VARCHAR",
    "bpchar": "VARCHAR",
    "bytea": "BLOB",
    "date": "DATE",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMP WITH TIME ZONE",
    "time without time zone": "TIME",
    "time with time zone": "TIME WITH TIME ZONE",
    "interval": "INTERVAL",
    "uuid": "UUID",
    "json": "JSON",
    "jsonb": "JSON",
}
EPOCH_DAYS = 10_957  # PostgreSQL counts from the year 2000, and Arrow from 1970
EPOCH_MICROSECONDS = EPOCH_DAYS * 86_400 * 10**6
_HEADER = 4  # by which the modifiers of numbers and texts are offset

_RESOLVE = """
WITH RECURSIVE walk(place, depth, declared, type, modifier, is_array) AS (
    SELECT place, 0, format_type(type, modifier), type, modifier, false
    FROM unnest($1::oid[], $2::integer[]) WITH ORDINALITY AS given(type, modifier, place)
    UNION ALL
    SELECT place, depth + 1, declared, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
        greatest(modifier, typtypmod), is_array OR typtype <> 'd'
    FROM walk JOIN pg_type ON oid = type WHERE typtype = 'd' OR typcategory = 'A'
)
SELECT DISTINCT ON (place) declared, format_type(type, -1), modifier, is_array, typtype = 'c',
    ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = type ORDER BY enumsortorder)
FROM walk JOIN pg_type ON oid = type ORDER BY place, depth DESC
"""


@dataclass(frozen=True)
class Datatype:
    declared: str  # in SQL, such as `numeric(10,2)[]` or the name of a domain
    base: str  # of its single values, such as `numeric`
    modifier: int  # what is in the brackets, or -1
    is_array: bool
    is_composite: bool
    labels: Sequence[str]  # of an enum

    @property
    def length(self) -> int:
        """Of a text with a modifier."""
        return self.modifier - _HEADER

    @property
    def digits(self) -> tuple[int, int]:
        """Before and after the point, of a numeric with a modifier. Either can be negative."""
        precision, bits = divmod(self.modifier - _HEADER, 2**16)
        scale = (bits ^ 1024) - 1024
        return precision - scale, scale

    def of(self, base: str) -> str:
        """The SQL type that has this one's shape."""
        return f"{base}[]" if self.is_array else base


def resolve(transaction: Transaction, oids: Sequence[int], modifiers: Sequence[int]) -> list[Datatype]:
    rows = transaction.rows(_RESOLVE, list(oids), list(modifiers))
    return [Datatype(*row) for row in rows]
