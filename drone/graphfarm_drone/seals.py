"""A digest of the files that steps read, by which a later run can tell that they have not changed."""

import json
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import xxhash

from graphfarm_drone.formats.finding import find
from graphfarm_drone.workspace import Workspace
from graphfarm_proto.control_pb2 import Step


def seal(steps: Iterable[Step], workspace: Workspace) -> int:
    """What a database would answer cannot be told without asking it, so no two seals of a query agree."""
    combined = 0
    for step in steps:
        if step.type == "read":
            path = json.loads(step.settings).get("path")
            combined ^= seal_of(path, workspace.data, step.name) if path else secrets.randbits(52)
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
