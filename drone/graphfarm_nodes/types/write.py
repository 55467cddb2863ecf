from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.files import FileNode


class Write(FileNode):
    """Writes its input to a file, which appears whole when the node's region has succeeded."""

    is_sink: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          write: {path: out/orders.parquet}
    """

    @property
    def ports(self) -> Sequence[str]:
        return ()
