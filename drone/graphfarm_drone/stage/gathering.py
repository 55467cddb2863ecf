"""Reads the partitions of a node as one input."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from itertools import chain

import pyarrow as pa

from graphfarm_drone.ports import Inlet
from graphfarm_drone.stage.edges import declared_columns
from graphfarm_drone.stage.python_port import conform, schema_of_partitions
from graphfarm_drone.stage.steps import on_behalf_of
from graphfarm_nodes.errors import NodeError

Batches = Iterator[pa.RecordBatch]


class Gather:
    """An Inlet. A partition that must wait for its turn keeps spooling, since its reader does not advance."""

    def __init__(self, node: str, inlets: Sequence[Inlet], *, in_order: bool) -> None:
        self._node, self._inlets, self._in_order = node, inlets, in_order

    def open(self) -> pa.RecordBatchReader:
        readers = [inlet.open() for inlet in self._inlets]
        schema = self._schema([reader.schema for reader in readers])
        sources = [iter(reader) if reader.schema == schema else self._conformed(reader, schema) for reader in readers]
        return pa.RecordBatchReader.from_batches(schema, chain(*sources) if self._in_order else _as_they_come(sources))

    def _schema(self, schemas: Sequence[pa.Schema]) -> pa.Schema:
        if all(schema.equals(schemas[0], check_metadata=True) for schema in schemas):
            return schemas[0]
        with on_behalf_of(self._node):
            if any(map(declared_columns, schemas)):
                raise NodeError("its partitions differ in their columns; did a file change during the run?")
            return schema_of_partitions(schemas)

    def _conformed(self, reader: pa.RecordBatchReader, schema: pa.Schema) -> Batches:
        for batch in reader:
            with on_behalf_of(self._node):
                table = conform(pa.Table.from_batches([batch]), schema)
            yield from table.to_batches()


def _as_they_come(sources: Sequence[Batches]) -> Batches:
    """At most one batch of each is fetched ahead, so that no thread is left behind if the reader stops early."""
    pool = ThreadPoolExecutor(len(sources))
    try:
        fetching = {pool.submit(next, source, None): source for source in sources}
        while fetching:
            for fetched in wait(fetching, return_when=FIRST_COMPLETED).done:
                source = fetching.pop(fetched)
                if (batch := fetched.result()) is not None:
                    fetching[pool.submit(next, source, None)] = source
                    yield batch
    finally:
        pool.shutdown(wait=False)
