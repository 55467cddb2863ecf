"""Reads a spool, from this drone's disk, from the volume or from another drone, and proves that it was whole."""

import threading
from collections.abc import Generator, Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import xxhash

from graphfarm_drone.exchange.layout import END, segment_path
from graphfarm_proto import CHANNEL_OPTIONS, DRONE_HOST, END_MARK_TRAILER, FETCH
from graphfarm_proto.control_pb2 import Credentials
from graphfarm_proto.exchange_pb2 import EndMark, FetchRequest

if TYPE_CHECKING:
    import grpc

Segments = Generator[pa.Buffer, None, bytes]  # returns the end mark


class BrokenSpoolError(Exception):
    """Not the reader's fault: its region must run again."""


class SpoolReader:
    """An Inlet."""

    def __init__(self, label: str, segments: Segments) -> None:
        self.bytes = 0
        self.error: BrokenSpoolError | None = None  # kept, since libraries wrap what passes through them
        self._tables = self._verified(label, segments)
        self._lock = threading.Lock()  # DuckDB reads from threads of its own

    def open(self) -> pa.RecordBatchReader:
        first = self._next()
        assert first is not None
        batches = (batch for table in iter(self._next, None) for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(first.schema, batches)

    def drain(self) -> None:
        while self._next() is not None:
            pass

    def _next(self) -> pa.Table | None:
        with self._lock:
            if self.error:
                raise self.error
            return next(self._tables, None)

    def _verified(self, label: str, segments: Segments) -> Iterator[pa.Table]:
        seen, checksum = EndMark(), xxhash.xxh3_64()
        try:
            while True:
                try:
                    segment = next(segments)
                except StopIteration as end:
                    seen.checksum = checksum.intdigest()
                    if seen.SerializeToString() != end.value:
                        raise OSError("it does not match its end mark") from None
                    return
                checksum.update(segment)
                table = pa.ipc.open_stream(segment).read_all()
                seen.segments += 1
                seen.rows += len(table)
                self.bytes += segment.size
                yield table
        except (OSError, pa.ArrowInvalid) as error:
            self.error = BrokenSpoolError(f"the records from '{label}' broke off after {seen.rows:,} rows: {error}")
            raise self.error from None


def from_folder(spool: Path, *, consume: bool) -> Segments:
    """The spool's writer has ended."""
    for number in count():
        if not (path := segment_path(spool, number)).exists():
            break
        with pa.OSFile(str(path)) as file:  # at this size, mapping it costs twice as much
            segment = file.read_buffer()
        if consume:
            path.unlink()
        yield segment
    if not (spool / END).exists():
        raise OSError("it has no end mark")
    return (spool / END).read_bytes()


def from_drone(address: str, spool: str, credentials: Credentials) -> Segments:
    import grpc  # most tasks need no network

    channel = _channel(address, credentials.SerializeToString())
    fetch: grpc.UnaryStreamMultiCallable[bytes, bytes] = channel.unary_stream(FETCH)
    call = fetch(FetchRequest(spool=spool).SerializeToString())
    try:
        yield from map(pa.py_buffer, call)
    except grpc.RpcError:
        _channel.cache_clear()  # a channel that has failed refuses calls for a while
        raise OSError(call.details()) from None
    finally:
        call.cancel()
    return bytes(dict(call.trailing_metadata()).get(END_MARK_TRAILER, b""))  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def _channel(address: str, serialized: bytes) -> "grpc.Channel":
    import grpc

    ours = Credentials.FromString(serialized)
    credentials = grpc.ssl_channel_credentials(ours.authority, ours.key, ours.certificate)
    return grpc.secure_channel(address, credentials, [*CHANNEL_OPTIONS, ("grpc.ssl_target_name_override", DRONE_HOST)])
