"""Parquet and Arrow, whose files carry their own types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

import duckdb

from graphfarm_drone.formats.columns import Table, Wishes, first_line
from graphfarm_drone.formats.finding import File
from graphfarm_drone.formats.rejects import Reject, Rejects, place, shown
from graphfarm_drone.formats.spool import FILE, ROW_IN_FILE, file_list, file_number, new_table
from graphfarm_drone.formats.values import inference
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation, quote, quote_all
from graphfarm_nodes.types.union import Union

_ARROW_FILE = b"ARROW1"
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


ReadParquet = Callable[[Sequence[File], int, Mapping[str, str], bool], str]


def read_parquet(
    files: Sequence[File], first: int, schema: Mapping[str, str], has_row_numbers: bool, rows: range | None = None
) -> str:
    """A table of files that are alike and start at the given place, or of some rows of one file."""
    row = f", file_row_number AS {ROW_IN_FILE}" if has_row_numbers else ""
    some = f" WHERE file_row_number >= {rows.start} AND file_row_number < {rows.stop}" if rows else ""
    return f"(SELECT *, {file_number(first, len(files))} AS {FILE}{row} FROM {_parquet(files)}{some})"


def load(
    files: Sequence[File],
    wishes: Wishes,
    rejects: Rejects,
    workspace: Workspace,
    *,
    is_shared: bool,
    read_parquet: ReadParquet = read_parquet,
) -> Table:
    """Parquet is not read here, but by the query that the table becomes a part of."""
    relations = list(_relations(files, wishes, workspace, is_shared, read_parquet))
    source, datatypes = relations[0].table, relations[0].columns
    if len(relations) > 1:
        source = f"({Union().query(relations, ['out']).ports['out']})"
        datatypes = workspace.columns(f"FROM {source}")
    columns = {name: quote(name) for name in datatypes if name not in (FILE, ROW_IN_FILE)}
    misfits: dict[str, str] = {}
    for name in columns:
        if (hints := wishes.hints(name)).declared in (None, datatypes[name]):
            continue
        text = f"CAST({quote(name)} AS VARCHAR)"
        reading = inference.confirm(workspace.db, source, text, hints)
        if doubt := reading.doubt:
            raise NodeError(f"{place(wishes.settings.path, None, name)}: {shown(doubt.witness)} {doubt.problem}")
        columns[name] = reading.value or text
        earlier = "".join(f" AND NOT {misfit}" for misfit in misfits.values())
        misfits[name] = reading.misfit
        for number, value, raw in workspace.db.execute(
            f"SELECT {FILE}, {text}, to_json(struct_pack({quote_all(columns)})) FROM {source} "
            f"WHERE {reading.misfit}{earlier} LIMIT {rejects.most + 1}"
        ).fetchall():
            rejects.add(
                Reject(files[number].name, None, name, f"{shown(value)} {inference.why_not(value, hints)}", raw)
            )
    source = f"(FROM {source} WHERE NOT ({' OR '.join(misfits.values())}))" if misfits else source
    return Table(source, columns, [count_rows(file, workspace) for file in files] if ROW_IN_FILE in datatypes else None)


def count_rows(file: File, workspace: Workspace) -> int:
    [(rows,)] = workspace.db.execute(f"SELECT count(*) FROM {_parquet([file])}").fetchall()
    return int(rows)


def _relations(
    files: Sequence[File], wishes: Wishes, workspace: Workspace, is_shared: bool, read: ReadParquet
) -> Iterator[Relation]:
    """DuckDB would cast every file to the types of the first, so it gets only runs of files that are alike."""
    selects = [
        _parquet([file]) if wishes.settings.format_of(file.name) == "parquet" else _arrow(file, wishes, workspace)
        for file in files
    ]
    schemas = [_schema(file, select, workspace) for file, select in zip(files, selects, strict=True)]
    has_row_numbers = is_shared and all(
        select.startswith("read_parquet") and "file_row_number" not in map(str.lower, schema)
        for select, schema in zip(selects, schemas, strict=True)
    )
    row_type = {ROW_IN_FILE: "BIGINT"} if has_row_numbers else {}

    def kind(number: int) -> object:
        hides_place = "file_index" in map(str.lower, schemas[number])
        return (
            list(schemas[number].items()) if selects[number].startswith("read_parquet") and not hides_place else number
        )

    for _, run in groupby(range(len(files)), kind):
        first, *others = run
        if selects[first].startswith("read_parquet"):
            select = read(files[first : first + 1 + len(others)], first, schemas[first], has_row_numbers)
        else:
            select = f"(SELECT *, {first} AS {FILE} FROM {selects[first]})"
        yield Relation(files[first].name, select, {**schemas[first], FILE: "INTEGER", **row_type})


def _parquet(files: Sequence[File]) -> str:
    return f"read_parquet({file_list(file.path for file in files)})"


def _schema(file: File, source: str, workspace: Workspace) -> dict[str, str]:
    try:
        return workspace.columns(f"FROM {source}")
    except duckdb.Error as error:
        reason = first_line(error).replace(str(file.path), file.name)
        raise NodeError(f"{file.name} is damaged or is not a Parquet file: {reason}") from None


def _arrow(file: File, wishes: Wishes, workspace: Workspace) -> str:
    """Copies the used columns, because a query can scan Arrow batches only once."""
    import pyarrow as pa

    table = new_table()
    try:
        with pa.memory_map(str(file.path)) as data:
            if data.read_at(min(len(_ARROW_FILE), data.size()), 0) == _ARROW_FILE:
                whole = pa.ipc.open_file(data)
                batches = map(whole.get_batch, range(whole.num_record_batches))
                reader = pa.RecordBatchReader.from_batches(whole.schema, batches)
            else:
                reader = pa.ipc.open_stream(data)
                if data.read_at(len(_END_OF_STREAM), data.size() - len(_END_OF_STREAM)) != _END_OF_STREAM:
                    raise NodeError(f"{file.name} is cut short: the Arrow stream has no end mark; close its writer")
            relation = workspace.db.from_arrow(reader.__arrow_c_stream__())
            items = (quote(name) if wishes.uses(name) else f"NULL AS {quote(name)}" for name in relation.columns)
            relation.query("_gf_arrow", f"CREATE TEMP TABLE {table} AS SELECT {', '.join(items)} FROM _gf_arrow")
    except (pa.ArrowException, OSError, duckdb.InvalidInputException) as error:
        raise NodeError(f"{file.name} is damaged or is not an Arrow file: {first_line(error)}") from None
    return table
