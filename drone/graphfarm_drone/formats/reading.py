"""Turns the settings of a `read` into SQL."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from graphfarm_drone.formats import columnar, finding
from graphfarm_drone.formats.columns import Table, Wishes
from graphfarm_drone.formats.delimited import Delimited
from graphfarm_drone.formats.finding import File, Selection
from graphfarm_drone.formats.jsonl import JsonLines
from graphfarm_drone.formats.loading import Loader
from graphfarm_drone.formats.rejects import Rejects, place, shown
from graphfarm_drone.formats.sharing import rows_clause
from graphfarm_drone.formats.source import Source
from graphfarm_drone.formats.spool import FILE, by_file
from graphfarm_drone.formats.values import inference
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import OUTER, PAIRED, STORED, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import is_s3
from graphfarm_nodes.query import Query, quote
from graphfarm_nodes.splitting import WHOLE, Partition
from graphfarm_nodes.types.read import Read


def scan(
    settings: Read,
    demand: Demand,
    ports: Sequence[str],
    workspace: Workspace,
    partition: Partition = WHOLE,
    selection: Selection | None = None,
) -> Query:
    """Whatever is wrong with the text of a file is raised here, and not by the query.

    A column that is not in `demand` may be null. `rejects` is cheap to count, and is there whenever it may have rows.
    A partition looks at all that decides the types, and then keeps its share of the rows. The first has the rejects.
    """
    wishes, rejects = Wishes(settings, demand, workspace.db), Rejects(settings.max_rejects)
    selection = selection or Selection(settings.path, workspace)
    files = selection.files()
    try:
        table = _load(files, wishes, rejects, selection, partition) if files else None
    except OSError as error:
        raise finding.unreadable(error, settings.path, workspace) from None
    if table and table.columns:
        share = "" if partition == WHOLE else rows_clause(table, partition, workspace)
        selects = {"out": f"{_select(table, files, wishes, demand, workspace)} {share}"}
        selection.note_columns(selects["out"], demand)
    elif (known := selection.last_columns()) or settings.allow_empty:
        selects = {"out": _no_rows(known, wishes, demand)}
    elif files:
        raise NodeError(f"'{settings.path}' is empty; set allowEmpty if that may be")
    else:
        raise NodeError(finding.why_not_found(settings.path, workspace))
    if "rejects" in ports or settings.max_rejects:
        selects["rejects"] = no_rejects(workspace) if partition.number else rejects.select(workspace)
    return Query(selects)


def try_share(
    settings: Read, demand: Demand, partition: Partition, workspace: Workspace, selection: Selection | None = None
) -> str | None:
    """A SELECT of one partition's lines of text. It holds only if every partition finds one; otherwise `scan`."""
    selection = selection or Selection(settings.path, workspace)
    with suppress(NodeError, OSError):  # `scan` will say what is wrong
        wishes, files = Wishes(settings, demand, workspace.db), selection.files()
        if files and all(settings.format_of(file.name) in ("csv", "jsonl") for file in files):
            loader = Loader(_sources(files, settings, workspace), wishes, Rejects(0), workspace)
            if (table := loader.load_share(partition)) and table.columns:
                selection.note_columns(select := _select(table, files, wishes, demand, workspace), demand)
                return select
    return None


def no_rejects(workspace: Workspace) -> str:
    return Rejects(0).select(workspace)


def _load(files: Sequence[File], wishes: Wishes, rejects: Rejects, selection: Selection, partition: Partition) -> Table:
    workspace = selection.workspace
    typed = [file for file in files if wishes.settings.format_of(file.name) in ("parquet", "arrow")]
    if len(typed) == len(files):
        if is_s3(wishes.settings.path):
            from graphfarm_drone.s3.columnar import load

            return load(files, wishes, rejects, selection, partition)
        return columnar.load(files, wishes, rejects, workspace, is_shared=partition != WHOLE)
    if typed:
        other = next(file for file in files if file not in typed)
        raise NodeError(f"'{typed[0].name}' and '{other.name}' cannot be read as one; choose one kind with a glob")
    return Loader(_sources(files, wishes.settings, workspace), wishes, rejects, workspace).load()


def _sources(files: Sequence[File], settings: Read, workspace: Workspace) -> list[Source]:
    if is_s3(settings.path):
        from graphfarm_drone.s3.fetching import whole_copies

        files = whole_copies(files, workspace)
    return [_open(file, settings, workspace) for file in files]


def _open(file: File, settings: Read, workspace: Workspace) -> Source:
    match settings.format_of(file.name):
        case "xlsx":
            from graphfarm_drone.formats.workbook import Sheet  # openpyxl is slow to import

            return Sheet(file, settings)
        case "jsonl":
            return JsonLines(file, settings, workspace)
        case _:
            return Delimited(file, settings, workspace)


def _select(table: Table, files: Sequence[File], wishes: Wishes, demand: Demand, workspace: Workspace) -> str:
    if wishes.settings.allow_empty and wishes.settings.types and demand.has(OUTER):
        _require_all_declared(table, wishes.settings, demand)
    columns = dict(table.columns)
    for key in dict.fromkeys(key for file in files for key in file.partition):
        if not _find(key, columns):
            columns[key] = _partition_column(key, files, wishes, workspace)
    if (manifest := files[0].manifest) and set(manifest.columns) == set(columns):
        columns = {name: columns[name] for name in manifest.columns}
    if name := wishes.settings.filename_column:
        if _find(name, columns):
            raise NodeError(f"'{wishes.settings.path}' already has a column '{name}'; choose another filenameColumn")
        columns[name] = by_file([file.name for file in files])
    wishes.require_declared(columns)
    return f"SELECT {_items(columns)} FROM {table.source}"


def _partition_column(key: str, files: Sequence[File], wishes: Wishes, workspace: Workspace) -> str:
    text, hints = by_file([file.partition.get(key) for file in files]), wishes.hints(key)
    written = {file.manifest.keys.get(key) if file.manifest else None for file in files}
    if len(written) == 1 and None not in written and not hints.declared:
        return f"TRY_CAST({text} AS {written.pop()})"
    numbers = f"range({len(files)}) AS files({FILE})"
    reading = inference.confirm(workspace.db, numbers, text, hints)
    where = place(wishes.settings.path, None, key)
    if reading.doubt and hints.minds_doubt:
        raise NodeError(f"{where}: {shown(reading.doubt.witness)} {reading.doubt.problem}")
    for value in inference.misfits(workspace.db, numbers, text, reading, 1):
        raise NodeError(f"{where}: {shown(value)} {inference.why_not(value, hints)}")
    return reading.value or text


def _no_rows(known: Mapping[str, str], wishes: Wishes, demand: Demand) -> str:
    """With no file to tell, the columns are the known ones, or else those that the settings and the graph speak of."""
    settings = wishes.settings
    names = [*known, *(name for name in settings.types if not _find(name, known))]
    columns = {name: f"CAST(NULL AS {wishes.hints(name).declared or known[name]})" for name in names}
    if name := settings.filename_column:
        columns[_find(name, columns) or name] = "CAST(NULL AS VARCHAR)"
    if known:
        return f"SELECT {_items(columns)} LIMIT 0"
    if not demand.has(PAIRED):
        names = sorted(demand.columns or demand.interpreted - STORED.interpreted)
        columns |= {name: "NULL" for name in names if not _find(name, columns)}
    elif not settings.types:
        raise NodeError(
            f"'{settings.path}' has no file to tell its columns, which are needed to pair it with another input; "
            "list them under types"
        )
    return f"SELECT {_items(columns or {'column1': 'NULL'})} LIMIT 0"


def _require_all_declared(table: Table, settings: Read, demand: Demand) -> None:
    """Only a file can show that `types`, which stands in for it when there is none, leaves a column out."""
    if missing := [name for name in table.columns if demand.uses(name) and not _find(name, settings.types)]:
        raise NodeError(
            f"with allowEmpty before a right or full join, types must list all columns of '{settings.path}' that are "
            f"used, or the other input's could pass for them when there is no file; add {', '.join(missing)}"
        )


def _items(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {quote(name)}" for name, sql in columns.items())


def _find(name: str, columns: Mapping[str, str]) -> str | None:
    return next((column for column in columns if column.lower() == name.lower()), None)
