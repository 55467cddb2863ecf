"""Where a stage takes records from and puts them, whatever carries them."""

from typing import Protocol

import pyarrow as pa


class Inlet(Protocol):
    def open(self) -> pa.RecordBatchReader:
        """Call it once. It waits for the schema, and the reader for each batch. What is left unread is drained."""


class Outlet(Protocol):
    def begin(self, schema: pa.Schema) -> None:
        """Call it once and early: a reader cannot plan its query without the schema."""

    def write(self, batch: pa.RecordBatch) -> None:
        """May pause while the readers catch up."""
