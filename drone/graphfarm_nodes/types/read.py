import re
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from graphfarm_nodes.database import Database
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import EXTENSIONS, FileNode, extension_of
from graphfarm_nodes.settings import Text
from graphfarm_nodes.splitting import Slices, Split


class Read(FileNode):
    """Reads a file, a folder or the files that match a glob, in the order of their names.

    Delimited text, JSON Lines, Parquet, Arrow and xlsx are told apart by their extensions. The separator and the header
    are found, and a title above the header and empty rows are skipped. Columns of several files are matched by name.

    A column gets a type only if every one of its values fits without loss: `007` stays text and `19.90` is an exact
    decimal. A row that cannot be read fails the run, with its file and line, or goes to `rejects` within `maxRejects`.
    """

    inputs: ClassVar = (0, 0)
    alternatives: ClassVar = {("database", "query"): (), ("run", "output"): ()}
    formats_by_setting: ClassVar = {
        **FileNode.formats_by_setting,
        "skip": ("csv", "xlsx"),
        "footer": ("csv", "xlsx"),
        "nulls": ("csv", "jsonl", "xlsx"),
    }
    example: ClassVar = """
        - name: result
          read:
            path: orders.csv
            types: {id: VARCHAR}
    """

    types: dict[str, str] = Field(
        {}, description="DuckDB types by column name, in place of those that are found. No value is rounded to fit."
    )
    skip: int | None = Field(
        None, ge=0, description="The number of lines above the header. By default, titles are found and skipped."
    )
    footer: int | None = Field(
        None,
        ge=0,
        le=100,
        description="The number of lines below the data, not counting empty ones. "
        "By default there are none, and a last row that looks like a total is an error.",
    )
    filename_column: str | None = Field(
        None, min_length=1, description="The name of a further column, which holds the path of each row's file."
    )
    allow_empty: bool = Field(
        False,
        description="Whether to give no rows, rather than fail, if no file matches or all are empty. "
        "The columns are then those under `types` and those that the graph names; before a `join`, `xref`, `lookup` "
        "or `diff`, only those under `types`.",
    )
    max_rejects: int = Field(0, ge=0, description="How many rows may go to `rejects` before the run fails.")
    incremental: bool = Field(
        False, description="Whether to read only the files that are new or changed since the Graph last succeeded."
    )
    version: int | None = Field(None, ge=0, description="For a Delta table: the version to read, if not the latest.")
    database: Database | None = Field(None, description="A PostgreSQL database, in place of `path`.")
    query: Annotated[str | None, Text.VERBATIM] = Field(
        None, description="For `database`, in its own dialect. `$name` is a bound parameter."
    )
    run: str | None = Field(None, description="A GraphRun on the same volume, in place of `path`. It is waited for.")
    output: str | None = Field(None, description="For `run`: the `node` or `node.port` that it has kept.")

    @field_validator("run")
    @classmethod
    def _run_is_a_name(cls, run: str | None) -> str | None:
        if run and "${" not in run and not re.fullmatch(r"[a-z0-9][-.a-z0-9]{0,252}", run):
            raise ValueError("expected the name of a GraphRun in the same namespace")
        return run

    @property
    def has_pointer(self) -> bool:
        return bool(self.incremental)

    @property
    def volume_use(self) -> str | None:
        if self.run:
            return "kept outputs are on the volume"
        return "its pointer is on the volume" if self.incremental else super().volume_use

    @property
    def ports(self) -> Sequence[str]:
        return ("out", "rejects")

    def needs(self, wanted: Demand) -> Demand:
        return wanted  # its survey reads for it

    def split(self) -> Split:
        if not self.path:
            raise NodeError("only files can be read in parts; set it on the next node")
        kind = self.format or EXTENSIONS.get(extension_of(self.path))
        if kind == "xlsx":
            raise NodeError("a workbook can only be read from its start; set it on the next node")
        return Slices(may_be_text=kind not in ("parquet", "arrow"))
