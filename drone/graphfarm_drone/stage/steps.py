"""The steps of a task, and the two ways in which it ends."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import duckdb

from graphfarm_drone.stage.wording import explain
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.registry import NODE_TYPES
from graphfarm_nodes.rounds import ROUNDS
from graphfarm_nodes.splitting import WHOLE, Partition
from graphfarm_proto import control_pb2

STEP_TYPES = NODE_TYPES | ROUNDS

for _model in STEP_TYPES.values():
    _model.model_rebuild()  # once in the fork server, rather than once in each worker


@dataclass(frozen=True)
class Summary:
    rows: int  # that left the root through the ports that were read, or that it wrote
    rejects: dict[str, int] = field(default_factory=dict)  # for each `read` that may set rows aside


class StepError(Exception):
    """A node failed. The message is for the user."""

    def __init__(self, node: str, message: str) -> None:
        super().__init__(node, message)
        self.node, self.message = node, message

    def __str__(self) -> str:
        return f"node '{self.node}': {self.message}"


@dataclass(frozen=True)
class Step:
    name: str
    type: NodeType
    inputs: Sequence[control_pb2.Input]
    demand: Demand  # what the rest of the graph uses of its ports
    parameters: Mapping[str, str]
    partition: Partition

    @staticmethod
    def decode(step: control_pb2.Step) -> "Step":
        columns = None if step.demand.all else frozenset(step.demand.columns)
        return Step(
            name=step.name,
            type=STEP_TYPES[step.type].model_validate_json(step.settings),
            inputs=step.inputs,
            demand=Demand(columns, frozenset(step.demand.interpreted)),
            parameters=step.parameters,
            partition=Partition(step.partition.number, step.partition.count) if step.HasField("partition") else WHOLE,
        )


@contextmanager
def on_behalf_of(node: str) -> Iterator[None]:
    """For work that belongs to one node alone."""
    try:
        yield
    except NodeError as error:
        raise StepError(node, str(error)) from None
    except duckdb.Error as error:
        raise StepError(node, explain(error)) from None
