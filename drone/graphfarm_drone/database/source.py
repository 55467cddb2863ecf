"""A `read` of a query's result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa

from graphfarm_drone.database import datatypes
from graphfarm_drone.database.connection import DatabaseError, Transaction, transaction
from graphfarm_drone.database.decoding import Column
from graphfarm_drone.database.parameters import bind
from graphfarm_drone.stage import edges
from graphfarm_drone.stage.binding import require_distinct
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import MOST_DIGITS
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.types.read import Read

Batches = Iterator[pa.RecordBatch]

_READ_AHEAD_BYTES = 8 * 2**20


def scan(settings: Read, parameters: Mapping[str, str], workspace: Workspace) -> str:
    """Starts the query, and returns a SELECT of its result. The connection ends with the result, or with the task."""
    assert settings.database and settings.query
    with ExitStack() as stack:
        reading = stack.enter_context(transaction(settings.database))
        query = bind(settings.query, parameters, reading)
        columns, source = _describe(query, reading)
        schema, batches = reading.stream(f"SELECT {', '.join(column.sent for column in columns)} FROM {source}")
        batches = _naming_intervals(batches, columns)
        if unscaled := [column for column in columns if column.lacks_scale]:
            batches = _measured(unscaled, schema, batches, workspace.new_folder() / "result")
            stack.close()
        empty = pa.record_batch([pa.nulls(0, field.type) for field in schema], schema)
        stream = edges.Stream(_decode(empty, columns).schema, _decoded(batches, columns, stack.pop_all()))
    stream.measure(_READ_AHEAD_BYTES)
    table = edges.register_source(stream, workspace.db)
    return f"SELECT {', '.join(column.received for column in columns)} FROM {table}"


def _describe(query: str, reading: Transaction) -> tuple[list[Column], str]:
    """Its columns, and what to select their aliases from. It does not run."""
    if not (names := reading.names(query)):
        raise NodeError("the query selects no column")
    require_distinct(names)
    aliases = [f"c{place}" for place in range(len(names))]
    source = f"({query}) AS result({', '.join(aliases)})"
    nulls = f"(SELECT) AS one LEFT JOIN (SELECT * FROM {source} LIMIT 0) AS result ON true"
    oids = reading.value(f"SELECT ARRAY[{', '.join(f'pg_typeof({a})::oid::bigint' for a in aliases)}] FROM {nulls}")
    types = datatypes.resolve(reading, oids, [-1] * len(oids))
    columns = [Column(*each) for each in zip(names, aliases, types, strict=True)]
    if numerics := [column for column in columns if column.datatype.declared == "numeric"]:
        # The driver does not tell a declared scale, but a number that is put into such a field is rounded to it.
        probes = (
            f"""to_json(json_populate_record(ROW({each.alias}), '{{"f1": 1e-99}}')) ->> 'f1'""" for each in numerics
        )
        for column, text in zip(
            numerics, reading.value(f"SELECT ARRAY[{', '.join(probes)}] FROM {nulls}"), strict=True
        ):
            if (scale := len(text.partition(".")[2])) <= MOST_DIGITS:
                column.scale = scale
    return columns, source


def _decode(batch: pa.RecordBatch, columns: Sequence[Column]) -> pa.RecordBatch:
    return pa.record_batch({column.alias: column.decode(batch) for column in columns})


def _decoded(batches: Batches, columns: Sequence[Column], connection: ExitStack) -> Batches:
    with connection:
        yield from (_decode(batch, columns) for batch in batches)


def _naming_intervals(batches: Batches, columns: Sequence[Column]) -> Batches:
    try:
        yield from batches
    except DatabaseError as error:
        if "Interval with time value" not in str(error):
            raise
        names = " or ".join(f"'{column.name}'" for column in columns if column.base == "interval")
        raise NodeError(
            f"an interval in {names} has too many hours; in the query, select its justify_hours()"
        ) from None


def _measured(columns: Sequence[Column], schema: pa.Schema, batches: Batches, file: Path) -> Batches:
    """Only its last value tells what scale a plain numeric needs, so the result waits on the drone's disk."""
    with pa.ipc.new_stream(str(file), schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            for column in columns:
                column.measure(batch)
    for column in columns:
        column.settle()
    return (batch for batch in pa.ipc.open_stream(pa.OSFile(str(file))))
