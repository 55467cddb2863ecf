"""Runs the program of an `exec` node: its input is written as by `write`, and its result read as by `read`."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphfarm_drone import formats, guest
from graphfarm_drone.stage.binding import Ports
from graphfarm_drone.stage.exec_results import Results
from graphfarm_drone.stage.sql_stage import SqlStage
from graphfarm_drone.stage.steps import on_behalf_of
from graphfarm_drone.stage.views import View, used
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import NO_COLUMNS
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, literal, quote
from graphfarm_nodes.types.exec import INPUT, OUTPUT, Exec
from graphfarm_nodes.types.read import Read
from graphfarm_nodes.types.write import Write

_TAIL_BYTES = 800
_TAIL_LINES = 10
_CSV_LAYOUT: dict[str, Any] = {"delimiter": ",", "header": True, "skip": 0, "footer": 0}  # nothing is guessed


def run_program(stage: SqlStage, settings: Exec, workspace: Workspace) -> Results:
    step = stage.root
    home = os.environ.get(guest.VARIABLE) if settings.image else None
    job = guest.new_job(Path(home)) if home else workspace.new_folder()
    result = workspace.new_folder() / "output"
    columns = NO_COLUMNS

    def write(rows: Relation) -> int:
        return formats.stage(
            Write(path="input", format=settings.format), f"FROM {rows.table}", job / "input", workspace
        )

    with on_behalf_of(step.name):
        try:
            for view in stage.binder.inputs(step):
                rows = _without_empty_rows(step.name, view) if settings.format == "csv" else view
                stage.hand_over(rows, write)
                columns = view.columns
            (job / "input").touch()
            (job / "output").touch()
            _run(settings, job, guest.run if home else _run_on_host)
            _take(job / "output", result, is_foreign=bool(home))
        finally:
            shutil.rmtree(job, ignore_errors=True)
    return Results(result, columns)


def read_results(stage: SqlStage, settings: Exec, results: Results) -> Ports:
    step = stage.root
    with on_behalf_of(step.name):
        for file in filter(_is_blank, results.files):
            file.unlink()
        if results.files:
            query = _scan(settings, results.path, step.demand, stage.workspace)
        else:
            query = Query({"out": f"SELECT {used(results.input_columns, None)} LIMIT 0"})
        return stage.binder.bind(step, query, [], ["out"])


def _without_empty_rows(node: str, view: View) -> View:
    """A reader of CSV skips them, be it the program's or ours."""
    is_empty = " AND ".join(
        f"coalesce(trim({quote(name)}), '') = ''" if datatype == "VARCHAR" else f"{quote(name)} IS NULL"
        for name, datatype in view.columns.items()
    )
    problem = literal("a row of its input has no values, which in CSV is an empty line; set format to jsonl or arrow")
    select = f"FROM {view.name} WHERE if({is_empty}, error({problem}), true)"
    return View(node, f"{view.name}_filled", select, view.columns, (view,))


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
    if output.is_symlink() or not output.is_file() or not os.access(output, os.R_OK):
        raise NodeError("the program must leave a plain file at ${output}, which other users may read")
    if not is_foreign:
        output.rename(result)
        return
    # A link would let a foreign image read the drone's files, its token among them.
    with os.fdopen(os.open(output, os.O_RDONLY | os.O_NOFOLLOW), "rb") as source, result.open("wb") as target:
        shutil.copyfileobj(source, target)


def _is_blank(path: Path) -> bool:
    with path.open("rb") as file:
        return not any(chunk.strip() for chunk in iter(lambda: file.read(2**16), b""))


def _scan(settings: Exec, result: Path, demand: Demand, workspace: Workspace) -> Query:
    layout = _CSV_LAYOUT if settings.format == "csv" else {}
    read = Read(path=result.name, format=settings.format, types=settings.types, **layout)
    try:
        return formats.scan(read, demand, ["out"], replace(workspace, data=result.parent))
    except NodeError as error:
        raise NodeError(f"the program's result cannot be read: {error}") from None
