"""Rounds that deal with files."""

from typing import ClassVar

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.types.exec import Exec


class Survey(NodeType):
    """Notes the files of a `read`, so that each of its partitions can prove that it has read the same ones."""

    inputs: ClassVar = (0, 0)

    path: str


class Collect(NodeType):
    """Reads what the partitions of an `exec` have written as one, because any value may decide a column's type."""

    is_custom: ClassVar = True

    of: Exec
