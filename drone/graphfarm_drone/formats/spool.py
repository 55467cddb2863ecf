"""How files and Python rows are named to DuckDB."""

import glob
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import literal

FILE = "_gf_file"
"""A hidden column: the place of a row's file among the files of its `read`, from 0."""
ROW_IN_FILE = "_gf_row_in_file"

_LONGEST_LINE = 2**21  # DuckDB sizes its buffers by it
_tables = count()


def new_table() -> str:
    return f"_gf_files_{next(_tables)}"


def file_list(paths: Iterable[Path]) -> str:
    """The first arguments of a DuckDB reader, with which it reads nothing into the paths."""
    return f"[{', '.join(literal(glob.escape(str(path))) for path in paths)}], hive_partitioning = false"


def file_number(first: int, count: int) -> str:
    """FILE, within a DuckDB reader of `count` files that start at the given place."""
    if count == 1:
        return str(first)
    return f"TRY_CAST(file_index AS INTEGER){f' + {first}' if first else ''}"


def by_file(values: Sequence[str | None]) -> str:
    """The value for each row's file. DuckDB skips files by a filter on it, as long as it has no sum that may fail."""
    first, *others = ("NULL" if value is None else literal(value) for value in values)
    return f"if({FILE} = 0, {first}, CAST([{', '.join(others)}] AS VARCHAR[])[{FILE}])"


@contextmanager
def spool(rows: Iterable[Sequence[object]], workspace: Workspace) -> Iterator[str]:
    """A table whose one column, `cells`, holds each row as a list of text.

    It goes through a file, because pyarrow imports pandas as soon as it is given a Python list.
    """
    path = workspace.new_folder() / "rows"
    encode = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
    with path.open("w") as file:
        longest = max((file.write(f"{encode(row)}\n") for row in rows), default=0)
    yield (
        f"read_json({file_list([path])}, format = 'newline_delimited', records = false, "
        f"columns = {{cells: 'VARCHAR[]'}}, maximum_object_size = {max(_LONGEST_LINE, longest + 8)})"
    )
    path.unlink()
