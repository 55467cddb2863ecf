"""What deltalake does not do for a table's folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from graphfarm_drone.formats.finding import DELTA_LOG
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.sinks.files import checksum
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.files import is_s3


class Place(Protocol):
    def address(self) -> tuple[str, dict[str, str]]:
        """Its URI and storage options."""

    def without_secrets(self, text: str) -> str: ...

    def has_log(self) -> bool: ...

    def is_empty(self) -> bool: ...

    def begin_log(self) -> None:
        """Without a log, the files of a first commit that is cut off would be read as a plain folder."""

    def settle(self, files: Iterable[str], version: int) -> None:
        """Follows a commit."""

    def checksums(self, files: Iterable[str]) -> dict[str, str]:
        """Of those that are there."""


def place_of(path: str, workspace: Workspace) -> Place:
    if not is_s3(path):
        return Folder(workspace.data / path)
    from graphfarm_drone.delta.prefix import Prefix  # only the graphs that use it pay for its import

    return Prefix(path, workspace)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def address(self) -> tuple[str, dict[str, str]]:
        return self._path.resolve().as_uri(), {}

    def without_secrets(self, text: str) -> str:
        return text

    def has_log(self) -> bool:
        try:
            return (self._path / DELTA_LOG).is_dir()
        except OSError:  # reading it will say what is wrong
            return False

    def is_empty(self) -> bool:
        return not self._path.exists() or (self._path.is_dir() and not any(self._path.iterdir()))

    def begin_log(self) -> None:
        (self._path / DELTA_LOG).mkdir(parents=True, exist_ok=True)

    def settle(self, files: Iterable[str], version: int) -> None:
        """deltalake leaves what it has written in the page cache."""
        paths = [self._path / name for name in (*files, f"{DELTA_LOG}/{version:020}.json")]
        for path in (*paths, *{path.parent for path in paths}, self._path.parent):
            flush(path)

    def checksums(self, files: Iterable[str]) -> dict[str, str]:
        return {name: checksum(self._path / name) for name in files if (self._path / name).is_file()}
