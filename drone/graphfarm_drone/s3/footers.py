"""What the end of a Parquet object tells: where its row groups and columns lie."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from graphfarm_drone.formats.finding import File
from graphfarm_drone.s3.fetching import blank_copies, fetch
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import literal

_TAIL = 2**16  # holds most footers
_LEAST_GAP = 2**16  # a smaller one is not worth another request
_OVERRUN = 100  # old writers left a dictionary's header out of the size of its column


@dataclass(frozen=True)
class RowGroup:
    rows: range  # within its file
    chunks: list[tuple[int, range]]  # bytes, each with the place of its column among those of the file


def tail_copies(files: Sequence[File], workspace: Workspace) -> list[File]:
    """Enough of each for its schema and its number of rows. A small one is whole."""
    copies = blank_copies(files, workspace)
    fetch([(copy, range(copy.size)[-_TAIL:]) for copy in copies], workspace)
    fetch([(copy, range(copy.size)[-_footer_size(copy) : -_TAIL]) for copy in copies if not is_whole(copy)], workspace)
    return copies


def is_whole(tail_copy: File) -> bool:
    return tail_copy.size <= _TAIL


def row_groups(file: File, workspace: Workspace) -> list[RowGroup]:
    path = literal(str(file.path))
    children = workspace.db.execute(f"SELECT coalesce(num_children, 0) FROM parquet_schema({path})").fetchall()
    fields = (count for (count,) in children)
    owners = [place for place in range(next(fields)) for _ in range(_leaves(fields))]
    chunks = workspace.db.execute(
        "SELECT row_group_id, row_group_num_rows, column_id, "
        "least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0), 2::BIGINT << 60), "
        f"total_compressed_size FROM parquet_metadata({path}) ORDER BY 1, 3"
    ).fetchall()
    groups, first = [], 0
    for (_, rows), own in groupby(chunks, lambda chunk: chunk[:2]):
        spans = [(owners[leaf], range(start, start + size)) for _, _, leaf, start, size in own]
        groups.append(RowGroup(range(first, first := first + rows), spans))
    return groups


def spans_for(file: File, groups: Sequence[RowGroup], rows: range, columns: Collection[int]) -> Iterator[range]:
    """All bytes but those of other rows and columns. A reader may look at what else there is, such as Bloom filters."""
    gaps: list[range] = []
    for span in sorted(
        (span for group in groups for column, span in group.chunks if column not in columns or not meets(group, rows)),
        key=lambda span: span.start,
    ):
        gaps.append(range(gaps.pop().start, span.stop) if gaps and gaps[-1].stop == span.start else span)
    start = 0
    for gap in gaps:
        if len(gap) >= _LEAST_GAP and gap.stop <= file.size:
            yield range(start, gap.start + _OVERRUN)
            start = gap.stop
    yield range(start, file.size)


def meets(group: RowGroup, rows: range) -> bool:
    return max(group.rows.start, rows.start) < min(group.rows.stop, rows.stop)


def _leaves(children: Iterator[int]) -> int:
    """Of the next field, in a schema that is listed depth first."""
    return sum(_leaves(children) for _ in range(next(children))) or 1


def _footer_size(copy: File) -> int:
    with copy.path.open("rb") as file:
        file.seek(copy.size - 8)
        size, mark = int.from_bytes(file.read(4), "little"), file.read()
    return size + 8 if mark == b"PAR1" else _TAIL
