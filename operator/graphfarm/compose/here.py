"""Runs on this machine. Each has a name of its own, so that no later run replaces what it has kept."""

import asyncio
import os
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphfarm.api.graph import GraphSpec
from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.compiler import compile_graph
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.snapshots import Library
from graphfarm.compose import host
from graphfarm.compose.errors import GraphError, RunError
from graphfarm.compose.runs import Place, Run, Submission
from graphfarm.local import kept
from graphfarm.local.farm import LOCAL, LocalFarm
from graphfarm.local.launcher import orphans_in, this_owner
from graphfarm_proto import KEPT

if TYPE_CHECKING:
    import pyarrow as pa

_CANCELLED = "It was cancelled"
_OWNERS = f"{KEPT}/{LOCAL}"  # beside the runs, so that their parent is not removed while a drone makes a folder in it
_marks = threading.RLock()  # one run's folders are made while another's are removed


@dataclass(frozen=True, init=False)
class Local(Place):
    """This machine, with a folder in place of the Graph's volume."""

    data: Path

    def __init__(self, data: str | os.PathLike[str] = ".") -> None:
        object.__setattr__(self, "data", Path(data).resolve())
        if not self.data.is_dir():
            raise GraphError(f"there is no folder {self.data}")

    def _start(self, submission: Submission, sources: Sequence[Run]) -> Run:
        library = Library(submission.specs)
        graph = library[submission.graph]
        return _LocalRun(self, submission, graph, compile_graph(graph, submission.parameters, library), sources)

    def _status_of(self, run: str) -> GraphRunStatus | None:
        return kept.last_status(self.data, run)


class _LocalRun(Run):
    def __init__(
        self, place: Local, submission: Submission, graph: GraphSpec, plan: Plan, sources: Sequence[Run]
    ) -> None:
        super().__init__(place, submission)
        self._data, self._status = place.data, GraphRunStatus()
        if any(stage.keeps for stage in plan.stages):
            _mark(self._data, self.name)
        self._forget = weakref.finalize(self, _forget_own, self._data, self.name, this_owner())
        self._order = host.Order(self.name, partial(self._conduct, submission.graph, graph, plan, sources))
        host.place(self._order, len(plan.kinds))

    def status(self) -> GraphRunStatus:
        return self._order.ending.result() if self._order.ending.done() else self._status

    def cancel(self) -> None:
        self._order.cancel()

    def _delete(self) -> None:
        self.cancel()
        wait([self._order.ending])
        self._forget()

    def _ending(self) -> Future[GraphRunStatus]:
        return self._order.ending

    def _read(self, output: str) -> "pa.Table":
        import pyarrow as pa  # slow to load, and only now needed

        try:
            with pa.OSFile(str(self._data / self.status().kept(output).target)) as file:
                return pa.ipc.open_file(file).read_all()
        except (OSError, pa.ArrowException) as error:
            raise RunError(self.name, None, f"cannot read '{output}': {error}") from None

    async def _conduct(
        self,
        name: str,
        graph: GraphSpec,
        plan: Plan,
        sources: Sequence[Run],
        farm: LocalFarm,
        is_cancelled: asyncio.Event,
    ) -> GraphRunStatus:
        cancelled = asyncio.ensure_future(is_cancelled.wait())
        try:
            for source in sources:
                self._status = GraphRunStatus(message=f"Waiting for run '{source.name}'")
                await _either(asyncio.wrap_future(source._ending()), cancelled)
            if is_cancelled.is_set():
                kept.end(
                    self._data, self.name, plan, status := GraphRunStatus(phase=Phase.CANCELLED, message=_CANCELLED)
                )
                return status
            running = asyncio.ensure_future(farm.run(self.name, graph, plan, self._data, self._note, name))
            await _either(running, cancelled)
            farm.cancel(self.name, _CANCELLED)  # unless it has finished
            return await running
        finally:
            cancelled.cancel()

    def _note(self, status: GraphRunStatus) -> None:
        self._status = status


async def _either(first: asyncio.Future[GraphRunStatus], second: asyncio.Future[Any]) -> None:
    await asyncio.wait([first, second], return_when=asyncio.FIRST_COMPLETED)


def _mark(data: Path, run: str) -> None:
    """Notes whose run it is, so that a later program can remove what one that was killed has kept."""
    try:
        with _marks:
            for orphan in list(orphans_in(data / _OWNERS)):
                for mark in list(orphan.glob("*")):
                    _forget(data, mark.name, orphan.name)
            folder = data / _OWNERS / this_owner()
            with suppress(FileNotFoundError):  # a run that keeps nothing may just remove the empty parent
                folder.mkdir(parents=True, exist_ok=True)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / run).touch()
    except OSError as error:
        raise GraphError(f"cannot keep outputs in {data}: {error.strerror}") from None


def _forget_own(data: Path, run: str, owner: str) -> None:
    if owner == this_owner():  # and not a fork of it
        _forget(data, run, owner)


def _forget(data: Path, run: str, owner: str) -> None:
    with _marks, suppress(OSError):  # the folders hold the marks of other runs
        kept.forget(data, run)
        (folder := data / _OWNERS / owner).joinpath(run).unlink()
        folder.rmdir()
        kept.forget(data, owner)  # and the folders above, if they are empty
