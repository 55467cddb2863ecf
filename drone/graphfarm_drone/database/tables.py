"""Finds, creates and describes the table that a `write` names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from graphfarm_drone.database import datatypes
from graphfarm_drone.database.connection import Transaction
from graphfarm_drone.database.datatypes import Datatype
from graphfarm_drone.database.encoding import type_for
from graphfarm_nodes.database import LONGEST_NAME, TableName
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import quote, quote_all

_SCHEMAS = """
SELECT name
FROM unnest(coalesce(nullif($1::text[], ARRAY['']), current_schemas(false)::text[])) WITH ORDINALITY AS path(name)
JOIN pg_namespace ON nspname = name ORDER BY ordinality
"""
_FIND = """
SELECT pg_class.oid::bigint, nspname::text, relname::text, relrowsecurity, relkind IN ('r', 'p')
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = ANY($1::name[]) AND relname = ANY($2::name[])
ORDER BY array_position($2::name[], relname), array_position($1::name[], nspname) LIMIT 1
"""
_COLUMNS = """
SELECT atttypid::bigint, atttypmod, attname::text, attnotnull, atthasdef OR attidentity <> '' OR typdefault IS NOT NULL,
    attgenerated <> '',
    EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY(conkey))
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_DEPENDENTS = """
SELECT conrelid::regclass::text FROM pg_constraint
WHERE confrelid = $1::oid AND conrelid <> confrelid AND NOT (condeferrable AND confdeltype = 'a')
"""


@dataclass(frozen=True)
class Column:
    datatype: Datatype
    name: str
    is_required: bool
    has_default: bool
    is_generated: bool
    is_key: bool


@dataclass(frozen=True)
class Table:
    oid: int
    schema: str
    name: str
    has_policies: bool

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}"

    def columns(self, transaction: Transaction) -> list[Column]:
        """They stay as they are for the rest of the transaction."""
        transaction.run(f"LOCK TABLE {self.sql} IN ROW EXCLUSIVE MODE")
        rows = transaction.rows(_COLUMNS, self.oid)
        types = datatypes.resolve(transaction, [row[0] for row in rows], [row[1] for row in rows])
        return [Column(datatype, *row[2:]) for datatype, row in zip(types, rows, strict=True)]

    def dependents(self, transaction: Transaction) -> list[str]:
        """The tables whose foreign keys would act on, or object to, the deletion of its rows."""
        return [name for (name,) in transaction.rows(_DEPENDENTS, self.oid)]


def find(name: TableName, transaction: Transaction) -> Table | None:
    for *facts, is_table in transaction.rows(_FIND, _schemas(name, transaction), name.names):
        if not is_table:
            raise NodeError(f"{Table(*facts)} is a view or the like; name a table")
        return Table(*facts)
    return None


def create(name: TableName, definition: str, transaction: Transaction) -> Table:
    """Unless another drone has done so meanwhile."""
    lock(name, transaction)
    if not find(name, transaction):
        transaction.run(f"CREATE TABLE {quote(_schemas(name, transaction)[0])}.{quote(name.names[0])} ({definition})")
    table = find(name, transaction)
    assert table
    return table


def lock(name: TableName, transaction: Transaction) -> None:
    """Among drones, however they spell it. Others can still read and write."""
    transaction.lock(name.names[0].lower())


def definition(columns: Mapping[str, str], keys: Sequence[str]) -> str:
    for name in columns:
        if len(name.encode()) > LONGEST_NAME:
            raise NodeError(f"the name of the column '{name}' has over {LONGEST_NAME} bytes; give it a shorter one")
    items = [f"{quote(name)} {type_for(datatype)}" for name, datatype in columns.items()]
    return ", ".join([*items, f"PRIMARY KEY ({quote_all(keys)})"] if keys else items)


def _schemas(name: TableName, transaction: Transaction) -> list[str]:
    if found := transaction.rows(_SCHEMAS, name.schemas or [""]):
        return [schema for (schema,) in found]
    if name.schemas:
        raise NodeError(f"the database has no schema '{name.schemas[-1]}'; create it first")
    raise NodeError("the user's search_path has no schema; give the table as schema.name")
