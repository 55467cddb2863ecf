"""Turns whatever the function of a `python` node returns or yields into Arrow tables."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import pyarrow as pa

from graphfarm_nodes.errors import NodeError, did_you_mean

_ACCEPTED = "an Arrow table or batch, a pandas or Polars frame, a dictionary of columns or a list of rows"


class Piece(NamedTuple):
    table: pa.Table
    is_inferred: bool  # its types come from its values, so those of the next piece may differ


def pieces(result: Any, outputs: Sequence[str]) -> Iterator[tuple[str, Piece]]:
    if not outputs:
        yield from (("out", piece) for piece in _pieces(result))
    elif isinstance(result, Mapping):
        for port, data in result.items():
            if port not in outputs:
                raise NodeError(f"it gave data for the unknown output '{port}'{did_you_mean(str(port), outputs)}")
            yield from ((port, piece) for piece in _pieces(data))
    elif isinstance(result, Iterator | list):
        for item in result:
            yield from pieces(item, outputs)
    elif result is not None:
        raise NodeError(f"with outputs, it must give a dictionary from output to data, but it gave {_kind(result)}")


def _pieces(data: Any) -> Iterator[Piece]:
    library = {base.__module__.partition(".")[0] for base in type(data).__mro__}
    if data is None:
        return
    if isinstance(data, pa.Table | pa.RecordBatch):
        yield Piece(data if isinstance(data, pa.Table) else pa.Table.from_batches([data]), False)
    elif isinstance(data, pa.RecordBatchReader):
        yield Piece(pa.Table.from_batches([], data.schema), False)
        yield from (Piece(pa.Table.from_batches([batch]), False) for batch in data)
    elif "pandas" in library and hasattr(data, "columns"):
        # An index with a name holds data, such as the keys after a groupby.
        yield Piece(_from_values(data.reset_index(drop=not any(data.index.names))), True)
    elif "polars" in library and hasattr(data, "lazy"):
        yield Piece(data.lazy().collect().to_arrow(), False)
    elif hasattr(data, "__arrow_c_stream__") and not library & {"pandas", "polars", "pyarrow"}:
        yield from _pieces(pa.RecordBatchReader.from_stream(data))
    elif isinstance(data, Mapping):
        yield Piece(_from_values(data), True)
    elif isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        yield Piece(_from_values({name: [row.get(name) for row in data] for name in names}), True)
    elif isinstance(data, Iterator | list):
        for item in data:
            yield from _pieces(item)
    else:
        raise NodeError(f"it must give {_ACCEPTED}, each row a dictionary, but it gave {_kind(data)}")


def _from_values(columns: Any) -> pa.Table:
    """From a dictionary or a pandas frame."""
    names, arrays = [], []
    for name, values in columns.items():
        if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__"):
            raise NodeError(
                f"the column '{name}' is {_kind(values)}, not a list of values; give a single row as [row], and list "
                "several ports under outputs"
            )
        try:
            arrays.append(_array(list(values) if isinstance(values, Iterator) else values))
        except (pa.ArrowException, OverflowError) as error:
            raise NodeError(f"the values of its column '{name}' do not fit one type: {error}") from None
        names.append(str(name))
        if len(arrays[-1]) != len(arrays[0]):
            raise NodeError(f"its column '{names[0]}' has {len(arrays[0])} values, but '{name}' has {len(arrays[-1])}")
    return pa.Table.from_arrays(arrays, names)


def _array(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    array = pa.array(values)
    if pa.types.is_temporal(array.type) and str(getattr(values, "dtype", "object")) == "object":
        # Arrow goes by the first value, and would cut off the time or the time zone of others.
        dates = (value for value in values if isinstance(value, date) and value == value)  # pandas' NaT is a date
        if len({isinstance(value, datetime) and (value.tzinfo is None,) for value in dates}) > 1:
            raise pa.ArrowInvalid("they mix dates, times with a time zone, or times without")
    return array


def _kind(value: Any) -> str:
    return f"a value of type {type(value).__name__}"
