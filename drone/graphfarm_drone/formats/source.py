"""What the formats without a schema have in common: rows of text, each from a line of a file."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TextIO

from graphfarm_drone.formats.finding import File
from graphfarm_drone.formats.rejects import Reject, place
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.files import compression_of
from graphfarm_nodes.types.read import Read

BOM = "\ufeff"


def field(index: int) -> str:
    return f"field{index}"


class Row(NamedTuple):
    line: int
    raw: str
    cells: Sequence[str | None]  # it may end early


class Source(ABC):
    """One file. In JSON Lines and workbooks, what is known of the columns grows while the rows are read."""

    def __init__(self, file: File, settings: Read) -> None:
        self.file, self.settings = file, settings
        self.names: list[str] = []
        self.labels: list[str] = []  # the header as it is written
        self.places: dict[str, int] = {}  # by name in lower case
        self.unnamed: set[int] = set()  # columns whose name is made up; they are dropped if they are empty
        self.unquoted: set[int] = set()  # columns with a value that the file does not mark as text
        self.nested: set[int] = set()  # columns with a JSON object or array
        self.commas_likely = False

    @abstractmethod
    def rows(self) -> Iterator[Row | Reject]:
        """Reads the file from its start. A line is a row of a sheet, too."""

    def add_column(self, label: str) -> None:
        """Gives it a name that SQL can tell from the others."""
        stem = label.strip() or f"column{len(self.names) + 1}"
        name, number = stem, 1
        while name.lower() in self.places:
            number += 1
            name = f"{stem}_{number}"
        if not label.strip() and self.settings.header is not False:
            self.unnamed.add(len(self.names))
        self.places[name.lower()] = len(self.names)
        self.names.append(name)

    def is_filler(self, row: Row) -> bool:
        """Whether it is empty, or is the header again, as it is where files were joined end to end."""
        if not any(cell and not cell.isspace() for cell in row.cells):
            return True
        labels = self.labels
        if len(labels) < 2 or len(row.cells) < len(labels) or (row.cells[1] or "") != labels[1]:
            return False
        return [(cell or "").removeprefix(BOM) for cell in row.cells[: len(labels)]] == labels

    def index(self, column: str) -> int | None:
        return self.places.get(column.lower())

    def number(self, text: str) -> str:
        """Spells a number that the file holds as such like those that it holds as text."""
        if "e" in text or "E" in text:  # as text, `2E3` would be a code
            text = f"{Decimal(text):E}"
        return text.replace(".", self.settings.decimal or ".")


class TextSource(Source):
    def __init__(self, file: File, settings: Read, workspace: Workspace) -> None:
        super().__init__(file, settings)
        self.dialect: object = None
        """Equal for files that DuckDB can parse in one call, and None if it cannot parse this one."""
        self.path = file.path
        """The text in UTF-8, uncompressed, as DuckDB needs it to read in parallel."""
        if compression := compression_of(file.name):
            import pyarrow as pa

            self.path = workspace.new_folder() / "uncompressed"
            try:
                with pa.input_stream(file.path, compression) as packed, self.path.open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
            except OSError as error:
                raise NodeError(f"{file.name}: cannot unpack it as {compression}: {error}") from None
        if not settings.is_utf8:
            recoded = workspace.new_folder() / "recoded"
            with self.text(settings.encoding) as text, recoded.open("w", encoding="utf-8", newline="") as copy:
                shutil.copyfileobj(text, copy)
            self.path = recoded

    @abstractmethod
    def parsed(self, paths: Sequence[Path], indices: Sequence[int], *, hastily: bool) -> str:
        """A SELECT of `file_index` and the given fields of files in this dialect.

        It has the same values as `rows`, or it fails. In haste, it may fail more often.
        """

    def header_bytes(self) -> bytes:
        """What `parsed` expects above the data."""
        return b""

    @contextmanager
    def text(self, encoding: str = "utf-8-sig") -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=encoding, newline="") as text:
                yield text
        except UnicodeError:
            raise self.wrong_encoding(_first_undecodable(self.path, encoding)) from None

    def wrong_encoding(self, line: int | None) -> NodeError:
        return NodeError(
            f"{place(self.file.name, line)}: this is not {self.settings.encoding} text; "
            "set encoding to that of the file, such as cp1252 or utf-16"
        )


def _first_undecodable(path: Path, encoding: str) -> int | None:
    with path.open(encoding=encoding, errors="replace", newline="") as text:
        try:
            return next((number for number, line in enumerate(text, 1) if "\ufffd" in line), None)
        except UnicodeError:  # UTF-16 without its byte order mark
            return None
