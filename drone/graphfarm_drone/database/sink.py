"""A `write` to a table."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import astuple

from graphfarm_drone.database import tables
from graphfarm_drone.database.connection import Transaction, transaction
from graphfarm_drone.database.layout import Field, lay_out
from graphfarm_drone.database.ledger import NAME, Ledger, Record
from graphfarm_drone.database.loading import Load, try_texts
from graphfarm_drone.database.staging import StagedRows
from graphfarm_drone.database.tables import Table
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.sinks.base import Sink
from graphfarm_nodes.database import TableName
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.write import Write

_ROWS, _FACTS = "rows", "facts"
_BY = " rows by run "


class TableSink(Sink[Write]):
    def stage(self, rows: Relation) -> int:
        if self.settings.mode == "upsert":
            self.refuse_if_overtaken()
        staging = self.new_staging()
        with self._transaction() as rehearsal:
            table, earlier = self._open(rows, rehearsal)
            self._refuse_second_append(table, rehearsal)
            fields = lay_out(rows, table, table.columns(rehearsal), self.settings)
            Load(table, fields, self.settings.mode, rehearsal).rehearse()
            Ledger(table, self.attempt, self.node, rehearsal).write(Record(0, ""))
        staged = StagedRows(staging / _ROWS, fields, self.workspace.db)
        record = staged.write(rows, with_checksum=self.settings.mode == "append")
        if not self._is_done(earlier, record, table) and any(field.is_text for field in fields):
            with self._transaction() as rehearsal:
                try_texts(staged, fields, rows.label, rehearsal)
        (staging / _FACTS).write_text(json.dumps([rows.label, rows.columns, _form(fields), astuple(record)]))
        flush(staging / _FACTS)
        flush(staging)
        return record.rows

    def commit(self) -> str:
        staging = self.staging()
        label, columns, form, counted = json.loads((staging / _FACTS).read_text())
        rows, record = Relation(label, "", columns), Record(*counted)
        if self._may_append_twice:
            self.site.unfinished.mkdir(parents=True, exist_ok=True)
            (self.site.unfinished / self._run).touch()
            flush(self.site.unfinished)
        with self._transaction() as writing:
            tables.lock(self._name, writing)
            table, earlier = self._open(rows, writing)
            if not self._is_done(earlier, record, table):
                fields = lay_out(rows, table, table.columns(writing), self.settings)
                if _form(fields) != form:
                    raise NodeError(f"the columns of {table} have changed since its rows were checked; retry the run")
                Load(table, fields, self.settings.mode, writing).run(
                    StagedRows(staging / _ROWS, fields, self.workspace.db)
                )
                Ledger(table, self._run, self.node, writing).write(record)
                writing.run("COMMIT")
        return f"{record.rows:,}{_BY}{self._run}"

    def inspect(self, receipt: str) -> None:
        """Others may write to the table too, so what its rows hold proves nothing."""
        with self._transaction(writes=False) as reading:
            if not (table := tables.find(self._name, reading)):
                raise NodeError("the table is missing")
            if not (record := Ledger(table, receipt.partition(_BY)[2], self.node, reading).read()):
                raise NodeError(f"{table.schema}.{NAME} has no record of its commit")
            if self.settings.mode != "append":
                found = reading.value(f"SELECT count(*) FROM {table.sql}")
                if found < record.rows or (found > record.rows and self.settings.mode == "replace"):
                    raise NodeError(
                        f"it is damaged or has been changed: it got {record.rows:,} rows, and has {found:,}"
                    )

    @property
    def _name(self) -> TableName:
        return TableName.parse(str(self.settings.table))

    @property
    def _run(self) -> str:
        """What must not commit twice. A retry may well repeat a replace or an upsert, and so repairs it."""
        return self.site.origin if self.settings.mode == "append" else self.site.run

    @property
    def _may_append_twice(self) -> bool:
        return self.follows_pointer and self.settings.mode == "append"

    def _refuse_second_append(self, table: Table, reading: Transaction) -> None:
        others = (mark.name for mark in self.site.unfinished.glob("*") if mark.name != self._run)
        for run in others if self._may_append_twice else ():
            if (record := Ledger(table, run, self.node, reading).read()) and record.rows:
                raise NodeError(
                    f"an earlier run appended {record.rows:,} rows to {table} and did not succeed, so this one would "
                    f"append them again; finish that one with graphfarm retry, or else delete its rows, and its record "
                    f"'{run}' in {table.schema}.{NAME}"
                )

    def _transaction(self, *, writes: bool = True) -> AbstractContextManager[Transaction]:
        assert self.settings.database
        return transaction(self.settings.database, writes=writes)

    def _open(self, rows: Relation, writing: Transaction) -> tuple[Table, Record | None]:
        """The table, and what this run has committed to it. A table that is gone has taken those rows along."""
        if table := tables.find(self._name, writing):
            return table, Ledger(table, self._run, self.node, writing).read()
        if self.settings.mode == "upsert" and not self.settings.keys:
            raise NodeError(f"there is no table {self.settings.table}; to have it created, set keys")
        keys = list(dict.fromkeys(map(rows.column, self.settings.keys)))
        return tables.create(self._name, tables.definition(rows.columns, keys), writing), None

    def _is_done(self, earlier: Record | None, record: Record, table: Table) -> bool:
        if earlier and earlier.rows and earlier != record:
            raise NodeError(
                f"an earlier try of this run has appended {earlier.rows:,} rows to {table}, and the {record.rows:,} "
                "that it has now are not the same; delete the earlier rows if they are wrong, and submit a new run"
            )
        return earlier == record


def _form(fields: Sequence[Field]) -> str:
    """All that the staged rows depend on."""
    return repr(
        [
            (
                field.column.name,
                field.column.datatype.base,
                field.column.datatype.modifier,
                field.encoding,
                field.is_key,
            )
            for field in fields
        ]
    )
