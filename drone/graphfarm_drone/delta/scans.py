"""Rows that DuckDB can scan more than once, and of which it reads only the columns that a query uses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
from duckdb._sources import ArrowScanSource

from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import HIDDEN, Relation

BATCH_ROWS = 2**15
Batches = Callable[[list[str]], Iterable[pa.RecordBatch]]  # given the names of the columns, in the schema's order


class Scan(ArrowScanSource):
    def __init__(self, schema: pa.Schema, rows: int, batches: Batches) -> None:
        super().__init__(self)
        self._schema, self._rows, self._batches = schema, rows, batches

    def relation(self, label: str, workspace: Workspace) -> Relation:
        workspace.db.register(name := f"{HIDDEN}{uuid4().hex}", self)
        return Relation(label, name, workspace.columns(f"FROM {name}"))

    def rows(self) -> int:
        return self._rows

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.stream(None, ())[0]

    def stream(self, columns: Sequence[int] | None, filters: Sequence[object]) -> tuple[object, bool]:
        schema = pa.schema(map(self._schema.field, columns)) if columns else self._schema
        batches = self._batches([name for name in self._schema.names if name in schema.names])
        reader = pa.RecordBatchReader.from_batches(schema, (batch.select(schema.names) for batch in batches))
        return reader.__arrow_c_stream__(), bool(columns)


def save(select: str, file: Path, workspace: Workspace, check: Callable[[pa.RecordBatch], None] | None = None) -> int:
    """Writes an Arrow file, which costs far less than Parquet to write and to read. Returns its number of rows."""
    count = 0
    with (
        workspace.db.sql(select).to_arrow_reader(BATCH_ROWS) as reader,
        pa.ipc.new_file(str(file), reader.schema) as writer,
    ):
        for batch in reader:
            if check:
                check(batch)
            writer.write_batch(batch)
            count += batch.num_rows
    flush(file)
    return count


def load(file: Path, label: str, workspace: Workspace) -> Relation:
    with pa.memory_map(str(file)) as mapped:
        whole = pa.ipc.open_file(mapped)
        schema, rows = whole.schema, whole.count_rows()

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        options = pa.ipc.IpcReadOptions(included_fields=list(map(schema.get_field_index, names)))
        with pa.OSFile(str(file)) as source:
            reader = pa.ipc.open_file(source, options=options)
            yield from map(reader.get_batch, range(reader.num_record_batches))

    return Scan(schema, rows, batches).relation(label, workspace)
