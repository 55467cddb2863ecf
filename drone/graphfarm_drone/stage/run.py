"""Runs the steps of one task."""

from collections.abc import Mapping, Sequence
from contextlib import chdir
from typing import Any

import pyarrow as pa

from graphfarm_drone.ports import Inlet, Outlet
from graphfarm_drone.sinks import Sink
from graphfarm_drone.stage.exec_node import read_results, run_program
from graphfarm_drone.stage.exec_results import collect_results, send_result
from graphfarm_drone.stage.python_node import run_python
from graphfarm_drone.stage.sql_stage import SqlStage
from graphfarm_drone.stage.steps import STEP_TYPES, Step, Summary
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.rounds.sources import Collect
from graphfarm_nodes.splitting import WHOLE
from graphfarm_nodes.types.exec import Exec
from graphfarm_nodes.types.python import Python
from graphfarm_proto import control_pb2


def run_stage(
    steps: Sequence[control_pb2.Step],
    inlets: Mapping[tuple[str, int], Inlet],
    outlets: Mapping[str, Outlet],
    sink: Sink[Any] | None,
    workspace: Workspace,
) -> Summary:
    """Raises StepError, or whatever an inlet or outlet raised.

    `steps` is a tree with its root last. `inlets` has the inputs that come from other stages, by step and position.
    `outlets` has the ports of the root that somebody reads. `sink` is the root's, if it has one.
    """
    decoded = [Step.decode(step) for step in steps]
    root = decoded[-1]
    outlets = {port: outlets[port] for port in root.type.ports if port in outlets}
    if not (outlets or sink):
        outlets = {port: _Nowhere() for port in root.type.ports[:1]}
    with chdir(workspace.data):
        if isinstance(root.type, Python):
            inputs = [inlets[root.name, position] for position in range(len(root.inputs))]
            return Summary(run_python(root, root.type, inputs, outlets))
        stage = SqlStage(decoded, inlets, workspace)
        if sink:
            rows = stage.fill(sink, outlets)
        elif isinstance(root.type, Exec) and root.partition != WHOLE:
            rows = 0
            send_result(run_program(stage, root.type, workspace), root.partition, outlets["out"])
        elif isinstance(root.type, Exec):
            rows = stage.send(read_results(stage, root.type, run_program(stage, root.type, workspace)), outlets)
        elif isinstance(root.type, Collect):
            results = collect_results(inlets[root.name, 0], workspace)
            rows = stage.send(read_results(stage, root.type.of, results), outlets)
        else:
            rows = stage.send(stage.binder.ports(root, list(outlets)), outlets)
        for verdicts in stage.binder.verdicts:
            verdicts.require_same_files(workspace)
        return Summary(rows, stage.count_rejects())


def runs_user_code(steps: Sequence[control_pb2.Step]) -> bool:
    """If so, it may leave anything behind in the process or its group, and the next task needs a fresh one."""
    return any(STEP_TYPES[step.type].is_custom for step in steps)


class _Nowhere:
    """A node that nobody reads still runs, and its rows are counted."""

    def begin(self, schema: pa.Schema) -> None:
        pass

    def write(self, batch: pa.RecordBatch) -> None:
        pass
