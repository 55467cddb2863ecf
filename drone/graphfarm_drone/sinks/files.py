"""A `write` to a file or folder on a volume."""

from collections.abc import Iterable
from pathlib import Path

import xxhash

from graphfarm_drone import formats
from graphfarm_drone.formats.manifest import Manifest, is_part
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.sinks.base import Sink
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.write import Write

_RESULT, _RECEIPT = "result", "receipt"
_BLOCK = 2**20


class FileSink(Sink[Write]):
    @property
    def beside(self) -> Path:
        return self.site.data / self.settings.path

    def stage(self, rows: Relation) -> int:
        staging = self.new_staging()
        count = formats.stage(self.settings, f"FROM {rows.table}", staging / _RESULT, self.workspace)
        (staging / _RECEIPT).write_text(checksum(staging / _RESULT))
        flush(staging / _RECEIPT)
        return count

    def commit(self) -> str:
        staging = self.staging()  # it outlives its content, and so tells a repeated commit from a loss
        formats.publish(staging / _RESULT, self.beside)
        return (staging / _RECEIPT).read_text()

    def inspect(self, receipt: str) -> None:
        require_whole(self.beside, receipt)


def require_whole(target: Path, receipt: str) -> None:
    if not target.exists():
        raise NodeError("it is missing")
    if (found := checksum(target)) != receipt:
        raise NodeError(f"it is damaged or has been replaced: it was {receipt}, and is now {found}")


def checksum(result: Path) -> str:
    """Of a file, or of the names and contents of the current files in a partitioned folder."""
    digest, size = xxhash.xxh3_64(), 0
    for file in _files(result):
        digest.update(bytes(file.relative_to(result)))
        with file.open("rb") as content:
            while block := content.read(_BLOCK):
                digest.update(block)
                size += len(block)
    return f"{size:,} bytes with checksum {digest.hexdigest()}"


def _files(result: Path) -> Iterable[Path]:
    if not result.is_dir():
        return [result]
    part = (Manifest.of(result) or Manifest()).part
    return sorted(file for file in result.rglob("*") if is_part(file) and file.name == part)
