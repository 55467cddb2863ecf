"""A `read` of a Delta table."""

import xxhash
from pydantic.alias_generators import to_camel

from graphfarm_drone.delta.table import Table
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.types.read import Read

_SETTINGS = {"path", "version", "allow_empty"}


def scan_table(settings: Read, workspace: Workspace) -> str:
    """A SELECT of the rows of one version."""
    for name in sorted(settings.model_dump(exclude_defaults=True, exclude=_SETTINGS, by_alias=False)):
        raise NodeError(f"'{settings.path}' is a Delta table, which {to_camel(name)} is not for; leave it out")
    table = Table(settings.path, workspace)
    return f"FROM {table.rows(table.open(settings.version)).table}"


def seal_table(settings: Read, salt: str, workspace: Workspace) -> int:
    """A table that was made anew has another id. The digest is short enough for JSON to hold it exactly."""
    snapshot = Table(settings.path, workspace).open(settings.version)
    return xxhash.xxh3_64_intdigest(f"{salt} {snapshot.metadata().id} {snapshot.version()}".encode()) >> 12
