"""What every sink provides. Each of its methods is a task of its own, and may run on another drone."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

from graphfarm_drone.exchange.reader import BrokenSpoolError
from graphfarm_drone.scratch import claim
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.rounds.records import Pointer

Settings = TypeVar("Settings", bound=NodeType)


class Sink(ABC, Generic[Settings]):
    """Its methods raise NodeError for whatever the user should hear of."""

    follows_pointer = False  # if the run fails, the next gives it the same rows again

    def __init__(self, node: str, settings: Settings, attempt: str, workspace: Workspace) -> None:
        self.node, self.settings, self.workspace, self.site = node, settings, workspace, workspace.site
        self.attempt = attempt  # a name that the tasks of one attempt at this node share

    @abstractmethod
    def stage(self, rows: Relation) -> int:
        """Reads `rows` once, changes nothing that others can see, and returns their number."""

    def ports(self) -> dict[str, str]:
        """After `stage`, a SELECT for each of its ports."""
        return {}

    @abstractmethod
    def commit(self) -> str:
        """Publishes what was staged, and returns a short receipt. It may be cut off anywhere, and repeated."""

    @abstractmethod
    def inspect(self, receipt: str) -> None:
        """Raises NodeError if what a commit published is missing or damaged."""

    def sweep(self, dead_runs: Iterable[str]) -> set[str]:
        """Removes what this run and the dead ones have staged apart from the volume. Returns the runs that remain."""
        return set()

    @property
    def beside(self) -> Path:
        """A path on the file system that it stages on."""
        return self.site.data / "staged"

    def refuse_if_overtaken(self) -> None:
        """For a sink that is about to update rows."""
        if self.site.is_overtaken:
            raise NodeError(
                "another run has succeeded since the one that this retries, whose older rows would replace that one's; "
                "if they should, submit a new run"
            )

    def new_staging(self) -> Path:
        """For `stage`: an empty folder that outlives the drone, and goes when the run has ended."""
        return claimed(self.site.scratch.staging(self.attempt, self.beside))

    def staging(self) -> Path:
        """For `commit`: the same folder."""
        if not (folder := self.site.scratch.staging(self.attempt, self.beside)).is_dir():
            raise NodeError(f"what it staged in {folder} has been removed")
        return folder


class PointerSink(Sink[Pointer]):
    """Its node has noted all that it needs, and later runs move it on, so it has nothing to stage or inspect."""

    def stage(self, rows: Relation) -> int:
        return 0

    def commit(self) -> str:
        self.advance()
        shutil.rmtree(self.site.unfinished, ignore_errors=True)
        return ""

    def inspect(self, receipt: str) -> None:
        pass

    @abstractmethod
    def advance(self) -> None: ...


def claimed(folder: Path) -> Path:
    try:
        claim(folder)
    except FileExistsError:
        raise BrokenSpoolError("a lost drone had already begun its task") from None
    return folder
