"""Which rows of a `read` belong to one of its partitions. The shares in turn are all rows, in order."""

import os
from collections.abc import Iterator, Sequence
from copy import copy
from io import BufferedReader
from itertools import accumulate, islice

from graphfarm_drone.formats.columns import Table
from graphfarm_drone.formats.source import BOM, TextSource
from graphfarm_drone.formats.spool import FILE, ROW_IN_FILE
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.splitting import Partition


def rows_clause(table: Table, partition: Partition, workspace: Workspace) -> str:
    """The end of a SELECT from the table. DuckDB skips the files and row groups that a condition rules out."""
    if table.rows_by_file is None:
        [(total,)] = workspace.db.execute(f"SELECT count(*) FROM {table.source}").fetchall()
        share = partition.of(total)
        return f"LIMIT {len(share)} OFFSET {share.start}"
    if not (spans := list(_spans(table.rows_by_file, partition))):
        return "LIMIT 0"
    (first, start, _), (last, _, stop) = spans[0], spans[-1]
    if first == last:
        return f"WHERE {FILE} = {first} AND {ROW_IN_FILE} >= {start} AND {ROW_IN_FILE} < {stop}"
    return (
        f"WHERE {FILE} BETWEEN {first} AND {last} "
        f"AND ({FILE} > {first} OR {ROW_IN_FILE} >= {start}) AND ({FILE} < {last} OR {ROW_IN_FILE} < {stop})"
    )


def text_share(sources: Sequence[TextSource], partition: Partition, workspace: Workspace) -> dict[int, TextSource]:
    """By their place among the files: those that it reads whole, and stand-ins for those of which it reads some lines.

    A cut may fall within quotes. The share before the first such cut then fails to parse, and so none is used.
    """
    sizes = [source.path.stat().st_size for source in sources]
    spans = list(_spans(sizes, partition)) or [(0, 0, 0)]
    share = dict(islice(enumerate(sources), spans[0][0], spans[-1][0] + 1))
    for number, start, stop in spans:
        if stop - start < sizes[number]:
            share[number] = _cut(sources[number], start, stop, workspace)
    return share


def _spans(sizes: Sequence[int], partition: Partition) -> Iterator[tuple[int, int, int]]:
    """Each file that has a part of the share, with the start and the end of that part within it."""
    share = partition.of(sum(sizes))
    for number, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
        start, stop = max(share.start - (end - size), 0), min(share.stop - (end - size), size)
        if start < stop:
            yield number, start, stop


def _cut(source: TextSource, start: int, stop: int, workspace: Workspace) -> TextSource:
    """A copy of the header, and of the lines that start within the range."""
    part = copy(source)
    part.path = workspace.new_folder() / "part"
    with source.path.open("rb") as file, part.path.open("wb", buffering=0) as target:
        header = source.header_bytes()
        target.write(header)
        start, stop = (_next_line(file, at) if at > len(header) else len(header) for at in (start, stop))
        while start < stop and (copied := os.sendfile(target.fileno(), file.fileno(), start, stop - start)):
            start += copied
    return part


def _next_line(file: BufferedReader, at: int) -> int:
    """Not one that starts like a file, since DuckDB would drop that mark."""
    file.seek(at - 1)
    file.readline()
    while (line := file.readline()).startswith(BOM.encode()):
        pass
    return file.tell() - len(line)
