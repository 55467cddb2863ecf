"""Writes the result of a query where no reader looks yet."""

import shutil
from pathlib import Path
from urllib.parse import quote as escape

from graphfarm_drone.formats import manifest, writers
from graphfarm_drone.formats.manifest import Manifest
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.formats.spool import new_table
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import family
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import EXTENSIONS, compression_of, extension_of
from graphfarm_nodes.query import POSITION, Relation, quote, quote_all
from graphfarm_nodes.types.write import Write

_PARTITION = "_gf_partition"
_MOST_PARTITIONS = 10_000


def stage(settings: Write, select: str, staged: Path, workspace: Workspace) -> int:
    """Runs `select` once, and returns its number of rows."""
    rows = Relation(settings.path, f"({select}\n)", workspace.columns(select))
    try:
        if settings.partition_by:
            shutil.rmtree(staged, ignore_errors=True)
            count = write_partitions(settings, rows, staged, workspace)
        else:
            count = writers.write(settings, rows, staged, workspace)
        for path in (*staged.rglob("*"), staged, staged.parent):
            flush(path)
    except OSError as error:
        if error.errno is None:  # not the file's fault: pyarrow raises this for whatever fails in the query
            raise
        raise NodeError(f"cannot write '{settings.path}': {error.strerror}") from None
    return count


def write_partitions(settings: Write, rows: Relation, staged: Path, workspace: Workspace) -> int:
    """In folders named `column=value`, as Hive, Spark and pyarrow have them. Those columns are not in the files."""
    keys = _keys(settings, rows)
    others = {name: datatype for name, datatype in rows.columns.items() if name not in keys}
    texts = ", ".join(f"CAST({quote(key)} AS VARCHAR)" for key in keys)
    table, part = new_table(), manifest.new_part_name(_extension(settings))
    workspace.db.execute(
        f"CREATE TEMP TABLE {table} AS SELECT *, dense_rank() OVER (ORDER BY {texts}) AS {_PARTITION} "
        f"FROM {rows.numbered().table} ORDER BY {_PARTITION}, {POSITION}"
    )
    partitions = workspace.db.execute(
        f"SELECT DISTINCT {_PARTITION}, {texts} FROM {table} LIMIT {_MOST_PARTITIONS + 1}"
    ).fetchall()
    if len(partitions) > _MOST_PARTITIONS:
        raise NodeError(f"partitionBy would make over {_MOST_PARTITIONS:,} folders; choose columns with fewer values")
    count = 0
    for number, *values in partitions:
        folder = staged.joinpath(*map(_folder_name, keys, values))
        folder.mkdir(parents=True)
        select = f"(SELECT {quote_all(others)} FROM {table} WHERE {_PARTITION} = {number})"
        count += writers.write(settings, Relation(rows.label, select, others), folder / part, workspace)
    if not partitions:  # a file without rows keeps the columns known
        staged.mkdir()
        select = f"(SELECT {quote_all(rows.columns)} FROM {table})"
        writers.write(settings, Relation(rows.label, select, rows.columns), staged / part, workspace)
    Manifest(part, list(rows.columns), keys if partitions else {}).save(staged / manifest.NAME)
    workspace.db.execute(f"DROP TABLE {table}")
    return count


def _keys(settings: Write, rows: Relation) -> dict[str, str]:
    keys = {name: rows.columns[name] for name in map(rows.column, settings.partition_by)}
    if len(keys) == len(rows.columns):
        raise NodeError("partitionBy takes every column, which leaves none for the files")
    for name, datatype in keys.items():
        if family(datatype) == "nested":
            raise NodeError(f"partitionBy cannot take '{name}', which is a {datatype}")
    return keys


def _folder_name(key: str, value: str | None) -> str:
    name = f"{escape(key, safe='')}={manifest.NULL_FOLDER if value is None else escape(value, safe='')}"
    return f"%2E{name[1:]}" if name.startswith(".") else name  # it would be hidden


def _extension(settings: Write) -> str:
    kind, extension = settings.format_of(settings.path), extension_of(settings.path)
    compression = Path(settings.path).suffix.lower() if compression_of(settings.path) else ""
    return (extension if EXTENSIONS.get(extension) == kind else f".{kind}") + compression
