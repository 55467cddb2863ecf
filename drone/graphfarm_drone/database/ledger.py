"""The table, beside each target, that records which runs have committed to it."""

from dataclasses import astuple, dataclass

from graphfarm_drone.database import tables
from graphfarm_drone.database.connection import Transaction
from graphfarm_drone.database.tables import Table
from graphfarm_nodes.database import TableName
from graphfarm_nodes.errors import NodeError

NAME = "graphfarm_commits"
_VERSION = 1  # of what a record means
_DEFINITION = """
run text, node text, target text, row_count bigint NOT NULL, checksum text NOT NULL, version integer NOT NULL,
committed_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (run, node, target)
"""


@dataclass(frozen=True)
class Record:
    rows: int
    checksum: str


class Ledger:
    """The record of one run's node."""

    def __init__(self, target: Table, run: str, node: str, transaction: Transaction) -> None:
        self._name, self._key = TableName([target.schema], [NAME]), (run, node, target.name)
        self._transaction = transaction

    def read(self) -> Record | None:
        if not (table := tables.find(self._name, self._transaction)):
            return None
        query = f"SELECT row_count, checksum, version FROM {table.sql} WHERE (run, node, target) = ($1, $2, $3)"
        for rows, checksum, version in self._transaction.rows(query, *self._key):
            if version != _VERSION:
                raise NodeError(f"a newer graphfarm has recorded this run in {table}; upgrade this one")
            return Record(rows, checksum)
        return None

    def write(self, record: Record) -> None:
        table = tables.find(self._name, self._transaction) or tables.create(self._name, _DEFINITION, self._transaction)
        self._transaction.rows(
            f"INSERT INTO {table.sql} VALUES ($1, $2, $3, $4, $5, {_VERSION}) ON CONFLICT (run, node, target) "
            "DO UPDATE SET row_count = $4, checksum = $5, committed_at = now() RETURNING version",
            *self._key,
            *astuple(record),
        )
