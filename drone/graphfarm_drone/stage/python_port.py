"""Gives the pieces that a `python` node sends to one port the single schema that an edge needs."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from graphfarm_drone.ports import Outlet
from graphfarm_drone.stage.binding import require_distinct
from graphfarm_drone.stage.edges import BATCH_ROWS
from graphfarm_drone.stage.python_data import Piece
from graphfarm_nodes.datatypes import MOST_DIGITS, NO_COLUMNS
from graphfarm_nodes.errors import NodeError

_MOST_BYTES_HELD = 16 * 2**20
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_DOUBT, _GUESS, _FALLBACK = b"graphfarm.doubt", b"1", b"2"  # marks the schema of a result without rows
_ADVICE = "give each batch the same types, such as with pyarrow.table(data, schema=...)"


class Port:
    """Holds pieces back while their types are guesses, so that a first piece of nulls or whole numbers decides nothing.

    Once the schema is sent, a piece must fit it without loss. It may lack columns, or have them in another order.
    """

    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self._schema: pa.Schema | None = None  # as sent
        self._held: list[Piece] = []
        self._held_rows = self._held_bytes = self._sent_rows = 0

    def add(self, piece: Piece) -> None:
        table = piece.table
        if not table.num_columns:
            return
        if "" in table.column_names:
            raise NodeError("its result has a column without a name")
        require_distinct(table.column_names)
        copies = list(map(_copy, table.columns))
        self._held.append(piece._replace(table=pa.Table.from_arrays(copies, table.column_names)))
        self._held_rows += table.num_rows
        self._held_bytes += table.get_total_buffer_size()
        is_guess = piece.is_inferred or not table.num_rows or (not self._schema and pa.null() in table.schema.types)
        if not is_guess or self._held_rows >= BATCH_ROWS or self._held_bytes >= _MOST_BYTES_HELD:
            self._send()

    def finish(self, fallback: pa.Schema | None) -> int:
        """Returns the number of rows. A port that was given no columns has those of `fallback`."""
        if self._held:
            self._send()
        elif self._schema is None:
            schema = fallback or pa.schema(dict.fromkeys(NO_COLUMNS, pa.null()))
            self._outlet.begin(schema.with_metadata({_DOUBT: _FALLBACK}))
        return self._sent_rows

    def _send(self) -> None:
        if self._schema is None:
            self._schema = _common_schema(self._held)
            is_guess = not self._held_rows and all(piece.is_inferred for piece in self._held)
            self._outlet.begin(self._schema.with_metadata({_DOUBT: _GUESS}) if is_guess else self._schema)
        tables = [conform(piece.table, self._schema) for piece in self._held if piece.table.num_rows]
        if len(tables) > 1:
            tables = [pa.concat_tables(tables).combine_chunks()]
        for batch in (batch for table in tables for batch in table.to_batches(BATCH_ROWS)):
            self._outlet.write(batch)
        self._sent_rows += self._held_rows
        self._held, self._held_rows, self._held_bytes = [], 0, 0


def _copy(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Rows wait before they leave, and the user's code may go on to overwrite memory that they share with NumPy."""
    if column.type in _TEXTS:  # which NumPy holds in another form
        return column
    return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], column.type)


def schema_of_partitions(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """A partition that gave no rows has a say only if none knows better."""
    doubts = [(schema.metadata or {}).get(_DOUBT, b"") for schema in schemas]
    surest = (schema for schema, doubt in zip(schemas, doubts, strict=True) if doubt == min(doubts))
    return _widest((field.name, field.type) for schema in surest for field in schema)


def _common_schema(pieces: list[Piece]) -> pa.Schema:
    """pandas gives the columns of a frame without rows arbitrary types, so those count only if there are no others."""
    fields = []
    for table, is_inferred in [piece for piece in pieces if piece.table.num_rows or not piece.is_inferred] or pieces:
        for name, column in zip(table.column_names, table.columns, strict=True):
            datatype = _plain(column.type)
            if is_inferred and pa.types.is_decimal128(datatype):
                datatype = pa.decimal128(MOST_DIGITS, datatype.scale)  # leaves room for larger values
            fields.append((name, datatype))
    return _widest(fields)


def _widest(fields: Iterable[tuple[str, pa.DataType]]) -> pa.Schema:
    types: dict[str, pa.DataType] = {}
    for name, datatype in fields:
        types[name] = _wider(name, types.get(name, datatype), datatype)
    require_distinct(types)
    return pa.schema(types)


def _plain(datatype: pa.DataType) -> pa.DataType:
    """Each batch may have a dictionary of its own."""
    return datatype.value_type if pa.types.is_dictionary(datatype) else datatype


def _wider(name: str, first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second or (first in _TEXTS and second in _TEXTS):
        return first
    if pa.types.is_decimal128(first) and pa.types.is_decimal128(second):
        return pa.decimal128(MOST_DIGITS, max(first.scale, second.scale))
    try:
        schemas = [pa.schema({name: first}), pa.schema({name: second})]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        raise _mismatch(name, first, second) from None


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema):
        return pa.Table.from_arrays(table.columns, schema=schema)  # without the metadata of its source
    columns = dict(zip(table.column_names, table.columns, strict=True))
    if extra := columns.keys() - set(schema.names):
        raise NodeError(f"a later batch has the column '{min(extra)}', which the first ones lack; {_ADVICE}")
    arrays = [
        _cast(field.name, columns[field.name], field.type)
        if field.name in columns
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(arrays, schema=schema)


def _cast(name: str, column: pa.ChunkedArray, datatype: pa.DataType) -> pa.ChunkedArray:
    if column.null_count == len(column):
        return pa.nulls(len(column), datatype)
    column = column.cast(_plain(column.type))
    if column.type == datatype:
        return column
    _wider(name, datatype, column.type)  # Arrow would cast between text and numbers
    try:
        converted = column.cast(datatype)
        if pa.types.is_float64(datatype) and pa.types.is_floating(column.type):
            return converted  # exact, though NaN does not equal itself
        if converted.cast(column.type).equals(column):
            return converted
    except pa.ArrowException:
        pass
    raise _mismatch(name, datatype, column.type)


def _mismatch(name: str, first: pa.DataType, second: pa.DataType) -> NodeError:
    return NodeError(f"its column '{name}' is {first} in one batch and {second} in another; {_ADVICE}")
