"""Turns the settings of a `read` into SQL."""

from collections.abc import Sequence

from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, literal
from graphfarm_nodes.types.read import Read

_NO_REJECTS = "SELECT '' AS file, 0::BIGINT AS line, '' AS \"column\", '' AS reason, '' AS raw LIMIT 0"


def scan(settings: Read, demand: Demand, ports: Sequence[str], workspace: Workspace) -> Query:
    path = workspace.data / settings.path
    if not workspace.db.execute("FROM glob(?)", [str(path)]).fetchall():
        raise NodeError(f"no file matches '{settings.path}'")
    selects = {"out": f"SELECT * FROM read_{settings.format_of(settings.path)}({literal(str(path))})"}
    return Query({port: selects.get(port, _NO_REJECTS) for port in ports})
