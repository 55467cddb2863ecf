"""Writes rows to one file or pipe, in any format."""

import json
import re
import shutil
from collections.abc import Callable
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import BinaryIO

import duckdb

from graphfarm_drone.formats.columns import first_line
from graphfarm_drone.formats.pipes import piped
from graphfarm_drone.formats.rejects import place
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import MOST_DIGITS, cast, family, is_float
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import compression_of, extension_of
from graphfarm_nodes.query import Relation, literal, quote
from graphfarm_nodes.types.write import Write

_DELIMITERS = {".tsv": "\t", ".psv": "|"}
_BATCH_ROWS = 2**16
_STRING_OR_NO_NUMBER = r'("(?:[^"\\]|\\.)*")|(NaN|-?Infinity)'
_HUGEINT = re.compile(r'"(?:[^"]|"")*"|\'(?:[^\']|\'\')*\'|\b(U?HUGEINT|BIGNUM)\b(?! [A-Z"])')


def write(settings: Write, rows: Relation, path: Path, workspace: Workspace) -> int:
    match settings.format_of(settings.path):
        case "parquet":
            return _copy(_select(rows, _for_parquet), path, "FORMAT parquet", workspace)
        case "arrow":
            return _write_arrow(settings, _select(rows, _portable), path, workspace)
        case "xlsx":
            from graphfarm_drone.formats.workbook_writer import write_workbook  # openpyxl is slow to import

            return write_workbook(settings, rows, path, workspace)
        case "jsonl":
            options = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''"
            return _write_text(settings, _json_lines(rows, settings), path, options, workspace)
        case "csv":
            delimiter = settings.delimiter or _DELIMITERS.get(extension_of(settings.path), ",")
            options = (
                f"FORMAT csv, DELIMITER {literal(delimiter)}, HEADER {settings.header is not False}, "
                f"NULLSTR {literal(settings.nulls[0] if settings.nulls else '')}"
            )
            return _write_text(settings, _delimited(rows, settings), path, options, workspace)


def _select(rows: Relation, convert: Callable[[str, str], str]) -> str:
    items = (f"{convert(quote(name), datatype)} AS {quote(name)}" for name, datatype in rows.columns.items())
    return f"SELECT {', '.join(items)} FROM {rows.table}"


def _portable(column: str, datatype: str) -> str:
    """DuckDB would write its widest integers to Parquet as floats."""
    exact = _HUGEINT.sub(lambda found: f"DECIMAL({MOST_DIGITS}, 0)" if found[1] else found[0], datatype)
    return cast(column, None if exact == datatype else exact)


def _for_parquet(column: str, datatype: str) -> str:
    if datatype == "INTERVAL":
        problem = f"Parquet would round the interval {column} to milliseconds; write epoch({column}) instead"
        return f"if(microsecond({column}) % 1000 <> 0, error({literal(problem)}), {column})"
    return _portable(column, datatype)


def _delimited(rows: Relation, settings: Write) -> str:
    """`read` skips empty rows, so a row of nulls starts with `""`, and one that it would still skip is an error."""
    fields = {quote(name): _as_field(quote(name), datatype, settings) for name, datatype in rows.columns.items()}
    texts = [f"CAST({value} AS VARCHAR)" for value in fields.values()]
    null = literal(settings.nulls[0] if settings.nulls else "")
    # Empty text is written as `""`, unless null has a spelling of its own.
    spaces = literal("[ \t]*" if settings.nulls and settings.nulls[0] else "[ \t]+")
    skipped = {
        "holds nothing but spaces": (
            f"if({text} IS NULL, {null} = '', regexp_full_match({text}, {spaces}))" for text in texts
        )
    }
    if len(texts) > 1 and settings.header is not False:
        skipped["repeats the header"] = (
            f"{text} = {literal(name)}" for text, name in zip(texts, rows.columns, strict=True)
        )
    cases = [f"WHEN {null} = '' AND {' AND '.join(f'{column} IS NULL' for column in fields)} THEN ''"]
    for what, conditions in skipped.items():
        problem = f"a row {what}, and would be skipped when the CSV file is read; filter it out, or write Parquet"
        cases.append(f"WHEN {' AND '.join(conditions)} THEN error({literal(problem)})")
    fields[next(iter(fields))] = f"CASE {' '.join(cases)} ELSE {texts[0]} END"
    return f"SELECT {', '.join(f'{value} AS {column}' for column, value in fields.items())} FROM {rows.table}"


def _as_field(column: str, datatype: str, settings: Write) -> str:
    if family(datatype) == "number" and settings.decimal == ",":
        return f"replace(CAST({column} AS VARCHAR), '.', ',')"
    if family(datatype) == "nested":
        return f"to_json({column})"
    return _as_date(column, datatype, settings)


def _json_lines(rows: Relation, settings: Write) -> str:
    """DuckDB's own JSON writer would pass the numbers within a JSON column through floats."""
    pieces: list[str] = []
    for name, datatype in rows.columns.items():
        column, text = quote(name), f"CAST({quote(name)} AS VARCHAR)"
        if datatype == "JSON":
            value = f"replace(replace({text}, chr(10), ' '), chr(13), ' ')"
        elif is_float(datatype):  # JSON has no NaN
            value = f"if(isfinite({column}), {text}, '\"' || {text} || '\"')"
        else:
            value = f"CAST(to_json({_as_date(column, datatype, settings)}) AS VARCHAR)"
        if not is_float(datatype) and re.search("FLOAT|DOUBLE|JSON", datatype):
            value = _with_numbers_only(value)
        key = f"{',' if pieces else '{'}{json.dumps(name, ensure_ascii=False)}:"
        pieces += [literal(key), f"coalesce({value}, 'null')"]
    return f"SELECT concat({', '.join(pieces)}, '}}') FROM {rows.table}"


def _with_numbers_only(json_text: str) -> str:
    """JSON has no NaN, but DuckDB writes it in lists and structs. It escapes control characters, so one can mark it."""
    marked = f"regexp_replace({json_text}, {literal(_STRING_OR_NO_NUMBER)}, '\\1' || chr(1) || '\\2' || chr(1), 'g')"
    for word, text in (("", ""), ("NaN", '"nan"'), ("Infinity", '"inf"'), ("-Infinity", '"-inf"')):
        marked = f"replace({marked}, chr(1) || '{word}' || chr(1), '{text}')"
    return f"if(contains({json_text}, 'NaN') OR contains({json_text}, 'Infinity'), {marked}, {json_text})"


def _as_date(column: str, datatype: str, settings: Write) -> str:
    if family(datatype) != "date" or not settings.date_format:
        return column
    day = f"strftime({column}, {literal(settings.date_format)})"
    if datatype == "DATE" or re.search("%-?[HIcXT]", settings.date_format):
        return day
    return f"{day} || regexp_extract(CAST({column} AS VARCHAR), ' .*')"  # a format for days drops no time of day


def _copy(select: str, path: Path, options: str, workspace: Workspace) -> int:
    try:
        [(count,)] = workspace.db.execute(f"COPY ({select}) TO {literal(str(path))} ({options})").fetchall()
    except duckdb.IOException as error:
        if str(path) not in str(error):
            raise
        cause = first_line(error).rpartition(": ")[2].partition('"')[0]  # DuckDB may have wrapped it in JSON
        raise NodeError(f"cannot write the file: {cause}") from None
    return int(count)


def _write_text(settings: Write, select: str, path: Path, options: str, workspace: Workspace) -> int:
    compression = compression_of(settings.path)
    if settings.is_utf8 and not (compression and path.is_fifo()):  # DuckDB would not compress what goes into a pipe
        return _copy(select, path, f"{options}, COMPRESSION {compression or 'uncompressed'}", workspace)
    import pyarrow as pa

    with path.open("wb") as file, pa.output_stream(file, compression) as packed:
        pass_on = shutil.copyfileobj if settings.is_utf8 else partial(_recode, settings)
        count, _ = piped(lambda pipe: _copy(select, pipe, options, workspace), lambda plain: pass_on(plain, packed))
    return count


def _recode(settings: Write, plain: BinaryIO, target: BinaryIO) -> None:
    with TextIOWrapper(target, encoding=settings.encoding, newline="") as recoded:
        for number, line in enumerate(TextIOWrapper(plain, encoding="utf-8", newline=""), 1):
            try:
                recoded.write(line)
            except UnicodeEncodeError as error:
                raise NodeError(
                    f"{place(settings.path, number)}: the encoding {settings.encoding} has no {line[error.start]!r}"
                ) from None


def _write_arrow(settings: Write, select: str, path: Path, workspace: Workspace) -> int:
    """The stream form is for `.arrows`, and for the nameless files that programs read as a pipe."""
    import pyarrow as pa

    is_stream = extension_of(settings.path) not in (".arrow", ".feather") and not settings.partition_by
    reader = workspace.db.sql(select).to_arrow_reader(_BATCH_ROWS)
    count = 0
    with path.open("wb") as file, (pa.ipc.new_stream if is_stream else pa.ipc.new_file)(file, reader.schema) as writer:
        for batch in reader:
            writer.write_batch(batch)
            count += batch.num_rows
    return count
