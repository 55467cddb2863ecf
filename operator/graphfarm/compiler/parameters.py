"""Puts a run's parameters into the settings of its nodes."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Place, Problem, retyped_by_yaml, validate
from graphfarm_nodes import syntax
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.files import is_s3
from graphfarm_nodes.settings import Clause, Text

_TEMPLATE = re.compile(r"\$\$\{|\$\{([^}]*)\}")


class Unknown(str):
    """Stands for a value that only a run will give. It reads as its own template."""


def resolve(graph: GraphSpec, given: Mapping[str, str], place: Place = ("spec", "parameters")) -> dict[str, str]:
    declared = [parameter.name for parameter in graph.parameters]
    for name in given:
        if name not in declared:
            raise ManifestError(Problem(place, f"unknown parameter '{name}'{did_you_mean(name, declared)}"))
    values = sketch(graph) | dict(given)
    if missing := [name for name, value in values.items() if isinstance(value, Unknown) and name not in given]:
        remedy = "; give each with -p NAME=VALUE, or under parameters"
        raise ManifestError(
            Problem(place, f"no value is given, and there is no default, for: {', '.join(missing)}{remedy}")
        )
    return values


def sketch(graph: GraphSpec) -> dict[str, str]:
    values: dict[str, str] = {}
    for index, parameter in enumerate(graph.parameters):
        if parameter.name in values:
            raise ManifestError(Problem(("spec", "parameters", index), f"'{parameter.name}' is declared twice"))
        values[parameter.name] = Unknown(f"${{{parameter.name}}}") if parameter.default is None else parameter.default
    return values


def fill(settings: NodeType, values: Mapping[str, str], place: Place) -> NodeType:
    """The same settings with each parameter's value in its place. This is also where their SQL is first parsed."""
    data = settings.model_dump(exclude_unset=True, warnings=False)
    for name, field in type(settings).model_fields.items():
        key = field.alias or name
        mark = next((mark for mark in field.metadata if isinstance(mark, Clause | Text)), None)
        if key in data and mark is not Text.VERBATIM:
            data[key] = _fill_value(data[key], mark, {**values, **settings.placeholders}, (*place, key))
    is_sketch = any(isinstance(value, Unknown) for value in values.values())
    return validate(type(settings), data, place, filled=True, templates=is_sketch)


def _fill_value(value: Any, mark: Clause | Text | None, values: Mapping[str, str], place: Place) -> Any:
    if isinstance(value, list):
        return [_fill_value(item, mark, values, (*place, index)) for index, item in enumerate(value)]
    if isinstance(value, dict):
        # kubectl turns a key such as `no` into the text "false", and nothing else is left to show that it did.
        for key in value.keys() & {"true", "false"}:
            raise ManifestError(Problem((*place, key), retyped_by_yaml(key == "true")))
        return {
            _fill_value(key, None, values, place): _fill_value(item, mark, values, (*place, key))
            for key, item in value.items()
        }
    if not isinstance(value, str):
        return value
    if mark is Text.URL:
        values = {name: text if isinstance(text, Unknown) else quote(text, safe="") for name, text in values.items()}
    try:
        if isinstance(mark, Clause):
            return syntax.parse(mark, value).with_values(values)
        for name in values.keys() & re.findall(r"\$(\w+)", value) if mark is Text.PATH else ():
            raise NodeError(f"in a path, write the parameter as ${{{name}}}")
        filled = _fill_text(value, values)
        if mark is Text.PATH and (_climbs(filled) != _climbs(value) or "/" in _fill_text(_bucket(value), values)):
            raise NodeError(f"a parameter may not lead out of its folder, but it makes the path '{filled}'")
    except NodeError as error:
        raise ManifestError(Problem(place, str(error))) from None
    return filled


def _fill_text(text: str, values: Mapping[str, str]) -> str:
    return _TEMPLATE.sub(lambda found: _value_of(found[1], values), text)


def _value_of(name: str | None, values: Mapping[str, str]) -> str:
    if name is None:
        return "${"
    if name not in values:
        raise NodeError(f"unknown parameter '{name}'{did_you_mean(name, values) or '; write $${ for a literal ${'}")
    return values[name]


def _climbs(path: str) -> tuple[bool, bool, int]:
    return path.startswith("/"), is_s3(path), PurePosixPath(path).parts.count("..")


def _bucket(path: str) -> str:
    return path.split("/")[2] if is_s3(path) else ""
