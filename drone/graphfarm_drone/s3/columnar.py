"""Parquet and Arrow in S3. Of Parquet, only the used columns and a partition's own row groups are fetched.

DuckDB reads local copies, so the types are those that the file has on a volume. If the copies would be large, they are
made one window at a time, and the rows reach the stage's query as a stream.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby

import duckdb
import pyarrow as pa

from graphfarm_drone.formats import columnar
from graphfarm_drone.formats.columns import Table, Wishes
from graphfarm_drone.formats.finding import File, Selection
from graphfarm_drone.formats.rejects import Rejects
from graphfarm_drone.formats.spool import FILE, ROW_IN_FILE, new_table
from graphfarm_drone.s3 import footers
from graphfarm_drone.s3.fetching import blank_copies, fetch, whole_copies
from graphfarm_drone.stage.edges import BATCH_ROWS, Packing, Stream
from graphfarm_drone.stage.views import used
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.splitting import WHOLE, Partition

MOST_ON_DISK = 2**29  # bytes of copies, for one `read`
_WINDOWS_IN_THAT = 4
_ALL_ROWS = range(2**62)


@dataclass(frozen=True)
class _Slice:
    """Whole row groups of one file."""

    number: int  # of the file
    rows: range
    size: int  # of its used columns


def load(files: Sequence[File], wishes: Wishes, rejects: Rejects, selection: Selection, partition: Partition) -> Table:
    workspace = selection.workspace
    parquet = [file for file in files if wishes.settings.format_of(file.name) == "parquet"]
    if len(parquet) < len(files):
        return columnar.load(whole_copies(files, workspace), wishes, rejects, workspace, is_shared=partition != WHOLE)
    tails = footers.tail_copies(files, workspace)
    try:
        read = _Reader(tails, wishes, selection, partition).read
        return columnar.load(tails, wishes, rejects, workspace, is_shared=partition != WHOLE, read_parquet=read)
    except duckdb.Error as error:
        raise next((stream.error for stream in selection.streams if stream.error), error) from None


class _Reader:
    def __init__(self, tails: Sequence[File], wishes: Wishes, selection: Selection, partition: Partition) -> None:
        self._tails, self._wishes, self._partition = tails, wishes, partition
        self._workspace, self._streams = selection.workspace, selection.streams
        self._groups = cache(lambda number: footers.row_groups(tails[number], self._workspace))
        self._shares = cache(self._find_shares)
        self._room = MOST_ON_DISK

    def read(self, files: Sequence[File], first: int, schema: Mapping[str, str], has_row_numbers: bool) -> str:
        """Stands in for `columnar.read_parquet`."""
        settings = self._wishes.settings
        shows_rows = settings.types and settings.max_rejects  # a reject has all values of its row
        names = [name for name in schema if shows_rows or self._wishes.uses(name)]
        places = {place for place, name in enumerate(schema) if name in names}
        is_own = has_row_numbers and not settings.types  # every partition checks all values of a declared type
        slices = [
            each
            for number in range(first, first + len(files))
            for each in self._slices(number, self._shares()[number] if is_own else _ALL_ROWS, schema, places)
        ]
        columns = {**schema, FILE: "INTEGER", **({ROW_IN_FILE: "BIGINT"} if has_row_numbers else {})}
        demand = Demand.of(names)

        def select(window: Sequence[_Slice]) -> tuple[str, list[File]]:
            selects, copies = self._fetch(window, schema, places, has_row_numbers)
            return " UNION ALL ".join(f"SELECT {used(columns, demand)} FROM {each}" for each in selects), copies

        if not slices:
            return f"(SELECT {used(columns, None)} LIMIT 0)"
        if (size := sum(each.size for each in slices)) <= self._room:
            self._room -= size
            return f"({select(slices)[0]})"
        packing = Packing(columns, demand)

        def batches() -> Iterator[pa.RecordBatch]:
            ends = accumulate(each.size for each in slices)
            with self._workspace.db.cursor() as cursor:  # a connection has one open result at a time
                for _, window in groupby(slices, lambda _: next(ends) * _WINDOWS_IN_THAT // MOST_ON_DISK):
                    rows, copies = select(list(window))
                    yield from cursor.sql(f"SELECT {packing.items} FROM ({rows})").to_arrow_reader(BATCH_ROWS)
                    for copy in copies:
                        copy.path.unlink()

        arrow_schema, table = packing.schema(self._workspace.db), new_table()
        self._streams.append(stream := _Rescannable(arrow_schema, batches))
        self._workspace.db.register(table, stream)
        return f"(SELECT {packing.unpacking(arrow_schema)} FROM {table})"

    def _find_shares(self) -> list[range]:
        """The partition's rows within each file."""
        counts = [columnar.count_rows(file, self._workspace) for file in self._tails]
        share = self._partition.of(sum(counts))
        starts = accumulate(counts, initial=0)
        return [
            range(count)[max(share.start - start, 0) : max(share.stop - start, 0)]
            for count, start in zip(counts, starts, strict=False)
        ]

    def _slices(self, number: int, rows: range, schema: Mapping[str, str], places: set[int]) -> list[_Slice]:
        if footers.is_whole(self._tails[number]):
            return [_Slice(number, _ALL_ROWS, 0)] if rows else []
        slices = [
            _Slice(number, group.rows, sum(len(span) for place, span in group.chunks if place in places))
            for group in self._groups(number)
            if footers.meets(group, rows)
        ]
        if slices and "file_row_number" in map(str.lower, schema):  # it hides the column by which rows are chosen
            return [_Slice(number, _ALL_ROWS, sum(each.size for each in slices))]
        return slices

    def _fetch(
        self, window: Sequence[_Slice], schema: Mapping[str, str], places: set[int], has_row_numbers: bool
    ) -> tuple[list[str], list[File]]:
        """The tables that hold the window's rows in turn, and the copies that were made for them."""
        spans: dict[int, range] = {}
        for each in window:
            spans[each.number] = range(spans.get(each.number, each.rows).start, each.rows.stop)
        numbers = [number for number in spans if not footers.is_whole(self._tails[number])]
        copies = dict(zip(numbers, blank_copies([self._tails[at] for at in numbers], self._workspace), strict=True))
        pieces = [
            (copy, span)
            for number, copy in copies.items()
            for span in footers.spans_for(copy, self._groups(number), spans[number], places)
        ]
        fetch(pieces, self._workspace)

        def is_cut(number: int) -> bool:
            return number in copies and not all(footers.meets(group, spans[number]) for group in self._groups(number))

        tables, places_in_window = [], iter(range(len(spans)))
        # One reader takes files that follow each other and are read whole.
        for _, run in groupby(spans, lambda at: (at - next(places_in_window), at if is_cut(at) else None)):
            first, *others = run
            files = [copies.get(number) or self._tails[number] for number in (first, *others)]
            rows = spans[first] if is_cut(first) else None
            tables.append(columnar.read_parquet(files, first, schema, has_row_numbers, rows))
        return tables, list(copies.values())


class _Rescannable(Stream):
    """Like a file, and unlike an edge, it can be read again."""

    def __init__(self, schema: pa.Schema, batches: Callable[[], Iterator[pa.RecordBatch]]) -> None:
        super().__init__(schema, ())
        self._start = batches

    def measure(self, most_bytes: int) -> None:
        """It is known to be long."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, self._noting_errors()).__arrow_c_stream__()

    def _noting_errors(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._start()
        except Exception as error:
            self.error = error
            raise
