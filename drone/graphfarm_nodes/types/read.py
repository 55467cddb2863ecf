from typing import ClassVar

from graphfarm_nodes.files import FileNode


class Read(FileNode):
    """Reads files."""

    inputs: ClassVar = (0, 0)
