from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field, field_validator

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.demand import EVERYTHING, STORED, Demand
from graphfarm_nodes.settings import FilePath

CHANGE = "_change"


class Merge(NodeType):
    """Upserts its input into a Delta Lake table, which it creates if there is none.

    A row that equals the stored one is no change, and a run with no change makes no version. A key that is null or
    comes twice is an error, and so is a value that its column cannot hold exactly. New columns are added.

    `changes` has the changed rows in the order of their keys, with `inserted` or `updated` in the column `_change`.
    Those of a run that fails after its commit come again in the next. See [merge.md](merge.md).
    """

    is_sink: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          merge: {path: tables/orders, keys: [id]}
    """

    path: FilePath = Field(min_length=1, description="The table's folder, on the volume or as `s3://bucket/folder`.")
    keys: list[str] = Field(min_length=1, description="The columns that identify a row.")

    @field_validator("path")
    @classmethod
    def _path_is_a_folder(cls, path: str) -> str:
        if "://" in path.removeprefix("s3://"):
            raise ValueError("expected a path on the volume, or s3://bucket/folder")
        if set(path) & set("*?[]"):
            raise ValueError("expected the name of one folder, with none of * ? [ ]")
        return path

    def needs(self, wanted: Demand) -> Demand:
        return EVERYTHING | wanted | STORED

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
