"""Runs and references, which are the same on this machine and on a cluster."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.compose.errors import GraphError, RunError
from graphfarm.compose.outputs import Output
from graphfarm.runtime import names
from graphfarm.runtime.outputs import failed_source

if TYPE_CHECKING:
    import pyarrow as pa

_OWN = re.compile(r"node '([^']+)': (.*)", re.DOTALL)


@dataclass(frozen=True)
class Submission:
    """A Graph as it was when it was submitted."""

    graph: str
    specs: Mapping[str, dict[str, Any]]  # its own, and those of its composites
    parameters: Mapping[str, str]
    outputs: Sequence[Output]  # those that were asked for
    kept: Sequence[Output]  # the nodes that keep theirs
    name: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", names.on_submit(self.graph))


class Place(ABC):
    """Where graphs run. Runs can read each other's outputs if their places are equal."""

    @abstractmethod
    def _start(self, submission: Submission, sources: Sequence["Run"]) -> "Run": ...

    @abstractmethod
    def _status_of(self, run: str) -> GraphRunStatus | None: ...


class Run(ABC):
    """One execution of a Graph. It unpacks into references to the outputs that were asked for."""

    def __init__(self, place: Place, submission: Submission) -> None:
        self.place, self.name = place, submission.name
        self._outputs, self._kept = submission.outputs, submission.kept
        self._is_deleted = False

    def __getitem__(self, output: Output) -> "Reference":
        if not isinstance(output, Output):
            raise GraphError(f"a run is indexed by an output of its Graph, not by a {type(output).__name__}")
        if not any(each._graph is output._graph and each.name == output.name for each in self._kept):
            raise GraphError(f"run '{self.name}' does not keep '{output.label}'; pass that to run or submit")
        return Reference(self, output.label)

    def __iter__(self) -> Iterator["Reference"]:
        return (self[output] for output in self._outputs)

    def __repr__(self) -> str:
        return f"<run '{self.name}' on {self.place}>"

    def wait(self, timeout: float | None = None) -> Self:
        """Raises RunError unless it succeeds. After a TimeoutError, it goes on."""
        if not wait([ending := self._ending()], timeout).done:
            raise TimeoutError(f"run '{self.name}' has not finished within {timeout} s")
        if (status := ending.result()).phase is not Phase.SUCCEEDED:
            raise self._first_failure(status)
        return self

    @abstractmethod
    def status(self) -> GraphRunStatus:
        """As it is now."""

    @abstractmethod
    def cancel(self) -> None:
        """Returns at once. A region that has begun to commit still completes."""

    def delete(self) -> None:
        """Cancels it, and removes what it has kept."""
        if not self._is_deleted:
            self._delete()
            self._is_deleted = True

    @abstractmethod
    def _delete(self) -> None: ...

    @abstractmethod
    def _ending(self) -> Future[GraphRunStatus]: ...

    @abstractmethod
    def _read(self, output: str) -> "pa.Table": ...

    def _require_present(self) -> None:
        if self._is_deleted:
            raise GraphError(f"run '{self.name}' has been deleted, and its outputs with it")

    def _first_failure(self, status: GraphRunStatus) -> RunError:
        run = self.name
        while source := failed_source(status):
            run, passed_on = source
            status = self.place._status_of(run) or passed_on
        own = _OWN.fullmatch(status.message)
        return RunError(run, own[1] if own else None, own[2] if own else status.message, status.log or "")


@dataclass(frozen=True)
class Reference:
    """An output of a run. It can be another Graph's input before it is ready."""

    run: Run
    output: str

    def resolve(self, timeout: float | None = None) -> "pa.Table":
        """Waits for the run, as `Run.wait` does."""
        self.run._require_present()
        return self.run.wait(timeout)._read(self.output)
