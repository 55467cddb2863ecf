"""Carries out one task, in the worker process."""

import errno
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from graphfarm_drone import formats
from graphfarm_drone.exchange.reader import BrokenSpoolError, SpoolReader, from_drone, from_folder
from graphfarm_drone.exchange.writer import Budget, Pace, SpoolWriter
from graphfarm_drone.ports import Inlet
from graphfarm_drone.scratch import Scratch, claim
from graphfarm_drone.seals import seal
from graphfarm_drone.stage import Fan, Gather, StepError, run_stage
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import node_of
from graphfarm_proto.control_pb2 import Input, Output, Result, Routing, Spool, Step, Task, TaskId, Welcome

_STAGED = "result"


class Performer:
    def __init__(self, welcome: Welcome, spools: Path, on_rows: Callable[[int], None]) -> None:
        self._welcome, self._spools, self._on_rows = welcome, spools, on_rows
        self._scratch = Scratch(welcome.storage, welcome.run)
        self._readers: list[SpoolReader] = []

    def perform(self, task: Task) -> Result:
        result, start = Result(id=task.id), time.monotonic()
        verbs = {
            TaskId.RUN: self._run,
            TaskId.COMMIT: self._commit,
            TaskId.SWEEP: self._sweep,
            TaskId.CHECK: self._check,
        }
        try:
            verbs[task.id.verb](task, result)
        except Exception as error:
            broken = next((reader.error for reader in self._readers if reader.error), error)
            if isinstance(broken, BrokenSpoolError):
                result.outcome, result.message = Result.LOST, str(broken)
            else:
                result.outcome, result.message = Result.FAILED, _explain(error)
                result.node = node_of(error.node if isinstance(error, StepError) else task.id.stage)
        result.seconds = time.monotonic() - start
        return result

    def _run(self, task: Task, result: Result) -> None:
        inputs = {
            (step.name, position): source
            for step in task.steps
            for position, source in enumerate(step.inputs)
            if source.spools
        }
        inlets = {key: self._inlet(source) for key, source in inputs.items()}
        budget = Budget(self._spools, self._welcome.spool_limit if task.outputs else 0)
        writers = [self._writers(output, budget) for output in task.outputs]
        staged = _claimed(self._staging(task)) / _STAGED if task.staged else None
        result.seal = seal(task.steps[:-1] if staged else task.steps, self._scratch.data)
        with TemporaryDirectory(ignore_cleanup_errors=True) as temp:
            workspace = Workspace.open(self._scratch.data, Path(temp), self._welcome.memory_limit)
            with workspace.db:
                outlets: defaultdict[str, Fan] = defaultdict(Fan)
                for output, targets in zip(task.outputs, writers, strict=True):
                    outlets[output.port].add(output.routing, targets, workspace)
                summary = run_stage(task.steps, inlets, outlets, staged, workspace)
                for outlet in outlets.values():
                    outlet.flush()
        for reader in self._readers:
            reader.drain()  # only its end mark shows that an input was right
        for writer in chain(*writers):
            writer.end()
        result.rows = summary.rows
        result.rejects.update(summary.rejects)
        spools = (spool for source in inputs.values() for spool in source.spools)
        result.fetched_bytes = sum(
            reader.bytes for reader, spool in zip(self._readers, spools, strict=True) if spool.address
        )

    def _commit(self, task: Task, result: Result) -> None:
        # The folder outlives its content, and so tells a repeated commit from a loss.
        if not (staging := self._staging(task)).is_dir():
            raise NodeError(f"what it staged in {staging} has been removed")
        formats.publish(staging / _STAGED, self._target(task.steps[-1]))
        self._check(task, result)

    def _check(self, task: Task, result: Result) -> None:
        result.seal = seal(task.steps, self._scratch.data)

    def _sweep(self, task: Task, result: Result) -> None:
        result.scratch_runs.extend(self._scratch.sweep(map(self._target, task.steps), task.dead_runs))

    def _inlet(self, source: Input) -> Inlet:
        readers = [self._reader(source, spool) for spool in source.spools]
        self._readers += readers
        return readers[0] if len(readers) == 1 else Gather(source.node, readers, in_order=not source.any_order)

    def _reader(self, source: Input, spool: Spool) -> SpoolReader:
        if spool.address:
            return SpoolReader(source.label, from_drone(spool.address, spool.name, self._welcome.credentials))
        folder = self._scratch.spool(spool.name) if spool.on_volume else self._spools / spool.name
        return SpoolReader(source.label, from_folder(folder, consume=not spool.on_volume))

    def _writers(self, output: Output, budget: Budget) -> list[SpoolWriter]:
        """One for each spool, unless all get the same."""
        if output.routing.way in (Routing.ALL, Routing.NONE):
            return [self._writer(output.spools, budget, None)]
        pace = Pace()
        return [self._writer([spool], budget, pace) for spool in output.spools]

    def _writer(self, spools: Sequence[Spool], budget: Budget, pace: Pace | None) -> SpoolWriter:
        streams = [self._spools / spool.name for spool in spools if not spool.on_volume]
        stored = [_claimed(self._scratch.spool(spool.name)) for spool in spools if spool.on_volume]
        return SpoolWriter(streams, stored, budget, self._on_rows, pace)

    def _staging(self, task: Task) -> Path:
        return self._scratch.staging(task.staged, self._target(task.steps[-1]))

    def _target(self, sink: Step) -> Path:
        return self._scratch.data / str(json.loads(sink.settings)["path"])


def _claimed(folder: Path) -> Path:
    try:
        claim(folder)
    except FileExistsError:
        raise BrokenSpoolError("a lost drone had already begun its task") from None
    return folder


def _explain(error: Exception) -> str:
    match error:
        case StepError():
            return error.message
        case NodeError():
            return str(error)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return f"the volume or the drone's disk is full ({error.strerror})"
        case OSError(errno=errno.EACCES | errno.EROFS):
            return f"cannot write {error.filename}: {error.strerror}"
    return f"{type(error).__name__}: {error}"
