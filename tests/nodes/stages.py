"""Runs one stage in this process, for what the result of a whole run does not show."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import validate
from graphfarm.compiler import compile_graph
from graphfarm_drone.ports import Inlet
from graphfarm_drone.stage import run_stage
from graphfarm_drone.workspace import Workspace
from graphfarm_proto import control_pb2


class Pipe:
    """An outlet, and then an inlet."""

    def __init__(self, schema: pa.Schema = None, batches: Iterable[pa.RecordBatch] | None = None) -> None:
        self.schema = schema
        self.written: list[pa.RecordBatch] = []
        self._batches = self.written if batches is None else batches

    def begin(self, schema: pa.Schema) -> None:
        self.schema = schema

    def write(self, batch: pa.RecordBatch) -> None:
        assert batch.schema == self.schema
        self.written.append(batch)

    def open(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, iter(self._batches))


def run_node(data: Path, settings: dict[str, Any], inputs: Sequence[Inlet] = (), **options: Any) -> Pipe:
    return run_chain(data, [settings], inputs, **options)


def run_chain(
    data: Path,
    chain: Sequence[dict[str, Any]],
    inputs: Sequence[Inlet] = (),
    *,
    used: Sequence[str] | None = None,
    memory_limit: int | None = None,
) -> Pipe:
    """The nodes are n0, n1 and so on. The first reads the inputs, which are i0, i1 and so on."""
    names = [f"i{place}" for place in range(len(inputs))]
    nodes = [
        {"name": f"n{place}", "from": [f"n{place - 1}"] if place else names, **settings}
        for place, settings in enumerate(chain)
    ]
    [stage] = compile_graph(validate(GraphSpec, {"inputs": names, "nodes": nodes}), {}, {}).stages
    steps = [
        control_pb2.Step(
            name=step.name,
            type=step.type.type_name(),
            settings=step.type.model_dump_json(exclude_unset=True),
            inputs=[
                control_pb2.Input(label=source.label, node=source.node, port=source.port) for source in step.inputs
            ],
            demand=control_pb2.Demand(all=used is None, columns=used),
        )
        for step in stage.steps
    ]
    result = Pipe()
    with TemporaryDirectory(dir=data) as temp:
        workspace = Workspace.open(data, Path(temp), memory_limit)
        with workspace.db:
            inlets = {("n0", place): inlet for place, inlet in enumerate(inputs)}
            run_stage(steps, inlets, {stage.root.type.ports[0]: result}, None, workspace)
    return result
