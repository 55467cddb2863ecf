"""Runs the steps of one task."""

from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path

import pyarrow as pa

from graphfarm_drone.ports import Inlet, Outlet
from graphfarm_drone.stage.exec_node import run_exec
from graphfarm_drone.stage.python_node import run_python
from graphfarm_drone.stage.sql_stage import SqlStage
from graphfarm_drone.stage.steps import Step, Summary
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.registry import NODE_TYPES
from graphfarm_nodes.types.exec import Exec
from graphfarm_nodes.types.python import Python
from graphfarm_nodes.types.write import Write
from graphfarm_proto import control_pb2


def run_stage(
    steps: Sequence[control_pb2.Step],
    inlets: Mapping[tuple[str, int], Inlet],
    outlets: Mapping[str, Outlet],
    staged: Path | None,
    workspace: Workspace,
) -> Summary:
    """Raises StepError, or whatever an inlet or outlet raised.

    `steps` is a tree with its root last. `inlets` has the inputs that come from other stages, by step and position.
    `outlets` has the ports of the root that somebody reads. A sink leaves its result at `staged`.
    """
    decoded = [Step.decode(step) for step in steps]
    root = decoded[-1]
    outlets = {port: outlets[port] for port in root.type.ports if port in outlets}
    outlets = outlets or {port: _Nowhere() for port in root.type.ports[:1]}
    with chdir(workspace.data):
        if isinstance(root.type, Python):
            inputs = [inlets[root.name, position] for position in range(len(root.inputs))]
            return Summary(run_python(root, root.type, inputs, outlets))
        stage = SqlStage(decoded, inlets, workspace)
        if isinstance(root.type, Write):
            assert staged
            rows = stage.write(stage.binder.inputs(root)[0], root.type, staged)
        elif isinstance(root.type, Exec):
            rows = stage.send(run_exec(stage, root.type, workspace), outlets)
        else:
            rows = stage.send(stage.binder.ports(root, list(outlets)), outlets)
        return Summary(rows, stage.count_rejects())


def runs_user_code(steps: Sequence[control_pb2.Step]) -> bool:
    """If so, it may leave anything behind in the process or its group, and the next task needs a fresh one."""
    return any(NODE_TYPES[step.type].is_custom for step in steps)


class _Nowhere:
    """A node that nobody reads still runs, and its rows are counted."""

    def begin(self, schema: pa.Schema) -> None:
        pass

    def write(self, batch: pa.RecordBatch) -> None:
        pass
