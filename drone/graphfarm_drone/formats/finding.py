"""Finds the files that a path stands for."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import xxhash

from graphfarm_drone.formats.manifest import NULL_FOLDER, Manifest, is_part
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.files import is_s3

# Hidden files, the lock files of Excel, and what Spark and Hadoop leave beside their results.
IGNORED = re.compile(
    r"\..*|~\$.*|_SUCCESS|_temporary|_(common_)?metadata|_(started|committed)_\d+|Thumbs\.db|.*_\$folder\$"
)
GLOB_SIGNS = "*?["
DELTA_LOG = "_delta_log"


@dataclass(frozen=True)
class File:
    path: Path  # for an object, that of its copy, once it has one
    name: str  # as the user knows it: relative to the data folder, or a URL
    partition: Mapping[str, str | None]  # from folders named `column=value`
    manifest: Manifest | None
    size: int = field(compare=False)
    version: str = field(compare=False)  # the time of its last change, or its ETag

    @property
    def stamp(self) -> str:
        return f"{self.size} {self.version}"


class Selection:
    """The files that a `read` takes: all that there are. An incremental one takes fewer, and remembers its columns."""

    def __init__(self, path: str, workspace: Workspace) -> None:
        self.path, self.workspace = path, workspace
        self.streams: list[Any] = []  # through which the query will read them, if not directly

    def files(self) -> list[File]:
        return find(self.path, self.workspace)

    def last_columns(self) -> Mapping[str, str]:
        """With their types, for when no file tells them."""
        return {}

    def note_columns(self, select: str, demand: Demand) -> None:
        """`select` gives the rows of its files."""

    def seal(self, salt: str = "") -> int:
        """A digest of the files' names and stamps, short enough for JSON to hold it exactly."""
        facts = repr((salt, [(file.name, file.stamp) for file in self.files()]))
        return xxhash.xxh3_64_intdigest(facts.encode()) >> 12


def find(pattern: str, workspace: Workspace) -> list[File]:
    """In the order of their names."""
    look = _look
    if is_s3(pattern):
        from graphfarm_drone.s3.finding import look  # only the graphs that use it pay for its import

    try:
        found = look(pattern, workspace)
        # A folder that was published during one look may have shown a part of its new files.
        while (not found or any(file.manifest for file in found)) and (again := look(pattern, workspace)) != found:
            found = again
    except OSError as error:
        raise unreadable(error, pattern, workspace) from None
    return found


def unreadable(error: OSError, pattern: str, workspace: Workspace) -> NodeError:
    name = str(error.filename or pattern).removeprefix(f"{workspace.data}/")
    return NodeError(f"cannot read '{name}': {error.strerror or error}")


def why_not_found(pattern: str, workspace: Workspace) -> str:
    path, others = workspace.data / pattern, []
    if is_s3(pattern) and not is_glob(pattern):
        from graphfarm_drone.s3.finding import neighbours

        others = neighbours(pattern, workspace)
    elif path.parent.is_dir() and not is_glob(pattern):
        others = sorted(other.name for other in path.parent.iterdir())
    others = [] if path.name in others else [name for name in others if not IGNORED.fullmatch(name)]
    return f"no file matches '{pattern}'{did_you_mean(path.name, others)}"


def current_file(
    path: Path, name: str, facts: tuple[int, str], root: Path, manifest_of: Callable[[Path], Manifest | None]
) -> Iterator[File]:
    """Nothing for a part of a partitioned folder that its manifest does not name."""
    folders = path.parents[: sum(1 for _ in takewhile(lambda folder: "=" in folder.name, path.parents)) + 1]
    manifest = next(filter(None, map(manifest_of, folders)), None) if is_part(path) else None
    if manifest is None or manifest.part == path.name:
        yield File(path, name, _partition(path.parent, root, manifest), manifest, *facts)


def refuse_tables(files: Iterable[File], has_log: Callable[[Path], bool]) -> None:
    """The folder of a Delta table also holds the files of its earlier versions."""
    for parent, file in {file.path.parent: file for file in files}.items():
        if has_log(next(folder for folder in (parent, *parent.parents) if "=" not in folder.name)):
            raise NodeError(
                f"'{file.name}' belongs to a Delta table, and may be from an old version; give the table's own folder"
            )


def is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in GLOB_SIGNS)


def _look(pattern: str, workspace: Workspace) -> list[File]:
    data = workspace.data
    root = data / pattern
    if root.is_file():
        return [File(root, _name(root, data), {}, None, *_facts(root))]
    if root.is_dir():
        paths = set(_walk(root))
    elif is_glob(pattern):
        root = data.joinpath(*takewhile(lambda part: not is_glob(part), Path(pattern).parts))
        matches = (data / match for match in glob.glob(pattern, root_dir=data, recursive=True))  # noqa: PTH207
        kept = (path for path in matches if not any(map(IGNORED.fullmatch, path.relative_to(root).parts)))
        paths = {path for match in kept for path in (_walk(match) if match.is_dir() else [match])}
    else:
        return []
    manifest_of = cache(Manifest.of)
    files = [
        file
        for path in sorted(paths)
        for file in current_file(path, _name(path, data), _facts(path), root, manifest_of)
    ]
    refuse_tables(files, lambda folder: (folder / DELTA_LOG).is_dir())
    return files


def _facts(path: Path) -> tuple[int, str]:
    try:
        found = path.stat()
    except OSError:  # reading it will say what is wrong
        return 0, ""
    return found.st_size, str(found.st_mtime_ns)


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:  # a stale partition has just gone
        return
    for entry in entries:
        if not IGNORED.fullmatch(entry.name):
            yield from _walk(Path(entry)) if entry.is_dir() else [Path(entry)]


def _partition(folder: Path, root: Path, manifest: Manifest | None) -> dict[str, str | None]:
    """Folders above the root count only where graphfarm has taken their column out of the files."""
    names = folder.parts[len(folder.parts) - len(manifest.keys) :] if manifest else folder.relative_to(root).parts
    pairs = (name.partition("=") for name in names)
    return {
        unquote(key): None if value == NULL_FOLDER else unquote(value) for key, sign, value in pairs if key and sign
    }


def _name(path: Path, data: Path) -> str:
    return str(path.relative_to(data) if path.is_relative_to(data) else path)
