"""A digest of the files that steps read or have written, by which a later run can tell that they have not changed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import xxhash

from graphfarm_drone.formats.finding import find
from graphfarm_proto.control_pb2 import Step


def seal(steps: Iterable[Step], data: Path) -> int:
    """The seals of any parts of the steps combine to that of all, by exclusive or. Two partitions do not cancel out."""
    combined = 0
    for step in steps:
        if step.type in ("read", "write"):
            salt = f"{step.name}#{step.partition.number}" if step.HasField("partition") else step.name
            combined ^= seal_of(json.loads(step.settings)["path"], data, salt)
    return combined


def seal_of(pattern: str, data: Path, salt: str = "") -> int:
    """Of names, sizes and times."""
    combined = 0
    for file in find(pattern, data):
        with suppress(OSError):  # reading it will say what is wrong
            found = file.path.stat()
            facts = repr((salt, file.name, found.st_size, found.st_mtime_ns))
            combined ^= xxhash.xxh3_64_intdigest(facts.encode()) >> 12  # so that JSON holds it exactly
    return combined
