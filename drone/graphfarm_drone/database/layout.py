"""Which column of the input goes to which column of the table, and in what form."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from graphfarm_drone.database.encoding import Encoding, MismatchError, encode
from graphfarm_drone.database.tables import Column, Table
from graphfarm_drone.stage.wording import show_row
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.query import Relation, quote
from graphfarm_nodes.types.write import Write

_UNCUT = {"money": "numeric", "name": "text", '"char"': "text"}  # they round or cut even without a modifier


@dataclass(frozen=True)
class Field:
    source: str
    column: Column
    encoding: Encoding
    is_key: bool

    @property
    def name(self) -> str:
        return quote(self.column.name)

    @property
    def is_text(self) -> bool:
        """Whether the server has to convert it."""
        return self.encoding.binary is None

    @property
    def fitted(self) -> str:
        """The server's SQL for the value that was sent, in the type of its column."""
        return f"{self.name}::{self._uncut}::{self.column.datatype.declared}" if self.is_text else self.name

    @property
    def is_changed(self) -> str:
        """The server's condition that a text loses something in its column. It fails if the text does not convert."""
        if self.column.datatype.modifier >= 0 or self.column.datatype.base in _UNCUT:
            return f"{self.fitted}::{self._uncut} <> {self.name}::{self._uncut}"
        return f"num_nulls({self.fitted}, {self.name}) = 1"

    @property
    def _uncut(self) -> str:
        datatype = self.column.datatype
        return datatype.of(_UNCUT.get(datatype.base, datatype.base))

    def misfit(self, value: str) -> NodeError:
        return NodeError(
            f"{show_row([self.source], [value])} does not fit the table's {self.column.datatype.declared} as it is; "
            "change it in an earlier node, or alter the column"
        )


def lay_out(rows: Relation, table: Table, columns: Sequence[Column], settings: Write) -> list[Field]:
    matched = {source: _match(source, table, columns) for source in rows.columns}
    for name, times in Counter(column.name for column in matched.values()).items():
        if times > 1:
            raise NodeError(f"{times} columns of '{rows.label}' would go to the column '{name}'")
    keys = _keys(rows, table, columns, settings) if settings.mode == "upsert" else []
    for column in (column for column in columns if column not in matched.values()):
        # An upsert may well update some columns of rows that are all there.
        if column.is_required and not column.has_default and settings.mode != "upsert":
            raise NodeError(f"{table} needs the column '{column.name}', which '{rows.label}' lacks")
    return [
        Field(source, column, _encode(source, rows.columns[source], column), source in keys)
        for source, column in matched.items()
    ]


def _match(source: str, table: Table, columns: Sequence[Column]) -> Column:
    alike = [column for column in columns if column.name.lower() == source.lower()]
    match [column for column in alike if column.name == source] or alike:
        case [column] if column.is_generated:
            raise NodeError(f"{table} computes its column '{column.name}' itself; leave it out")
        case [column]:
            return column
    raise NodeError(f"{table} has no column '{source}'{did_you_mean(source, [each.name for each in columns])}")


def _keys(rows: Relation, table: Table, columns: Sequence[Column], settings: Write) -> list[str]:
    if not (names := settings.keys or [column.name for column in columns if column.is_key]):
        raise NodeError(f"{table} has no primary key; set keys to the columns that identify a row")
    return [rows.column(name) for name in names]


def _encode(source: str, datatype: str, column: Column) -> Encoding:
    try:
        return encode(quote(source), datatype, column.datatype)
    except MismatchError:
        raise NodeError(
            f"the column '{source}' is {datatype}, and cannot go into the table's {column.datatype.declared}; "
            "cast it in an earlier node"
        ) from None
