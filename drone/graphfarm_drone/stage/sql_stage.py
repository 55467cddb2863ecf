"""Runs a tree of built-in nodes as one DuckDB query."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from graphfarm_drone.ports import Inlet, Outlet
from graphfarm_drone.sinks import Sink
from graphfarm_drone.stage.binding import Binder, Ports, Refuse, Store
from graphfarm_drone.stage.blame import Inquiry
from graphfarm_drone.stage.edges import BATCH_ROWS, Packing
from graphfarm_drone.stage.steps import Step, StepError, on_behalf_of
from graphfarm_drone.stage.views import View
from graphfarm_drone.stage.wording import is_from_duckdb, refuse_rows
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import EVERYTHING
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import HIDDEN, SHARED, Query, Relation

_READ_AHEAD_BYTES = 32 * 2**20  # over all streams
_CHUNK = f"{HIDDEN}chunk"
_CHUNK_BYTES = 8 * 2**20  # enough to outweigh the planning of one query for each port


class SqlStage:
    def __init__(self, steps: list[Step], inlets: Mapping[tuple[str, int], Inlet], workspace: Workspace) -> None:
        self.root = steps[-1]
        self.binder = Binder(steps, inlets, workspace)
        self.workspace, self._db = workspace, workspace.db
        self._inquiry = Inquiry(workspace.db, steps)

    def fill(self, sink: Sink[Any], outlets: Mapping[str, Outlet]) -> int:
        """Returns the number of rows that the sink has staged."""
        if not self.root.inputs:
            return 0
        rows = self.hand_over(self.binder.inputs(self.root)[0], sink.stage)
        if outlets:
            self.send(self.binder.bind(self.root, Query(sink.ports()), [], list(outlets)), outlets)
        return rows

    def hand_over(self, view: View, take: Callable[[Relation], int]) -> int:
        """Lets `take` read the root's input, and blames the right node if that fails."""
        self._prepare()
        with self._reading(self.root.name, view):
            return take(Relation(self.root.inputs[0].label, f"({view.select()}\n)", view.columns))

    def send(self, ports: Ports, outlets: Mapping[str, Outlet]) -> int:
        packings = {port: Packing(view.columns, self.root.demand) for port, view in ports.views.items()}
        with on_behalf_of(self.root.name):
            for port, outlet in outlets.items():
                outlet.begin(packings[port].schema(self._db))
        self._prepare()
        rows = 0
        for port, batch in self._split(ports, packings) if ports.shared else self._in_turn(ports, packings):
            outlets[port].write(packings[port].label(batch))
            rows += batch.num_rows
        return rows

    def count_rejects(self) -> dict[str, int]:
        counts = {}
        for node, view in self.binder.rejects.items():
            with self._reading(node, view):
                [(counts[node],)] = self._db.execute(view.select("count(*)")).fetchall()
        return counts

    def _prepare(self) -> None:
        if self.binder.has_joins:
            self.binder.has_joins = False
            for stream in self.binder.streams:
                stream.measure(_READ_AHEAD_BYTES // len(self.binder.streams))
        preparations, self.binder.preparations = self.binder.preparations, []
        for preparation in preparations:
            with self._reading(preparation.node, preparation.rows):
                match preparation:
                    case Store(table=table, rows=rows):
                        self._db.execute(f"CREATE TEMPORARY TABLE {table} AS {rows.select()}").fetchall()
                    case Refuse(problem=problem, rows=rows):
                        refuse_rows(problem, rows.select(), self._db)

    def _in_turn(self, ports: Ports, packings: Mapping[str, Packing]) -> Iterator[tuple[str, pa.RecordBatch]]:
        for port, view in ports.views.items():
            for batch in self._batches(view, packings[port]):
                yield port, batch

    def _split(self, ports: Ports, packings: Mapping[str, Packing]) -> Iterator[tuple[str, pa.RecordBatch]]:
        """Runs the shared query once, and each port's query on chunk after chunk of its result."""
        assert ports.shared
        packing = Packing(ports.shared.columns, EVERYTHING)
        cursor = self._db.cursor()  # a connection has one open result at a time
        for chunk in _chunks(self._batches(ports.shared, packing)):
            shared = f"WITH {SHARED} AS (SELECT {packing.unpacking(chunk.schema)} FROM {_CHUNK})"
            for port, view in ports.views.items():
                with on_behalf_of(self.root.name):
                    cursor.register(_CHUNK, chunk)
                    select = f"{shared} SELECT {packings[port].items} FROM (\n{view.sql}\n)"
                    result = cursor.sql(select).to_arrow_table(BATCH_ROWS)
                for batch in result.to_batches():
                    yield port, batch

    def _batches(self, view: View, packing: Packing) -> Iterator[pa.RecordBatch]:
        select = view.select(packing.items)
        with self._reading(self.root.name, view), self._db.sql(select).to_arrow_reader(BATCH_ROWS) as reader:
            yield from reader

    @contextmanager
    def _reading(self, node: str, view: View) -> Iterator[None]:
        try:
            yield
        except (NodeError, duckdb.Error, OSError) as error:
            for stream in self.binder.streams:
                if stream.error:
                    raise stream.error from None
            if isinstance(error, duckdb.Error) or is_from_duckdb(error):
                raise self._inquiry.blame(error, node, view) from None
            raise StepError(node, str(error)) from None


def _chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= _CHUNK_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
