"""The program that works on a volume, in a pod. The client sends this source, so both ends are always of one version.

It may import only the standard library and pyarrow. The client uses the same functions for its own end of a copy.
"""

import json
import os
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

CHUNK = 2**20

_HEAD = struct.Struct("!cI")
_BYTES, _NOTE, _PROBLEM = b"b", b"n", b"p"
_OURS = ".graphfarm"  # folders of runs, and of copies in progress
_STALL = 300  # seconds without traffic, after which the client counts as gone


class PorterError(Exception):
    pass


class Channel:
    """Bytes and JSON notes, each with its length, so that a cut is never taken for an end."""

    def __init__(self, read: Callable[[int], bytes], write: Callable[[bytes], object]) -> None:
        self._read, self._write = read, write

    def send(self, data: bytes, kind: bytes = _BYTES) -> None:
        self._write(_HEAD.pack(kind, len(data)) + data)

    def say(self, **note: object) -> None:
        self.send(json.dumps(note).encode(), _NOTE)

    def receive(self) -> bytes:
        kind, size = _HEAD.unpack(self._exactly(_HEAD.size))
        data = self._exactly(size)
        if kind == _PROBLEM:
            raise PorterError(data.decode())
        return data

    def hear(self) -> Any:
        return json.loads(self.receive())

    def content(self) -> Iterator[bytes]:
        """An empty piece ends it."""
        return iter(self.receive, b"")

    def _exactly(self, size: int) -> bytes:
        if len(data := self._read(size)) < size:
            raise EOFError
        return data


def pack(source: Path, channel: Channel) -> None:
    channel.hear()  # that the other end is ready, or why it is not
    for path in _walk(source):
        channel.say(path=path.relative_to(source).as_posix(), is_folder=path.is_dir(), mode=path.stat().st_mode)
        if not path.is_dir():
            _send_file(path, channel)
    channel.say()


def unpack(channel: Channel, target: Path) -> dict[str, int]:
    """Nothing appears until everything has arrived. Gives the number of files and of bytes."""
    nearest = target if target.is_dir() else next(parent for parent in target.parents if parent.exists())
    with TemporaryDirectory(prefix=f"{_OURS}-copy-", dir=_writable(nearest)) as staging:
        arrived, totals = Path(staging, "content"), {"files": 0, "bytes": 0}
        channel.say(is_ready=True)
        while entry := channel.hear():
            path = inside(arrived, entry["path"])
            if entry["is_folder"]:
                path.mkdir()
                continue
            path.touch(0o600 | entry["mode"] & 0o777, exist_ok=False)
            with path.open("wb") as file:
                totals["bytes"] += sum(map(file.write, channel.content()))
                file.flush()
                os.fsync(file.fileno())
            totals["files"] += 1
        moves = list(_moves(arrived, target))
        target.parent.mkdir(parents=True, exist_ok=True)
        for new, place in moves:
            new.replace(place)
    return totals


def destination(target: Path, name: str, *, is_folder: bool) -> Path:
    """As for `cp`, what is copied to a folder keeps its name."""
    return (target / name if is_folder or target.is_dir() else target).absolute()


def inside(root: Path, path: str) -> Path:
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise PorterError(f"'{path}' leads out of its folder")
    return (root / path).resolve()


def first_rows(file: Path, rows: int) -> "pa.Table":
    """The file is mapped, so the batches after them are never read."""
    import pyarrow as pa

    reader, batches = pa.ipc.open_file(pa.memory_map(str(file))), []
    for index in range(reader.num_record_batches):
        if rows <= 0:
            break
        batches.append(reader.get_batch(index)[:rows])
        rows -= len(batches[-1])
    return pa.Table.from_batches(batches, reader.schema)


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _walk(path: Path) -> Iterator[Path]:
    if not (path.is_file() or path.is_dir()):
        raise PorterError(f"'{path}' is neither a file nor a folder" if path.exists() else f"there is no '{path}'")
    yield path
    for child in sorted(path.iterdir()) if path.is_dir() else ():
        if child.is_dir() and child.is_symlink():
            raise PorterError(f"'{child}' is a link to a folder; copy that by itself")
        if not (child.is_dir() and child.name.startswith(_OURS)):
            yield from _walk(child)


def _send_file(path: Path, channel: Channel) -> None:
    with path.open("rb") as file:
        before = os.fstat(file.fileno())
        while chunk := file.read(CHUNK):
            channel.send(chunk)
        after = os.fstat(file.fileno())
    if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
        raise PorterError(f"'{path}' changed while it was being copied")
    channel.send(b"")


def _moves(new: Path, place: Path) -> Iterator[tuple[Path, Path]]:
    """The list of files in a partitioned folder goes last, since it is what publishes them."""
    if place.is_symlink() and place.is_dir():
        raise PorterError(f"'{place}' is a link to a folder; copy to that by itself")
    if place.exists() and place.is_dir() != new.is_dir():
        raise PorterError(f"'{place}' is a {'folder' if place.is_dir() else 'file'}, and what would replace it is not")
    if not place.is_dir():
        if place.exists():
            new.chmod(place.stat().st_mode & 0o777)
        yield new, place
        return
    _writable(place)
    for child in sorted(new.iterdir(), key=lambda child: child.name.startswith(_OURS)):
        yield from _moves(child, place / child.name)


def _writable(folder: Path) -> Path:
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise PorterError(f"'{folder}' is not a folder that can be written to")
    return folder


def _obey(order: dict[str, Any], root: Path, channel: Channel) -> None:
    path = inside(root, order["path"])
    match order["verb"]:
        case "get":
            pack(path, channel)
        case "put":
            target = destination(path, PurePosixPath(order["name"]).name, is_folder=order["path"].endswith("/"))
            channel.say(**unpack(channel, target))
        case "read" if order["rows"] is None:
            _send_file(path, channel)
        case "read":
            import pyarrow as pa

            table, sink = first_rows(path, order["rows"]), pa.BufferOutputStream()
            with pa.ipc.new_file(sink, table.schema) as writer:
                writer.write_table(table)
            whole = sink.getvalue()
            for start in range(0, len(whole), CHUNK):
                channel.send(whole[start:][:CHUNK].to_pybytes())
            channel.send(b"")


def serve(root: str, busy: str) -> None:
    """Each order holds a lock on the file `busy` and then touches it: see `porter_pod`."""
    import fcntl
    import signal

    def read(size: int) -> bytes:
        signal.alarm(_STALL)
        return sys.stdin.buffer.read(size)

    def write(data: bytes) -> None:
        signal.alarm(_STALL)
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    signal.signal(signal.SIGALRM, lambda *_: sys.exit(1))
    channel = Channel(read, write)
    try:
        while True:
            order = channel.hear()
            with Path(busy).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
                channel.say(is_accepted=True)
                _obey(order, Path(root), channel)
                os.utime(busy)
    except (PorterError, OSError, ValueError) as error:
        channel.send(explain(error).replace(f"{root}/", "").encode(errors="replace"), _PROBLEM)
        while read(CHUNK):  # the client may still be sending, and must not be cut off before it has heard why
            pass
    except EOFError:
        pass


if __name__ == "__main__":
    serve(*sys.argv[1:])
