"""A digest of the files that steps read, by which a later run can tell that they have not changed."""

import secrets
from collections.abc import Iterable

from graphfarm_drone import delta
from graphfarm_drone.incremental import selection_of
from graphfarm_drone.stage.steps import on_behalf_of
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.types.read import Read
from graphfarm_proto.control_pb2 import Step


def seal(steps: Iterable[Step], workspace: Workspace) -> int:
    """What a database would answer cannot be told without asking it, so no two seals of a query agree."""
    combined = 0
    for step in steps:
        if step.type == "read":
            settings = Read.model_validate_json(step.settings)
            with on_behalf_of(step.name):
                if delta.is_table(settings.path, settings.version, workspace):
                    from graphfarm_drone.delta.source import seal_table

                    combined ^= seal_table(settings, step.name, workspace)
                    continue
                selection = selection_of(step.name, settings, workspace)
                combined ^= selection.seal(step.name) if settings.path else secrets.randbits(52)
    return combined
