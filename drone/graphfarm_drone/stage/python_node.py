"""Calls the function of a `python` node."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import pyarrow as pa

from graphfarm_drone.ports import Inlet, Outlet
from graphfarm_drone.stage.python_data import Piece, pieces
from graphfarm_drone.stage.python_port import Port
from graphfarm_drone.stage.steps import Step, on_behalf_of
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.types.python import Python

_MODULE = "graphfarm_node"
_SOURCE = "<code>"
_OURS = (
    str(Path(__file__).parents[1]),
    "<frozen ",
    resolve_name.__code__.co_filename,
    contextmanager.__code__.co_filename,
)


def run_python(step: Step, settings: Python, inlets: Sequence[Inlet], outlets: Mapping[str, Outlet]) -> int:
    with on_behalf_of(step.name):
        with _users_code(settings):
            process = _load(settings)
        keywords = _keywords(process, len(inlets), step.parameters)
        inputs = [_plain(inlet.open()) for inlet in inlets]
        ports = {name: Port(outlet) for name, outlet in outlets.items()}
        for name, piece in _results(lambda: process(*inputs, **keywords), settings):
            if name in ports:
                ports[name].add(piece)
        return sum(port.finish(inputs[0].schema if inputs else None) for port in ports.values())


def _load(settings: Python) -> Callable[..., Any]:
    sys.path.append(str(Path.cwd()))  # last, so that a file on the volume cannot hide an installed module
    sys.dont_write_bytecode = True
    if settings.code is None:
        found = resolve_name(str(settings.function))
    else:
        module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses and pickle look a class up by its module
        linecache.cache[_SOURCE] = (len(settings.code), None, settings.code.splitlines(keepends=True), _SOURCE)
        exec(compile(settings.code, _SOURCE, "exec"), vars(module))
        found = vars(module).get("process")
    if not callable(found):
        raise NodeError(f"there is no function named {settings.function or 'process in its code'}")
    return found  # type: ignore[no-any-return]


def _keywords(process: Callable[..., Any], inputs: int, parameters: Mapping[str, str]) -> dict[str, str]:
    """The Graph's parameters that the function asks for."""
    signature = inspect.signature(process)
    keywords: dict[str, str] = {}
    for name, argument in signature.parameters.items():
        if argument.kind is argument.VAR_KEYWORD:
            keywords |= {key: value for key, value in parameters.items() if key not in signature.parameters}
        elif argument.kind is argument.KEYWORD_ONLY and name in parameters:
            keywords[name] = parameters[name]
        elif argument.kind is argument.KEYWORD_ONLY and argument.default is argument.empty:
            raise NodeError(f"its function asks for the unknown parameter '{name}'{did_you_mean(name, parameters)}")
    try:
        signature.bind(*range(inputs), **keywords)
    except TypeError:
        raise NodeError(
            f"its function takes {signature}, but from lists {inputs} input{'' if inputs == 1 else 's'}; "
            "it needs one argument for each, and the Graph's parameters after a *"
        ) from None
    return keywords


def _plain(reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
    batches = (batch.replace_schema_metadata() for batch in reader)
    return pa.RecordBatchReader.from_batches(reader.schema.remove_metadata(), batches)


def _results(call: Callable[[], Any], settings: Python) -> Iterator[tuple[str, Piece]]:
    """A generator, so that what its caller does with a result does not count as the user's code."""
    with _users_code(settings):
        yield from pieces(call(), settings.outputs)


@contextmanager
def _users_code(settings: Python) -> Iterator[None]:
    try:
        yield
    except (NodeError, GeneratorExit):
        raise
    except BaseException as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
        print("".join(report.format()), end="", file=sys.stderr)
        raise NodeError(_summary(error, report.stack, settings)) from None
    finally:
        sys.stdout.flush()


def _summary(error: BaseException, stack: traceback.StackSummary, settings: Python) -> str:
    if isinstance(error, SystemExit):
        what = f"it called sys.exit({error.code!r}); to finish, return"
    elif isinstance(error, SyntaxError) and error.filename == _SOURCE:
        return f"{type(error).__name__}: {error.msg}, at line {error.lineno}: {(error.text or '').strip()}"
    else:
        what = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError):
        what += " (install it in an image built on graphfarm's, and name that as drone.image)"
    # The outermost frame is the user's, and so is the innermost of the same file: deeper ones may be a library's.
    own = [frame for frame in stack if frame.filename == (_SOURCE if settings.code else stack[0].filename)]
    if not own:
        return what
    file = "" if settings.code else f" of {Path(own[-1].filename).name}"
    return f"{what}, at line {own[-1].lineno}{file}: {own[-1].line}"
