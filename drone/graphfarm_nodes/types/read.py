from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes.files import FileNode


class Read(FileNode):
    """Reads a file, a folder or the files that match a glob, in the order of their names.

    Delimited text, JSON Lines, Parquet, Arrow and xlsx are told apart by their extensions. The separator and the header
    are found, and a title above the header and empty rows are skipped. Columns of several files are matched by name.

    A column gets a type only if every one of its values fits without loss: `007` stays text and `19.90` is an exact
    decimal. A row that cannot be read fails the run, with its file and line, or goes to `rejects` within `maxRejects`.
    """

    inputs: ClassVar = (0, 0)
    example: ClassVar = """
        - name: result
          read:
            path: orders.csv
            types: {id: VARCHAR}
    """

    types: dict[str, str] = Field(
        {}, description="DuckDB types by column name, in place of those that are found. No value is rounded to fit."
    )

    @property
    def ports(self) -> Sequence[str]:
        return ("out", "rejects")
