"""The statements that bring staged rows into their table."""

from collections.abc import Sequence

from graphfarm_drone.database.connection import DatabaseError, Transaction
from graphfarm_drone.database.layout import Field
from graphfarm_drone.database.staging import StagedRows, repeated_key
from graphfarm_drone.database.tables import Table
from graphfarm_nodes.errors import NodeError

_LANDING = "graphfarm_landing"  # a temporary table, for rows that COPY cannot take straight to their place


class Load:
    def __init__(self, table: Table, fields: Sequence[Field], mode: str | None, transaction: Transaction) -> None:
        self._table, self._fields, self._mode, self._transaction = table, fields, mode, transaction
        self._is_direct = not (mode == "upsert" or table.has_policies or any(field.is_text for field in fields))

    def rehearse(self) -> None:
        """Has the server check privileges and types, which it does without running a statement."""
        if self._mode == "replace":
            if dependents := self._table.dependents(self._transaction):
                raise NodeError(
                    f"a foreign key of {dependents[0]} refers to {self._table}, so its rows cannot be replaced; "
                    "use upsert, or make that key DEFERRABLE with no ON DELETE action"
                )
            self._transaction.run(f"EXPLAIN DELETE FROM {self._table.sql}")
        if self._is_direct:
            self._transaction.run(f"EXPLAIN {self._insert} VALUES ({', '.join('NULL' for _ in self._fields)})")
        else:
            _create_landing(self._fields, self._transaction)
            self._transaction.run(f"EXPLAIN {self._statement()}")

    def run(self, rows: StagedRows) -> None:
        if self._mode == "replace":  # TRUNCATE would hold up readers, and show an older snapshot no rows at all
            self._transaction.run(f"SET CONSTRAINTS ALL DEFERRED; DELETE FROM {self._table.sql}")
        if self._is_direct:
            self._transaction.copy(self._table.schema, self._table.name, rows.read(self._fields))
        else:
            _land(rows, self._fields, self._transaction)
            if self._keys:
                self._transaction.run(f"ANALYZE pg_temp.{_LANDING} ({', '.join(key.name for key in self._keys)})")
            self._transaction.run(self._statement())

    @property
    def _keys(self) -> list[Field]:
        return [field for field in self._fields if field.is_key]

    @property
    def _insert(self) -> str:
        names = ", ".join(field.name for field in self._fields)
        return f"INSERT INTO {self._table.sql} ({names}) OVERRIDING SYSTEM VALUE"

    def _statement(self) -> str:
        """Unlike ON CONFLICT, an upsert needs no index, and neither locks an equal row nor draws from a sequence."""
        new = f"(SELECT {', '.join(f'{each.fitted} AS {each.name}' for each in self._fields)} FROM pg_temp.{_LANDING})"
        insert = f"{self._insert} SELECT * FROM {new} AS new"
        if self._mode != "upsert":
            return insert
        same_key = " AND ".join(f"old.{key.name} = new.{key.name}" for key in self._keys)
        insert += f" WHERE NOT EXISTS (SELECT FROM {self._table.sql} AS old WHERE {same_key})"
        if not (others := [field for field in self._fields if not field.is_key]):
            return insert
        changes = ", ".join(f"{field.name} = new.{field.name}" for field in others)
        differs = " OR ".join(map(_differs, others))
        update = f"UPDATE {self._table.sql} AS old SET {changes} FROM {new} AS new WHERE {same_key} AND ({differs})"
        # In one statement, so that rows may refer to each other; updates first, since they may free a unique value.
        return f"WITH updated AS ({update} RETURNING 1) {insert} AND (SELECT count(*) FROM updated) >= 0"


def try_texts(rows: StagedRows, fields: Sequence[Field], label: str, transaction: Transaction) -> None:
    """Has the server convert the values that only it can judge, and compare them if they are keys."""
    keys = [field for field in fields if field.is_key]
    keys = keys if any(key.is_text for key in keys) else []
    _land(rows, [field for field in fields if field.is_text or field in keys], transaction)
    for field in (field for field in fields if field.is_text):
        try:
            found = transaction.rows(f"SELECT {field.name} FROM pg_temp.{_LANDING} WHERE {field.is_changed} LIMIT 1")
        except DatabaseError as error:
            raise NodeError(f"the column '{field.source}' cannot be written: {error}") from None
        for (value,) in found:
            raise field.misfit(value)
    if keys:
        shown, fitted = (", ".join(f"({key.fitted}){cast}" for key in keys) for cast in ("::text", ""))
        for row in transaction.rows(
            f"SELECT {shown} FROM pg_temp.{_LANDING} GROUP BY {fitted} HAVING count(*) > 1 LIMIT 1"
        ):
            raise repeated_key(label, keys, row)


def _create_landing(fields: Sequence[Field], transaction: Transaction) -> None:
    columns = (f"{field.name} {'text' if field.is_text else field.column.datatype.declared}" for field in fields)
    transaction.run(f"CREATE TEMPORARY TABLE {_LANDING} ({', '.join(columns)}) ON COMMIT DROP")


def _land(rows: StagedRows, fields: Sequence[Field], transaction: Transaction) -> None:
    _create_landing(fields, transaction)
    transaction.copy("pg_temp", _LANDING, rows.read(fields))


def _differs(field: Field) -> str:
    """Some types have no equality, and some a loose one."""
    cast = "::text" if field.is_text and field.column.datatype.base not in ("numeric", "jsonb") else ""
    return f"old.{field.name}{cast} IS DISTINCT FROM new.{field.name}{cast}"
