"""Rounds that deal with files."""

from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.types.exec import Exec
from graphfarm_nodes.types.read import Read


class Survey(NodeType):
    """Goes before the partitions of a `read`.

    `verdict` notes the files, so that each partition can prove that it has read the same ones. It also says whether
    `rows` has this partition's share of them, as text whose values all fit the types that the first rows suggest.
    """

    inputs: ClassVar = (0, 0)

    of: Read

    @property
    def ports(self) -> Sequence[str]:
        return ("verdict", "rows")


class Collect(NodeType):
    """Reads what the partitions of an `exec` have written as one, because any value may decide a column's type."""

    is_custom: ClassVar = True

    of: Exec
