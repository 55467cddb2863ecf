"""Finds the files that a path stands for."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from graphfarm_drone.formats.manifest import NULL_FOLDER, Manifest, is_part
from graphfarm_nodes.errors import did_you_mean

# Hidden files, the lock files of Excel, and what Spark and Hadoop leave beside their results.
_IGNORED = re.compile(r"\..*|~\$.*|_SUCCESS|_temporary|_(common_)?metadata|_(started|committed)_\d+|Thumbs\.db")


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # as the user knows it: relative to the data folder
    partition: Mapping[str, str | None]  # from folders named `column=value`
    manifest: Manifest | None


def find(pattern: str, data: Path) -> list[File]:
    """In the order of their names."""
    found = _look(pattern, data)
    # A folder that was published during one look may have shown a part of its new files.
    while (not found or any(file.manifest for file in found)) and (again := _look(pattern, data)) != found:
        found = again
    return found


def why_not_found(pattern: str, data: Path) -> str:
    folder = (data / pattern).parent
    is_plain = folder.is_dir() and not _is_glob(pattern) and not (data / pattern).exists()
    others = sorted(path.name for path in folder.iterdir() if not _IGNORED.fullmatch(path.name)) if is_plain else []
    return f"no file matches '{pattern}'{did_you_mean(Path(pattern).name, others)}"


def _look(pattern: str, data: Path) -> list[File]:
    root = data / pattern
    if root.is_file():
        return [File(root, _name(root, data), {}, None)]
    if root.is_dir():
        paths = set(_walk(root))
    elif _is_glob(pattern):
        root = data.joinpath(*takewhile(lambda part: not _is_glob(part), Path(pattern).parts))
        matches = (data / match for match in glob.glob(pattern, root_dir=data, recursive=True))  # noqa: PTH207
        kept = (path for path in matches if not any(map(_IGNORED.fullmatch, path.relative_to(root).parts)))
        paths = {path for match in kept for path in (_walk(match) if match.is_dir() else [match])}
    else:
        return []
    manifest_of = cache(Manifest.of)
    files = []
    for path in sorted(paths):
        folders = path.parents[: sum(1 for _ in takewhile(lambda folder: "=" in folder.name, path.parents)) + 1]
        manifest = next(filter(None, map(manifest_of, folders)), None) if is_part(path) else None
        if manifest is None or manifest.part == path.name:
            files.append(File(path, _name(path, data), _partition(path.parent, root, manifest), manifest))
    return files


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except FileNotFoundError:  # a stale partition has just gone
        return
    for entry in entries:
        if not _IGNORED.fullmatch(entry.name):
            yield from _walk(Path(entry)) if entry.is_dir() else [Path(entry)]


def _partition(folder: Path, root: Path, manifest: Manifest | None) -> dict[str, str | None]:
    """Folders above the root count only where graphfarm has taken their column out of the files."""
    names = folder.parts[len(folder.parts) - len(manifest.keys) :] if manifest else folder.relative_to(root).parts
    pairs = (name.partition("=") for name in names)
    return {
        unquote(key): None if value == NULL_FOLDER else unquote(value) for key, sign, value in pairs if key and sign
    }


def _is_glob(pattern: str) -> bool:
    return any(sign in pattern for sign in "*?[")


def _name(path: Path, data: Path) -> str:
    return str(path.relative_to(data) if path.is_relative_to(data) else path)
