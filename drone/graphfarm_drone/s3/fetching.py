"""Copies objects to the drone's disk, where the readers for a volume take them. What is not needed stays a hole."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from graphfarm_drone.formats.finding import File
from graphfarm_drone.s3.bucket import Bucket, at_once
from graphfarm_drone.s3.settings import plain_errors, split_url
from graphfarm_drone.workspace import Workspace

Piece = tuple[File, range]  # of its bytes

_MOST_AT_ONCE = 2**24


def blank_copies(files: Sequence[File], workspace: Workspace) -> list[File]:
    folder = workspace.new_folder()
    copies = [replace(file, path=folder / str(number)) for number, file in enumerate(files)]
    for copy in copies:
        with copy.path.open("wb") as blank:
            blank.truncate(copy.size)
    return copies


def whole_copies(files: Sequence[File], workspace: Workspace) -> list[File]:
    copies = blank_copies(files, workspace)
    fetch([(copy, range(copy.size)) for copy in copies], workspace)
    return copies


def fetch(pieces: Iterable[Piece], workspace: Workspace) -> None:
    """Each request names the version that was listed, so no copy is a mix of two."""

    def fetch_one(piece: Piece) -> None:
        file, span = piece
        conditions = {"Range": f"bytes={span.start}-{span.stop - 1}", "IfMatch": file.version}
        with plain_errors("read", file.name), file.path.open("r+b") as copy:
            copy.seek(span.start)
            copy.writelines(Bucket.of(file.name, workspace).blocks(split_url(file.name)[1], **conditions))

    at_once(
        fetch_one,
        ((file, span[at : at + _MOST_AT_ONCE]) for file, span in pieces for at in range(0, len(span), _MOST_AT_ONCE)),
    )
