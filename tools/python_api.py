"""Writes the signatures of the Python API from the models. Run it with `make generate`."""

import inspect
import subprocess
import sys
import textwrap
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from graphfarm.api.graph import GraphSpec
from graphfarm.compose.methods import node_fields_of, settings_of
from graphfarm_nodes.registry import NODE_TYPES
from graphfarm_nodes.settings import Text

TARGET = Path(__file__).parent.parent / "operator/graphfarm/compose/signatures.py"

_HEAD = '''"""Generated from the models by `make generate`."""
# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Required, TypedDict

from graphfarm.compose.methods import Placeholder, adds_node
from graphfarm.compose.outputs import Node, Output
from graphfarm.compose.runs import Reference

if TYPE_CHECKING:
    from graphfarm.compose.graph import Graph

Input = Output | Reference
'''
# What `Graph` takes as Python's own objects.
_OBJECTS = {
    ("python", "function"): "Callable[..., Any] | str",
    ("use", "graph"): '"Graph | str"',
    (None, "after"): "Sequence[Node]",
}
_BUILT_BY_GRAPH = ("nodes", "parameters", "inputs", "outputs")
_INPUTS = {(0, 0): [], (1, 1): ["source: Input", "/"], (2, 2): ["left: Input", "right: Input", "/"]}


def generated() -> str:
    classes: dict[str, str] = {}
    methods = [_method(name, model, classes) for name, model in NODE_TYPES.items()]
    fields = {name: field for name, field in GraphSpec.model_fields.items() if name not in _BUILT_BY_GRAPH}
    graph_fields = _typed_dict("GraphFields", fields, classes)
    parts = [_HEAD, *classes.values(), graph_fields, "class NodeMethods:", *methods]
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", TARGET]
    return subprocess.run(command, input="\n".join(parts), capture_output=True, text=True, check=True).stdout


def _method(name, model, classes):
    settings, node_fields = settings_of(model), node_fields_of(model)
    arguments = [_setting(name, key, field, classes) for key, field in settings.items()]
    for key, field in node_fields.items():
        arguments.append(_argument(key, _OBJECTS.get((None, key)) or _spell(field.annotation, classes), False))
    if (inputs := _INPUTS.get(model.inputs)) is None:
        inputs = ["*inputs: Input"]
    else:
        arguments.insert(min(1, len(settings)), "*")
    result = "Output" if (ports := model.model_construct().ports) else "Node"
    if tuple(ports) not in ((), ("out",)):
        result = f"{model.__name__}Ports"
        classes[result] = f"class {result}(Output):\n" + "".join(f"    {port}: Output\n" for port in ports)
    notes = [_wrap(f"{key}: {field.description}", "    ") for key, field in settings.items()]
    manual = "\n\n".join([*map(_wrap, inspect.cleandoc(model.__doc__).split("\n\n")), "\n".join(notes)])
    signature = f"def {name}({', '.join(['self', *inputs, *arguments])}) -> {result}:"
    return textwrap.indent(f"@adds_node\n{signature}\n{_docstring(manual)}", "    ")


def _setting(node, key, field, classes):
    kind = _OBJECTS.get((node, key)) or _spell(field.annotation, classes)
    if Text.PATH in field.metadata:
        kind += " | PathLike[str]"
    elif kind in ("int", "bool", "float") or kind.startswith("Literal"):
        kind += " | Placeholder"
    return _argument(key, kind, field.is_required())


def _argument(key, kind, is_required):
    return f"{key}: {kind}" if is_required else f"{key}: {kind} | None = None"


def _spell(annotation, classes):
    """Without `None`, which stands for any setting that is left out."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _spell(arguments[0], classes)
    if origin is Literal:
        return f"Literal[{', '.join(map(repr, arguments))}]"
    if origin in (Union, UnionType):
        return " | ".join(_spell(each, classes) for each in arguments if each is not NoneType)
    if origin:
        return f"{origin.__name__}[{', '.join(_spell(each, classes) for each in arguments)}]"
    if issubclass(annotation, BaseModel):
        fields = {field.alias: field for field in annotation.model_fields.values()}
        name = f"{annotation.__name__}Dict"
        classes[name] = _typed_dict(name, fields, classes)
        return name
    return annotation.__name__


def _typed_dict(name, fields, classes):
    lines = [f"class {name}(TypedDict, total=False):"]
    for key, field in fields.items():
        kind = _spell(field.annotation, classes)
        lines += [
            f"    {key}: {f'Required[{kind}]' if field.is_required() else kind}",
            _docstring(_wrap(field.description)),
        ]
    return "\n".join(lines)


def _wrap(text, indent=""):
    return textwrap.fill(" ".join(text.replace("\\", "\\\\").split()), 105, subsequent_indent=indent)


def _docstring(text):
    text = text.strip().replace('"', "'")
    return textwrap.indent(f'"""{text}\n"""' if "\n" in text else f'"""{text}"""', "    ")


if __name__ == "__main__":
    TARGET.write_text(generated())
