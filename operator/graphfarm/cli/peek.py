"""`graphfarm peek`."""

import json
import math
from pathlib import Path

import pyarrow as pa

from graphfarm.api.status import OutputStatus
from graphfarm.cli.terminal import counted, say, say_json, say_styled, table
from graphfarm.client.columns import is_number
from graphfarm.client.porter import explain, first_rows
from graphfarm.files.errors import WrongInput
from graphfarm_nodes.errors import NodeError

_WIDEST_CELL = 60


def read_local(data: Path, graph: str, output: str, rows: int) -> tuple[OutputStatus, pa.Table]:
    from graphfarm.local.kept import last_status  # it loads the compiler

    if not (status := last_status(data, graph)):
        raise WrongInput(f"no Graph '{graph}' has kept anything in {data}; give a node keep: true, and run it")
    try:
        kept = status.kept(output)
        return kept, first_rows(data / kept.target, rows)
    except (NodeError, OSError, pa.ArrowException) as error:
        raise WrongInput(f"Graph '{graph}': {explain(error)}") from None


def show(kept: OutputStatus, rows: pa.Table, *, as_json: bool) -> None:
    columns = [_values(column) for column in rows.columns]
    if as_json:
        schema = [{"name": field.name, "type": str(field.type)} for field in rows.schema]
        records = [dict(zip(rows.column_names, row, strict=True)) for row in zip(*columns, strict=True)]
        say_json({"output": kept.name, "rowCount": kept.rows, "schema": schema, "rows": records})
        return
    numbers = [index for index, kind in enumerate(rows.schema.types) if is_number(kind)]
    lines = [
        rows.column_names,
        list(map(str, rows.schema.types)),
        *(list(map(_text, row)) for row in zip(*columns, strict=True)),
    ]
    say_styled(table([[_shortened(cell) for cell in line] for line in lines], right=numbers))
    say(f"\n{len(rows):,} of {counted(kept.rows or len(rows), 'row')} in {kept.name}")


def _values(column: pa.ChunkedArray) -> list[object]:
    """Arrow writes times itself, since Python's lack nanoseconds and years such as 10000."""
    kind = column.type
    is_time = pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_time(kind)
    return [_plain(scalar) for scalar in (column.cast(pa.string()) if is_time else column)]


def _plain(scalar: pa.Scalar) -> object:
    """What JSON can hold exactly. Anything else becomes text."""
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.ListScalar):
        return _values(scalar.values)
    if isinstance(scalar, pa.StructScalar):
        return {name: _values(pa.repeat(field, 1))[0] for name, field in scalar.items()}
    match value := scalar.as_py():
        case bytes():
            return f"0x{value.hex()}"
        case float() if not math.isfinite(value):
            return str(value)
        case bool() | int() | float() | str():
            return value
    return f"{value:f}" if pa.types.is_decimal(scalar.type) else str(value)


def _text(value: object) -> str:
    return "NULL" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _shortened(cell: str) -> str:
    return cell if len(cell) <= _WIDEST_CELL else f"{cell[: _WIDEST_CELL - 1]}…"
