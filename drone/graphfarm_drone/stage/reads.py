"""Each kind of place that a `read` takes rows from. A connector is imported only by the tasks that use it."""

import secrets
from collections.abc import Sequence
from typing import Any

from graphfarm_drone import formats
from graphfarm_drone.delta.places import place_of
from graphfarm_drone.incremental import selection_of
from graphfarm_drone.stage.steps import Step, on_behalf_of
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query
from graphfarm_nodes.types.read import Read
from graphfarm_proto import control_pb2


def scan(step: Step, settings: Read, ports: Sequence[str], workspace: Workspace) -> tuple[Query, list[Any]]:
    """With the streams through which the query will read, if any."""
    if settings.database:
        from graphfarm_drone.database.source import scan as scan_query

        rows = scan_query(settings, step.parameters, workspace)
    elif _is_table(settings, workspace):
        from graphfarm_drone.delta.source import scan_table

        rows = scan_table(settings, workspace)
    else:
        selection = selection_of(step.name, settings, workspace)
        return formats.scan(settings, step.demand, ports, workspace, step.partition, selection), selection.streams
    return Query({"out": rows, "rejects": formats.no_rejects(workspace)}), []


def seal(steps: Sequence[control_pb2.Step], workspace: Workspace) -> int:
    """A digest by which a later run can tell that what the steps read has not changed."""
    combined = 0
    for step in (step for step in steps if step.type == Read.type_name()):
        with on_behalf_of(step.name):
            combined ^= _seal(step.name, Read.model_validate_json(step.settings), workspace)
    return combined


def _seal(step: str, settings: Read, workspace: Workspace) -> int:
    if settings.database:  # what it would answer cannot be told without asking it
        return secrets.randbits(52)
    if _is_table(settings, workspace):
        from graphfarm_drone.delta.source import seal_table

        return seal_table(settings, step, workspace)
    return selection_of(step, settings, workspace).seal(step)


def _is_table(settings: Read, workspace: Workspace) -> bool:
    if not (is_table := place_of(settings.path, workspace).has_log()) and settings.version is not None:
        raise NodeError(f"'{settings.path}' is not a Delta table, and so has no version {settings.version}")
    return is_table
