"""Runs the program of an `exec` node: its input is written as by `write`, and its result read as by `read`."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from graphfarm_drone import formats, guest
from graphfarm_drone.stage.binding import Ports
from graphfarm_drone.stage.sql_stage import SqlStage
from graphfarm_drone.stage.steps import on_behalf_of
from graphfarm_drone.stage.views import used
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import NO_COLUMNS
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query
from graphfarm_nodes.types.exec import INPUT, OUTPUT, Exec
from graphfarm_nodes.types.read import Read
from graphfarm_nodes.types.write import Write

_TAIL_BYTES = 800
_TAIL_LINES = 10


def run_exec(stage: SqlStage, settings: Exec, workspace: Workspace) -> Ports:
    step = stage.root
    home = os.environ.get(guest.VARIABLE) if settings.image else None
    job = guest.new_job(Path(home)) if home else workspace.new_folder()
    result = workspace.new_folder() / "output"
    columns = NO_COLUMNS
    with on_behalf_of(step.name):
        try:
            for view in stage.binder.inputs(step):
                stage.write(view, Write(path="input", format=settings.format), job / "input")
                columns = view.columns
            (job / "input").touch()
            (job / "output").touch()
            _run(settings, job, guest.run if home else _run_on_host)
            _take(job / "output", result, is_foreign=bool(home))
        finally:
            shutil.rmtree(job, ignore_errors=True)
        if result.stat().st_size:
            query = _scan(settings, result, stage, workspace)
        else:
            query = Query({"out": f"SELECT {used(columns, None)} LIMIT 0"})
        return stage.binder.bind(step, query, [], ["out"])


def _run(settings: Exec, job: Path, run: Callable[..., int]) -> None:
    arguments = [
        text.replace(INPUT, str(job / "input")).replace(OUTPUT, str(job / "output")) for text in settings.command
    ]
    if any("\0" in argument for argument in arguments):
        raise NodeError("a command cannot hold a NUL character")
    tail = bytearray()

    def log(chunk: bytes) -> None:
        os.write(2, chunk)
        tail[:] = (tail + chunk)[-_TAIL_BYTES:]

    stdin, stdout = (all(mark not in text for text in settings.command) for mark in (INPUT, OUTPUT))
    if code := run(job, arguments, stdin=stdin, stdout=stdout, log=log):
        ending = f"exited with code {code}" if code > 0 else f"was ended by a signal: {signal.strsignal(-code)}"
        lines = tail.decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
        raise NodeError("\n  ".join([f"'{arguments[0]}' {ending}{':' if lines else ''}", *lines]))


def _run_on_host(
    job: Path, arguments: Sequence[str], *, stdin: bool, stdout: bool, log: Callable[[bytes], None]
) -> int:
    with (job / "input").open("rb") as source, (job / "output").open("wb") as target:
        try:
            process = subprocess.Popen(
                arguments,
                stdin=source if stdin else subprocess.DEVNULL,
                stdout=target if stdout else None,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            shell = "; there is no shell, so list each argument by itself" if " " in arguments[0] else ""
            raise NodeError(f"cannot run '{arguments[0]}': {error.strerror}{shell}") from None
    with process:
        assert process.stderr
        while chunk := os.read(process.stderr.fileno(), 2**16):
            log(chunk)
    return process.returncode


def _take(output: Path, result: Path, *, is_foreign: bool) -> None:
    if output.is_symlink() or not output.is_file():
        raise NodeError("the program must leave a plain file at ${output}")
    if not is_foreign:
        output.rename(result)
        return
    # A link would let a foreign image read the drone's files, its token among them.
    with os.fdopen(os.open(output, os.O_RDONLY | os.O_NOFOLLOW), "rb") as source, result.open("wb") as target:
        shutil.copyfileobj(source, target)


def _scan(settings: Exec, result: Path, stage: SqlStage, workspace: Workspace) -> Query:
    delimiter = "," if settings.format == "csv" else None
    read = Read(path=str(result), format=settings.format, delimiter=delimiter, types=settings.types)
    try:
        return formats.scan(read, stage.root.demand, ["out"], workspace)
    except NodeError as error:
        raise NodeError(
            f"the program's result cannot be read: {str(error).replace(str(result), result.name)}"
        ) from None
