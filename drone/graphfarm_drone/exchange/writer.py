"""Writes one port's records to its spools."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

import pyarrow as pa
import xxhash

from graphfarm_drone.exchange.layout import END, pauses, segment_path
from graphfarm_nodes.errors import NodeError
from graphfarm_proto.exchange_pb2 import EndMark

_SEGMENT_BYTES = 2**20
_SEGMENT_SECONDS = 0.1  # a slow producer's rows do not wait for a segment to fill
_FAR_AHEAD = 16 * 2**20
_LEAST_STALL = 0.25  # a reader that takes nothing for longer may be stuck on another input
_FULL_FOR = 10.0


class Budget:
    """Keeps all spools on the drone's disk within a limit."""

    def __init__(self, folder: Path, limit: int) -> None:
        self._folder, self._limit = folder, limit
        self._used = self._measure() if limit else 0  # never less than the truth

    def take(self, size: int) -> None:
        waits = pauses()
        while self._limit and self._used + size > self._limit:
            before, self._used = self._used, self._measure()
            if self._used < before:
                waits = pauses()
            elif next(waits) > _FULL_FOR:
                raise NodeError(
                    f"the drone's spool is full: {self._used:,} bytes wait for their readers, and drone.spoolLimit "
                    f"allows {self._limit:,}. Raise it, allow the run more threads, or use transport: Volume"
                )
        self._used += size

    def _measure(self) -> int:
        sizes = {}
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(FileNotFoundError):
                    found = Path(folder, name).stat()
                    sizes[found.st_ino] = found.st_size
        return sum(sizes.values())


class _Backlog:
    """What one reader has yet to take."""

    def __init__(self) -> None:
        self._segments: deque[tuple[Path, int]] = deque()
        self._bytes = 0
        self._advanced_at: float | None = None
        self._stall = _LEAST_STALL

    def add(self, segment: Path, size: int) -> None:
        self._segments.append((segment, size))
        self._bytes += size

    def unread(self) -> int:
        """Any thread may ask."""
        return sum(size for _, size in dropwhile(lambda segment: not segment[0].exists(), self._segments.copy()))

    def holds_up_writer(self) -> bool:
        now = time.monotonic()
        while self._segments and not self._segments[0][0].exists():
            self._bytes -= self._segments.popleft()[1]
            if self._advanced_at:  # a slow reader is given longer before it counts as stuck
                self._stall = max(_LEAST_STALL, 0.95 * self._stall, min(3 * (now - self._advanced_at), _FULL_FOR))
            self._advanced_at = now
        return self._bytes > _FAR_AHEAD and now - (self._advanced_at or -self._stall) < self._stall


class Pace:
    """Spools that share out one port's rows. A pause for one slow reader would starve the others, so it takes all."""

    def __init__(self) -> None:
        self.backlogs: list[_Backlog] = []

    def wait(self) -> None:
        for _ in pauses():
            answers = [backlog.holds_up_writer() for backlog in self.backlogs]  # each keeps track as it is asked
            if not all(answers):
                return


class SpoolWriter:
    """An Outlet. The folders exist already."""

    def __init__(
        self, streams: Sequence[Path], stored: Sequence[Path], budget: Budget, pace: Pace | None = None
    ) -> None:
        self.rows = self.bytes = 0  # that have reached the spools
        self._streams = {folder: _Backlog() for folder in streams}
        self._by_name = {folder.name: backlog for folder, backlog in self._streams.items()}
        self._paces = {folder: pace or Pace() for folder in streams}
        for folder, backlog in self._streams.items():
            self._paces[folder].backlogs.append(backlog)
        self._stored, self._budget = stored, budget
        self._mark, self._checksum = EndMark(), xxhash.xxh3_64()
        self._batches: list[pa.RecordBatch] = []
        self._bytes, self._flushed_at = 0, time.monotonic()

    def begin(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._flush()

    def write(self, batch: pa.RecordBatch) -> None:
        for piece, size in _pieces(batch):
            self._batches.append(piece)
            self._bytes += size
            if self._bytes >= _SEGMENT_BYTES or time.monotonic() - self._flushed_at > _SEGMENT_SECONDS:
                self._flush()

    def end(self) -> None:
        if self._batches:
            self._flush()
        self._mark.rows, self._mark.checksum = self.rows, self._checksum.intdigest()
        self._put(self._mark.SerializeToString(), lambda folder: folder / END)

    def unread(self, spool: str) -> int:
        """In bytes. Nobody reads a spool on the volume while it is written."""
        return self._by_name[spool].unread() if spool in self._by_name else self.bytes

    def _flush(self) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self._schema) as stream:
            for batch in self._batches:
                stream.write_batch(batch)
        segment, number, rows = sink.getvalue(), self._mark.segments, sum(map(len, self._batches))
        self._checksum.update(segment)
        if self._streams:
            self._budget.take(segment.size)
        self._put(segment, lambda folder: segment_path(folder, number))
        self._mark.segments += 1
        self.rows += rows
        self.bytes += segment.size
        for folder, backlog in self._streams.items():
            backlog.add(segment_path(folder, number), segment.size)
        for pace in self._paces.values():
            pace.wait()
        self._batches, self._bytes, self._flushed_at = [], 0, time.monotonic()

    def _put(self, content: bytes, place: Callable[[Path], Path]) -> None:
        for folder in self._stored:  # nobody reads it before this task has ended
            place(folder).write_bytes(content)
        if self._streams:
            first, *others = self._streams
            (partial := first / "partial").write_bytes(content)
            for folder in others:
                place(folder).hardlink_to(partial)
            partial.rename(place(first))


def _pieces(batch: pa.RecordBatch) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Cuts a large batch, unless each slice would carry all of its views' or dictionaries' values."""
    size = batch.nbytes
    count = size // (2 * _SEGMENT_BYTES)
    if count < 2 or any(shared in str(batch.schema.types) for shared in ("_view", "dictionary<")):
        count = 1
    rows = max(1, -(-len(batch) // count))
    return ((batch.slice(start, rows), size // count) for start in range(0, len(batch), rows))
