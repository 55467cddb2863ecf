"""Carries out one task, in the worker process."""

import errno
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphfarm_drone.exchange.meter import Meter
from graphfarm_drone.exchange.reader import BrokenSpoolError, SpoolReader, from_drone, from_folder
from graphfarm_drone.exchange.writer import Budget, Pace, SpoolWriter
from graphfarm_drone.ports import Inlet
from graphfarm_drone.sinks import Sink, open_sink
from graphfarm_drone.sinks.base import claimed
from graphfarm_drone.sinks.kept import KeptSink
from graphfarm_drone.site import Site
from graphfarm_drone.stage import Fan, Gather, StepError, run_stage
from graphfarm_drone.stage.reads import seal
from graphfarm_drone.stage.steps import STEP_TYPES
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import node_of
from graphfarm_proto.control_pb2 import Input, Output, Result, Routing, Spool, Step, Task, TaskId, Welcome


class Performer:
    def __init__(self, welcome: Welcome, spools: Path, meter: Meter) -> None:
        self._welcome, self._spools, self._meter = welcome, spools, meter
        self._site = Site(welcome.storage, welcome.run)
        self._scratch = self._site.scratch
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
            with TemporaryDirectory(ignore_cleanup_errors=True) as temp:
                workspace = Workspace.open(self._site.data, Path(temp), self._welcome.memory_limit, self._site)
                with workspace.db:
                    verbs[task.id.verb](task, result, workspace)
        except Exception as error:
            broken = next((reader.error for reader in self._readers if reader.error), error)
            if isinstance(broken, BrokenSpoolError):
                result.outcome, result.message = Result.LOST, str(broken)
            else:
                result.outcome, result.message = Result.FAILED, _explain(error)
                result.node = node_of(error.node if isinstance(error, StepError) else task.id.stage)
        result.seconds = time.monotonic() - start
        return result

    def _run(self, task: Task, result: Result, workspace: Workspace) -> None:
        inputs = {
            (step.name, position): source
            for step in task.steps
            for position, source in enumerate(step.inputs)
            if source.spools
        }
        inlets = {key: self._inlet(source) for key, source in inputs.items()}
        budget = Budget(self._spools, self._welcome.spool_limit if task.outputs else 0)
        writers = [self._writers(output, budget) for output in task.outputs]
        self._meter.watch_outputs(task.outputs, writers)
        sink = _sink(task, task.steps[-1], workspace)
        result.seal = seal(task.steps, workspace)
        outlets: defaultdict[str, Fan] = defaultdict(Fan)
        for output, targets in zip(task.outputs, writers, strict=True):
            outlets[output.port].add(output.routing, targets, workspace)
        summary = run_stage(task.steps, inlets, outlets, sink, workspace)
        for outlet in outlets.values():
            outlet.flush()
        for reader in self._readers:
            reader.drain()  # only its end mark shows that an input was right
        for writer in chain(*writers):
            writer.end()
        if isinstance(sink, KeptSink):
            result.receipt = sink.commit()
        result.rows = summary.rows
        result.rejects.update(summary.rejects)
        spools = (spool for source in inputs.values() for spool in source.spools)
        result.fetched_bytes = sum(
            reader.bytes for reader, spool in zip(self._readers, spools, strict=True) if spool.address
        )

    def _commit(self, task: Task, result: Result, workspace: Workspace) -> None:
        sink = _sink(task, task.steps[-1], workspace)
        assert sink
        result.receipt = sink.commit()

    def _check(self, task: Task, result: Result, workspace: Workspace) -> None:
        result.seal = seal(task.steps, workspace)
        if sink := _sink(task, task.steps[-1], workspace):
            sink.inspect(task.receipt)

    def _sweep(self, task: Task, result: Result, workspace: Workspace) -> None:
        sinks = [sink for step in task.steps if (sink := _sink(task, step, workspace))]
        result.scratch_runs.extend(self._scratch.sweep((sink.beside for sink in sinks), task.dead_runs))
        result.scratch_runs.extend(self._site.sweep_kept(task.dead_runs))
        result.scratch_runs.extend(run for sink in sinks for run in sink.sweep(task.dead_runs))

    def _inlet(self, source: Input) -> Inlet:
        readers = [self._reader(source, spool) for spool in source.spools]
        self._readers += readers
        self._meter.watch_inputs(source.spools, readers)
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
        stored = [claimed(self._scratch.spool(spool.name)) for spool in spools if spool.on_volume]
        return SpoolWriter(streams, stored, budget, pace)


def _sink(task: Task, step: Step, workspace: Workspace) -> Sink[Any] | None:
    settings = STEP_TYPES[step.type].model_validate_json(step.settings)
    if sink := open_sink(node_of(step.name), settings, task.staged, workspace):
        sink.follows_pointer = task.follows_pointer
    return sink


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
