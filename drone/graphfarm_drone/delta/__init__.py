"""Delta Lake tables. Every `read` asks whether its path is one, so this module does not import deltalake."""

from itertools import takewhile

from graphfarm_drone.delta.places import place_of
from graphfarm_drone.formats.finding import is_glob
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError


def is_table(path: str, version: int | None, workspace: Workspace) -> bool:
    """A table's folder also holds the files of its earlier versions, so no glob may pick among them."""
    if path and place_of(path, workspace).has_log():
        return True
    folder = "/".join(takewhile(lambda name: not is_glob(name), path.split("/")))
    if is_glob(path) and place_of(folder, workspace).has_log():
        raise NodeError(f"'{path}' picks files of a Delta table, old versions among them; read '{folder or '.'}'")
    if version is not None:
        raise NodeError(f"'{path}' is not a Delta table, and so has no version {version}")
    return False
