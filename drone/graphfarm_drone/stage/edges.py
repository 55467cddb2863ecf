"""How the columns of a query travel as Arrow, so that a node gets the same input from another stage as from its own.

Arrow lacks some of DuckDB's types, and columns that nobody uses stay behind. So the schema's metadata lists every
column with its type, and the reader casts back and fills in nulls.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import cast as assume
from uuid import uuid4
from weakref import WeakValueDictionary, proxy

import duckdb
import pyarrow as pa
from duckdb._sources import ArrowScanSource
from duckdb.sqltypes import DuckDBPyType

from graphfarm_drone.stage.views import Columns, typed_null
from graphfarm_nodes.datatypes import cast
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import HIDDEN, literal, quote

BATCH_ROWS = 16_384
_COLUMNS = b"graphfarm.columns"
_AS_TEXT = ("ENUM", "TIME WITH TIME ZONE", "BIT", "BIGNUM", "UHUGEINT", "INTERVAL")  # Arrow may change their values
_MOST_HOURS = 2**63 // (3600 * 10**9) - 1
# Taken for the size of a long stream. DuckDB assumes one row, and would build a join's hash table from the stream even
# where the other side is a small file. Between two long streams, the second input of a node counts as the smaller.
_FIRST_INPUT_ROWS, _OTHER_INPUT_ROWS = 100_000_000, 10_000_000


class Packing:
    """How to send rows that have the given columns."""

    def __init__(self, columns: Columns, demand: Demand) -> None:
        sent = [name for name in columns if demand.uses(name)] or list(columns)[:1]  # rows need a column to be counted
        self.items = ", ".join(
            f"{_carried(name, columns[name])} AS {quote(name)}" if demand.uses(name) else typed_null(name, "BOOLEAN")
            for name in sent
        )
        self._columns = columns
        self._metadata = {_COLUMNS: json.dumps(columns)}

    def schema(self, db: duckdb.DuckDBPyConnection) -> pa.Schema:
        stand_in = ", ".join(typed_null(name, datatype) for name, datatype in self._columns.items())
        empty = db.sql(f"SELECT {self.items} FROM (SELECT {stand_in}) LIMIT 0").to_arrow_table()
        return empty.schema.with_metadata(self._metadata)

    def label(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch.replace_schema_metadata(self._metadata)

    def unpacking(self, schema: pa.Schema) -> str:
        return unpacking(self._columns, schema)


def declared_columns(schema: pa.Schema) -> Columns | None:
    """None for the records of a `python` node, which are what Arrow says they are."""
    listed = (schema.metadata or {}).get(_COLUMNS)
    return None if listed is None else dict(json.loads(listed))


def unpacking(columns: Columns, schema: pa.Schema) -> str:
    """A select list that gives the columns back."""
    arrived = set(schema.names)
    return ", ".join(
        f"{cast(quote(name), datatype)} AS {quote(name)}" if name in arrived else typed_null(name, datatype)
        for name, datatype in columns.items()
    )


class Stream(ArrowScanSource):
    """Batches as a table for DuckDB, which would take a second scan for an empty table and hide their exceptions."""

    def __init__(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch], position: int = 0) -> None:
        super().__init__(self)
        self.error: Exception | None = None
        self._schema, self._batches = schema, iter(batches)
        self._ahead: deque[pa.RecordBatch] = deque()
        self._rows = _OTHER_INPUT_ROWS if position else _FIRST_INPUT_ROWS
        self._is_scanned = False

    def measure(self, most_bytes: int) -> None:
        """Reads ahead. If the stream ends that soon, DuckDB learns its true size."""
        for batch in self._batches:
            self._ahead.append(batch)
            if (most_bytes := most_bytes - batch.get_total_buffer_size()) < 0:
                return
        self._rows = sum(batch.num_rows for batch in self._ahead)

    def rows(self) -> int:
        return self._rows

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._is_scanned:
            raise RuntimeError("the query reads an input twice, but it is a stream")
        self._is_scanned = True
        return pa.RecordBatchReader.from_batches(self._schema, self._scan()).__arrow_c_stream__()

    def _scan(self) -> Iterator[pa.RecordBatch]:
        while self._ahead:
            yield self._ahead.popleft()
        try:
            yield from self._batches
        except Exception as error:
            self.error = error
            raise


_sources: WeakValueDictionary[str, Stream] = WeakValueDictionary()


def register_source(stream: Stream, db: duckdb.DuckDBPyConnection) -> str:
    """Returns the name of a table, for a stream that a `read` makes itself."""
    _sources[table := f"{HIDDEN}{uuid4().hex}"] = stream
    stream.obj = proxy(stream)  # without that cycle it goes when `db` closes, and so lets go of what it reads
    db.register(table, stream)
    return table


def source_in(select: str) -> Stream | None:
    return next((stream for table, stream in _sources.items() if table in select), None)


def _carried(name: str, datatype: str) -> str:
    """A column, in a type whose values Arrow keeps."""
    if datatype == "INTERVAL":  # Arrow counts its nanoseconds, and DuckDB lets them overflow
        problem = literal(f"an interval in '{name}' has too many hours to pass to another stage; give it in days")
        return f"CASE WHEN abs(hour({quote(name)})) > {_MOST_HOURS} THEN error({problem}) ELSE {quote(name)} END"
    needs_text = any(word in datatype for word in _AS_TEXT)
    return cast(quote(name), _with_text(duckdb.sqltype(datatype)) if needs_text else None)


def _with_text(datatype: DuckDBPyType) -> str:
    if datatype.id not in ("list", "array", "map", "tuple", "struct", "union"):
        return "VARCHAR" if str(datatype).startswith(_AS_TEXT) else str(datatype)
    children = assume(Sequence[tuple[str, DuckDBPyType]], datatype.children)
    if datatype.id in ("list", "array"):
        return f"{_with_text(children[0][1])}[]"
    if datatype.id in ("map", "tuple"):
        return f"{datatype.id}({', '.join(_with_text(child) for _, child in children)})"
    return f"{datatype.id}({', '.join(f'{quote(name)} {_with_text(child)}' for name, child in children if name)})"
