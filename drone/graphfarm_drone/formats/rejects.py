"""The rows that cannot be read."""

from typing import NamedTuple

from graphfarm_drone.formats.spool import new_table, spool
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError

_LONGEST_SHOWN = 80


def place(file: str, line: int | None, column: str | None = None) -> str:
    return file + (f", line {line}" if line else "") + (f", column '{column}'" if column else "")


def shown(value: str) -> str:
    """A value within a message."""
    return repr(value if len(value) <= _LONGEST_SHOWN else f"{value[:_LONGEST_SHOWN]}...")


class Reject(NamedTuple):
    file: str
    line: int | None
    column: str | None
    reason: str
    raw: str


class Rejects:
    def __init__(self, most: int) -> None:
        self.most = most
        self._found: list[Reject] = []

    def add(self, reject: Reject) -> None:
        if len(self._found) == self.most:
            limit = f"more rows than maxRejects ({self.most}) cannot be read; the next is " if self.most else ""
            raise NodeError(f"{limit}{place(reject.file, reject.line, reject.column)}: {reject.reason}")
        self._found.append(reject)

    def select(self, workspace: Workspace) -> str:
        table = new_table()
        workspace.db.execute(
            f'CREATE TEMP TABLE {table} (file VARCHAR, line BIGINT, "column" VARCHAR, reason VARCHAR, raw VARCHAR)'
        )
        if self._found:
            with spool(self._found, workspace) as rows:
                workspace.db.execute(
                    f"INSERT INTO {table} SELECT cells[1], cells[2], cells[3], cells[4], cells[5] FROM {rows} "
                    "ORDER BY cells[1], CAST(cells[2] AS BIGINT)"
                )
        return f"SELECT * FROM {table}"
