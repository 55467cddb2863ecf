"""Shares out the rows of a port among the partitions of its readers. control.proto explains the ways."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, zip_longest

import pyarrow as pa

from graphfarm_drone.ports import Outlet
from graphfarm_drone.stage.binding import describe
from graphfarm_drone.stage.edges import BATCH_ROWS, declared_columns, unpacking
from graphfarm_drone.stage.steps import on_behalf_of
from graphfarm_drone.stage.views import View
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import hashable
from graphfarm_nodes.query import HIDDEN, Relation, listed, quote
from graphfarm_nodes.rounds.base import PARTITION
from graphfarm_nodes.splitting import Partition
from graphfarm_proto.control_pb2 import Routing

_CHUNK = f"{HIDDEN}routed"
_CHUNK_BYTES = 8 * 2**20  # enough to outweigh the planning of a query
_CHUNK_SECONDS = 0.2  # a slow producer's rows do not wait for a chunk to fill


class Fan:
    """An Outlet that stands for all outputs of a port."""

    def __init__(self) -> None:
        self._routers: list[_Router] = []

    def add(self, routing: Routing, targets: Sequence[Outlet], workspace: Workspace) -> None:
        self._routers.append(_ROUTERS[routing.way](routing, targets, workspace))

    def begin(self, schema: pa.Schema) -> None:
        for router in self._routers:
            router.begin(schema)

    def write(self, batch: pa.RecordBatch) -> None:
        for router in self._routers:
            router.write(batch)

    def flush(self) -> None:
        """Call it after the last batch."""
        for router in self._routers:
            router.flush()


class _Router:
    """By itself, it sends no rows."""

    def __init__(self, routing: Routing, targets: Sequence[Outlet], workspace: Workspace) -> None:
        self._routing, self._targets, self._workspace = routing, targets, workspace

    def begin(self, schema: pa.Schema) -> None:
        for target in self._targets:
            target.begin(schema)

    def write(self, batch: pa.RecordBatch) -> None:
        pass

    def flush(self) -> None:
        pass

    def _send(self, shares: Sequence[pa.Table]) -> None:
        """By turns, so that all readers have work from the start."""
        for batches in zip_longest(*(share.to_batches(BATCH_ROWS) for share in shares)):
            for target, batch in zip(self._targets, batches, strict=True):
                if batch is not None and batch.num_rows:
                    target.write(batch)

    def _even_shares(self, rows: pa.Table) -> list[pa.Table]:
        ranges = (Partition(number, len(self._targets)).of(len(rows)) for number in range(len(self._targets)))
        return [rows.slice(share.start, len(share)) for share in ranges]


class _All(_Router):
    def write(self, batch: pa.RecordBatch) -> None:
        for target in self._targets:
            target.write(batch)


class _Cut(_Router):
    """Only the last row tells where to cut, so all wait in a file."""

    def begin(self, schema: pa.Schema) -> None:
        super().begin(schema)
        self._path = str(self._workspace.new_folder() / "rows")
        self._file = pa.ipc.new_stream(self._path, schema)

    def write(self, batch: pa.RecordBatch) -> None:
        self._file.write_batch(batch)

    def flush(self) -> None:
        self._file.close()
        with pa.memory_map(self._path) as file:
            self._send(self._even_shares(pa.ipc.open_stream(file).read_all()))


class _Chunked(_Router, ABC):
    def begin(self, schema: pa.Schema) -> None:
        super().begin(schema)
        self._held: list[pa.RecordBatch] = []
        self._bytes, self._flushed_at = 0, time.monotonic()

    def write(self, batch: pa.RecordBatch) -> None:
        self._held.append(batch)
        self._bytes += batch.nbytes
        if self._bytes >= _CHUNK_BYTES or time.monotonic() - self._flushed_at > _CHUNK_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._held:
            self._send(self._shares(pa.Table.from_batches(self._held)))
        self._held, self._bytes, self._flushed_at = [], 0, time.monotonic()

    @abstractmethod
    def _shares(self, chunk: pa.Table) -> list[pa.Table]: ...


class _Deal(_Chunked):
    _turn = 0

    def _shares(self, chunk: pa.Table) -> list[pa.Table]:
        shares = self._even_shares(chunk)
        self._turn = (self._turn + 1) % len(shares)  # or the rows that are left over would always go to the same
        return shares[self._turn :] + shares[: self._turn]


class _Column(_Chunked):
    def _shares(self, chunk: pa.Table) -> list[pa.Table]:
        import pyarrow.compute as pc  # most tasks do without

        numbers = self._numbers(chunk)
        counts = {found["values"]: found["counts"] for found in pc.value_counts(numbers).to_pylist()}
        sizes = [counts.get(number, 0) for number in range(len(self._targets))]
        order, takable = pc.sort_indices(numbers), pa.schema(map(_without_views, chunk.schema))  # a stable sort
        rows = chunk.take(order) if takable == chunk.schema else chunk.cast(takable).take(order).cast(chunk.schema)
        return [rows.slice(end - size, size) for end, size in zip(accumulate(sizes), sizes, strict=True)]

    def _numbers(self, chunk: pa.Table) -> pa.ChunkedArray:
        """Of each row's target."""
        return chunk[PARTITION]


class _Hash(_Column):
    def begin(self, schema: pa.Schema) -> None:
        super().begin(schema)
        self._db = self._workspace.db.cursor()  # a connection has one open result at a time
        with on_behalf_of(self._routing.reader):
            keys = self._keys(schema)
            datatypes = describe(self._db, keys.on_stand_ins(), keys.sources[0].columns)
        values = ", ".join(hashable(f"#{place}", datatype) for place, datatype in enumerate(datatypes.values(), 1))
        # Hashed twice, or a partition's keys would crowd a few slots of DuckDB's own hash tables.
        self._select = keys.select(f"CAST(hash(hash({values})) % {len(self._targets)} AS TINYINT)")

    def _keys(self, schema: pa.Schema) -> View:
        """SQL is shown only the columns that it needs: between two `python` nodes, others may have types it lacks."""
        routing, declared = self._routing, declared_columns(schema)
        if routing.are_expressions:
            items, self._shown = list(routing.keys), schema.names
        else:
            rows = Relation(routing.label, _CHUNK, declared or dict.fromkeys(schema.names, ""))
            names = list(map(rows.column, routing.keys or rows.visible))
            items = [f"{quote(name)} AS key{place}" for place, name in enumerate(names)]
            self._shown = [name for name in schema.names if name in names]
        empty = pa.Table.from_batches([], schema).select(self._shown)
        self._db.register(_CHUNK, empty)
        columns = declared or describe(self._db, f"FROM {_CHUNK}", ())
        unpacked = View(None, f"{_CHUNK}_rows", f"SELECT {unpacking(columns, empty.schema)} FROM {_CHUNK}", columns)
        return View(None, f"{_CHUNK}_keys", f"SELECT {listed(items)} FROM {unpacked.name}", {}, (unpacked,))

    def _numbers(self, chunk: pa.Table) -> pa.ChunkedArray:
        with on_behalf_of(self._routing.reader):
            self._db.register(_CHUNK, chunk.select(self._shown))
            return self._db.sql(self._select).to_arrow_table()[0]


def _without_views(field: pa.Field) -> pa.Field:
    """Arrow cannot reorder views of text or bytes, which are what Polars gives."""
    datatype = field.type
    children = [_without_views(datatype.field(at)) for at in range(datatype.num_fields)]
    if children == [datatype.field(at) for at in range(datatype.num_fields)]:
        plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
        return field.with_type(next((new for view, new in plain.items() if view == datatype), datatype))
    if pa.types.is_map(datatype):
        return field.with_type(pa.map_(*children[0].type))
    return field.with_type(pa.struct(children) if pa.types.is_struct(datatype) else pa.large_list(children[0]))


_ROUTERS: dict[int, type[_Router]] = {
    Routing.ALL: _All,
    Routing.NONE: _Router,
    Routing.DEAL: _Deal,
    Routing.CUT: _Cut,
    Routing.HASH: _Hash,
    Routing.COLUMN: _Column,
}
