"""Makes one version out of the changes that were found against the one before.

deltalake's own merge holds its source in memory. Its append and overwrite stream, so DuckDB, which spills, does the
join, and an overwrite replaces the range of keys that the changes span.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction, WriterProperties, write_deltalake

from graphfarm_drone.delta.changes import UPDATED, key_range, same_key
from graphfarm_drone.delta.scans import BATCH_ROWS
from graphfarm_drone.delta.table import Table
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import Relation, quote_all

_FILE_BYTES = 32 * 2**20  # each is held in memory while it is written, and rewritten whole for one changed row
_KEEPS_VERSIONS = {"delta.enableExpiredLogCleanup": "false"}
_PARQUET = WriterProperties(compression="SNAPPY", dictionary_page_size_limit=2**16)  # gives up early on unique values


def count(changes: Relation, workspace: Workspace) -> tuple[int, int]:
    """The rows to insert, and those to update."""
    select = f"SELECT count() FILTER (NOT {UPDATED}), count() FILTER ({UPDATED}) FROM {changes.table}"
    [(inserted, updated)] = workspace.db.execute(select).fetchall()
    return inserted, updated


def write(
    table: Table, base: DeltaTable | None, changes: Relation, keys: Sequence[str], mark: Transaction, space: Workspace
) -> None:
    """Fails, rather than make another version than the one after `base`."""
    select = f"SELECT {quote_all(changes.visible)} FROM {changes.table}"
    uri, options = table.address
    commit = partial(
        write_deltalake,
        storage_options=options,
        target_file_size=_FILE_BYTES,
        writer_properties=_PARQUET,
        commit_properties=CommitProperties(max_commit_retries=0, app_transactions=[mark]),
    )
    with table.plain_errors("write"):
        if base is None:
            table.place.begin_log()
            commit(uri, _stream(select, space), configuration=_KEEPS_VERSIONS)
            return
        commit = partial(
            commit, base, schema_mode="merge" if len(changes.visible) > len(base.schema().fields) else None
        )
        if not count(changes, space)[1]:
            commit(_stream(select, space), mode="append")
            return
        span = key_range(changes, keys, space)
        stored = table.rows(base, span).table
        others = f"FROM {stored} AS stored ANTI JOIN {changes.table} AS given ON {same_key(keys, 'stored', 'given')}"
        commit(_stream(f"{select} UNION ALL BY NAME {others}", space), mode="overwrite", predicate=span)


def _stream(select: str, workspace: Workspace) -> pa.RecordBatchReader:
    """The query may scan the table, which deltalake cannot do on one of the threads that it writes with."""
    reader = workspace.db.sql(select).to_arrow_reader(BATCH_ROWS)

    def batches() -> Iterator[pa.RecordBatch]:
        with ThreadPoolExecutor(1) as thread:
            while (batch := thread.submit(next, reader, None).result()) is not None:
                yield batch

    return pa.RecordBatchReader.from_batches(reader.schema, batches())
