"""What a round that is nothing but SQL provides."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.query import HIDDEN, Relation

PARTITION = f"{HIDDEN}partition"
"""A column that says to which partition of the next step its row goes."""


@dataclass(frozen=True)
class Context:
    partition: int
    describe: Callable[[str], Mapping[str, str]]  # the columns of a SELECT over the inputs, with their types


class SqlRound(NodeType):
    @abstractmethod
    def select(self, inputs: Sequence[Relation], context: Context) -> str: ...
