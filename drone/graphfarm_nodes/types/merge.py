from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.settings import FilePath


class Merge(NodeType):
    """Upserts its input into a Delta Lake table."""

    is_sink: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          merge: {path: tables/orders, keys: [id]}
    """

    path: FilePath = Field(min_length=1, description="The table's folder.")
    keys: list[str] = Field(min_length=1, description="The columns that identify a row.")

    @property
    def ports(self) -> Sequence[str]:
        return ("changes",)

    @property
    def target(self) -> str:
        return self.path

    @property
    def has_pointer(self) -> bool:
        return True

    @property
    def volume_use(self) -> str:
        return "it stages its rows on the volume"
