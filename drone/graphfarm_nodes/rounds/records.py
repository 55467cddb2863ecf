"""Rounds that leave something on the volume for later."""

from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.types.merge import Merge
from graphfarm_nodes.types.read import Read


class Keep(NodeType):
    """Stores one port of a node that has `keep`. It waits for no commit, so that a failed run has it too."""

    output: str  # `node.port`

    @property
    def ports(self) -> Sequence[str]:
        return ()

    @property
    def file(self) -> str:
        """In the run's folder of kept outputs."""
        return f"{self.output}.arrow"

    @property
    def volume_use(self) -> str:
        return "it keeps its outputs on the volume"


class Pointer(NodeType):
    """Commits what a node remembers for the next run, after all else."""

    inputs: ClassVar = (0, 0)
    is_sink: ClassVar = True

    of: Read | Merge

    @property
    def ports(self) -> Sequence[str]:
        return ()
