"""Moves a staged result into its place. Every step can be taken again after a crash."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from graphfarm_drone.formats import manifest
from graphfarm_drone.formats.manifest import Manifest
from graphfarm_nodes.errors import NodeError


def publish(staged: Path, target: Path) -> None:
    try:
        if staged.is_dir():
            _publish_folder(staged, target)
        elif staged.exists():
            if target.is_dir():
                raise NodeError(f"'{target.name}' is a folder; give the path of a file, or set partitionBy")
            _move(staged, target)
    except (FileExistsError, NotADirectoryError):
        raise NodeError(f"cannot write '{target.name}': a file stands where its path needs a folder") from None
    except OSError as error:
        raise NodeError(f"cannot write '{target.name}': {error.strerror}") from None


def flush(path: Path) -> None:
    """Of a file its content, of a folder its list of names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _publish_folder(staged: Path, target: Path) -> None:
    if (staged / manifest.NAME).exists():
        if Manifest.of(target) is None:  # until it has one, readers take every file that they find
            Manifest().save(staged / ".empty")
            flush(staged / ".empty")
            _move(staged / ".empty", target / manifest.NAME)
        for part in list(filter(manifest.is_part, staged.rglob("*"))):
            _move(part, target / part.relative_to(staged))
        _move(staged / manifest.NAME, target / manifest.NAME)
    if current := Manifest.of(target):
        _sweep(target, current)
    shutil.rmtree(staged)


def _sweep(folder: Path, current: Manifest) -> None:
    """Deletes the parts of earlier writes, and the partitions that are then empty."""
    for path in list(folder.iterdir()):
        if manifest.is_part(path) and path.name != current.part:
            path.unlink()
        elif "=" in path.name and path.is_dir() and not path.is_symlink() and Manifest.of(path) is None:
            _sweep(path, current)
            with suppress(OSError):
                path.rmdir()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = target.with_name(f".{target.name}.graphfarm")  # a rename cannot cross from one mount to another
        shutil.copyfile(source, beside)
        flush(beside)
        beside.replace(target)
        flush(target.parent)
        source.unlink()
    else:
        flush(target.parent)
