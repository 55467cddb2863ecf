"""The list of files that make up a partitioned folder. Replacing it is what publishes the folder."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from uuid import uuid4

from graphfarm_nodes.errors import NodeError

NAME = ".graphfarm.json"
_VERSION = 1
NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
_PART = re.compile(r"graphfarm-[0-9a-f]{32}\.[a-z.]+")


def new_part_name(extension: str) -> str:
    """No two writes share a name, so new files can stand beside the old until the manifest changes."""
    return f"graphfarm-{uuid4().hex}{extension}"


def is_part(path: Path) -> bool:
    return _PART.fullmatch(path.name) is not None


@dataclass(frozen=True)
class Manifest:
    part: str | None = None
    """The name that the current file has in every partition."""
    columns: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    """The types of the columns whose values are in the folder names."""
    version: int = _VERSION

    @staticmethod
    def of(folder: Path) -> "Manifest | None":
        try:
            return Manifest.parse((folder / NAME).read_bytes())
        except FileNotFoundError:
            return None

    @staticmethod
    def parse(text: str | bytes) -> "Manifest":
        with suppress(ValueError, TypeError):
            if (manifest := Manifest(**json.loads(text))).version == _VERSION:
                return manifest
        raise NodeError(f"the {NAME} of its folder is damaged, or is from a later version of graphfarm")

    @property
    def text(self) -> str:
        return json.dumps(asdict(self))

    def save(self, path: Path) -> None:
        path.write_text(self.text)
