import re
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from graphfarm_nodes.database import Database, TableName
from graphfarm_nodes.demand import EVERYTHING, STORED, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import FileNode


class Write(FileNode):
    """Writes its input, in order, to a file that appears whole when the node's region has succeeded.

    The extension chooses among delimited text, JSON Lines, Parquet, Arrow and xlsx. No number is rounded on the way. In
    a workbook, text is never a formula, and a number with more digits than Excel keeps is written as text.

    With `partitionBy`, the path is a folder, in which each write replaces the files of the one before.

    With `database`, the rows go to a PostgreSQL table in one transaction. See [PostgreSQL](postgresql.md).
    """

    is_sink: ClassVar = True
    alternatives: ClassVar = {("database", "table", "mode"): ("keys",)}
    formats_by_setting: ClassVar = {
        **FileNode.formats_by_setting,
        "date_format": ("csv", "jsonl"),
        "decimal": ("csv",),
        "nulls": ("csv", "xlsx"),
    }
    example: ClassVar = """
        - name: result
          from: [orders]
          write: {path: out/orders.parquet}
    """

    partition_by: list[str] = Field(
        [], description="Columns whose values become folders, such as `day=2027-01-01`, with one file in each."
    )
    database: Database | None = Field(None, description="A PostgreSQL database, in place of `path`.")
    table: str | None = Field(None, description="For `database`: `name` or `schema.name`. A missing one is created.")
    mode: Literal["append", "replace", "upsert"] | None = Field(
        None, description="For `database`: what becomes of the rows that the table has."
    )
    keys: list[str] = Field(
        [], description="For `upsert`: the columns that identify a row. By default, the primary key."
    )

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        if self.path and "${" not in self.path:
            try:
                self.format_of(self.path)
            except NodeError as error:
                raise ValueError(str(error)) from None
        if self.sheet and "${" not in self.sheet and not re.fullmatch(r"[^\\/*?:\[\]]{1,31}", self.sheet):
            raise ValueError("a sheet's name has at most 31 characters, and none of \\ / * ? : [ ]")
        if self.table and "${" not in self.table:
            TableName.parse(self.table)
        if self.keys and self.mode in ("append", "replace"):
            raise ValueError(f"keys is a setting for upsert, not for {self.mode}")
        return self

    def needs(self, wanted: Demand) -> Demand:
        return EVERYTHING | (STORED if self.database else wanted)

    @property
    def ports(self) -> Sequence[str]:
        return ()

    @property
    def target(self) -> str:
        return f"{self.table} in ${self.database.url_env}" if self.database else self.path

    @property
    def volume_use(self) -> str | None:
        return "it stages its rows on the volume" if self.database else super().volume_use
