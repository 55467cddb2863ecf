"""The settings that `read` and `write` share."""

from typing import Literal

from pydantic import Field

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.settings import FilePath


class FileNode(NodeType):
    path: FilePath = Field(min_length=1, description="A relative path starts at the Graph's volume.")
    format: Literal["csv", "parquet"] | None = Field(None, description="By default, the file's extension says.")
