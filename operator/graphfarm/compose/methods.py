"""How the arguments of a Graph's methods become a node of its manifest."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any, Self, TypeVar, cast

from pydantic.alias_generators import to_snake
from pydantic.fields import FieldInfo

from graphfarm.api.graph import NodeFields
from graphfarm.compose.errors import GraphError
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import did_you_mean
from graphfarm_nodes.registry import NODE_TYPES

Method = TypeVar("Method", bound=Callable[..., Any])


class Placeholder(str):
    """`${name}`, for a setting that is not text, such as a number."""

    def __new__(cls, name: str) -> Self:
        return super().__new__(cls, f"${{{name}}}")


def settings_of(model: type[NodeType]) -> dict[str, FieldInfo]:
    """By keyword."""
    return {to_snake(str(field.alias)): field for field in model.model_fields.values()}


def node_fields_of(model: type[NodeType]) -> dict[str, FieldInfo]:
    """By keyword, which starts with `node_` if a setting has the same name."""
    unfit = ("from_",) if model.is_custom else ("from_", "partition_by")
    fields = {key: field for key, field in NodeFields.model_fields.items() if key not in unfit}
    return {f"node_{key}" if key in settings_of(model) else key: field for key, field in fields.items()}


def adds_node(signature: Method) -> Method:
    """Gives a body to the method that is named after a node type. The models check its arguments, not Python."""
    model = NODE_TYPES[signature.__name__]
    (fewest, most), first = model.inputs, next(iter(settings_of(model)), None)

    @wraps(signature)
    def add(graph: Any, /, *inputs: object, **keywords: object) -> object:
        is_setting = inputs and isinstance(inputs[-1], str | os.PathLike | int | list | tuple)
        if is_setting and fewest == most and first and first not in keywords:
            inputs, keywords = inputs[:-1], keywords | {first: inputs[-1]}
        settings, fields = settings_of(model), node_fields_of(model)
        require_known(model.type_name(), keywords, [*settings, *fields])
        handle = signature.__annotations__["return"]
        return graph._add(model, inputs, by_alias(keywords, settings), by_alias(keywords, fields), handle)

    return cast(Method, add)


def require_known(what: str, keywords: Collection[str], known: Collection[str]) -> None:
    for key in keywords:
        if key not in known:
            raise GraphError(f"{what} has no setting '{key}'{did_you_mean(key, known)}")


def by_alias(keywords: Mapping[str, object], fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
    return {str(fields[key].alias): value for key, value in keywords.items() if key in fields and value is not None}


def plain(fields: Mapping[str, object]) -> dict[str, Any]:
    """A copy as JSON has it: paths are text, tuples are lists, and, as on the API server, no field is null."""
    copy = {}
    for key, value in fields.items():
        try:
            text = json.dumps(value, default=os.fspath, allow_nan=False)
        except (TypeError, ValueError):
            raise GraphError(f"{to_snake(key)} can hold only text, numbers, booleans, lists and dicts") from None
        copy[key] = json.loads(text, object_hook=lambda found: {k: v for k, v in found.items() if v is not None})
    return copy
