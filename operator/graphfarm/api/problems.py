"""What is wrong with a manifest, and where."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from graphfarm.api.values import PATTERNS_IN_WORDS
from graphfarm_nodes.base import TEMPLATES
from graphfarm_nodes.errors import did_you_mean

Place = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

_MOST_PROBLEMS = 20
_EXPECTED = {
    "list_type": "a list, such as [a, b]",
    "dict_type": "a map of settings",
    "model_type": "a map of settings",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
}


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str
    node: str | None = None  # inside a composite, the path to it
    graph: str | None = None  # the composite that `place` is in, if it is in one

    def __str__(self) -> str:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.place).lstrip(".")
        where = f"{path} of Graph '{self.graph}'" if self.graph else path
        return ": ".join(filter(None, [f"node '{self.node}' ({where})" if self.node else where, self.message]))


class ManifestError(Exception):
    def __init__(self, *problems: Problem) -> None:
        self.problems = problems[:_MOST_PROBLEMS]
        super().__init__("\n".join(map(str, self.problems)))


def validate(
    model: type[Model], data: Any, place: Place = ("spec",), *, filled: bool = False, templates: bool = True
) -> Model:
    """Settings that are `filled` hold parameter values, which are strings even where a number is wanted."""
    try:
        return model.model_validate(data, strict=not filled, context=TEMPLATES if templates else None)
    except ValidationError as error:
        details = error.errors()
    # A misspelt field is usually also why another is missing.
    misspelt = {detail["loc"][:-1] for detail in details if detail["type"] == "extra_forbidden"}
    raise ManifestError(
        *(
            Problem(place + detail["loc"], _explain(model, detail), _node_at(data, detail["loc"]))
            for detail in details
            if not (detail["type"] == "missing" and detail["loc"][:-1] in misspelt)
        )
    )


def retyped_by_yaml(value: object) -> str:
    if isinstance(value, bool):
        words = "y, yes, on and true" if value else "n, no, off and false"
        return f"YAML reads {words} as the boolean {str(value).lower()}; if you meant text, put it in quotes"
    return f"YAML reads this as the number {value}, but text is expected; put it in quotes"


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    value, context = detail["input"], detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            field = str(detail["loc"][-1])
            return f"unknown field '{field}'{did_you_mean(field, _fields_at(model, detail['loc'][:-1]))}"
        case "missing":
            return "this field is required"
        case "string_type" if isinstance(value, int | float):
            return retyped_by_yaml(value)
        case "string_type":
            return "expected text; put it in quotes if it holds ': ' or starts with { or ["
        case "literal_error":
            choices = [choice.strip("'") for choice in context["expected"].replace(" or ", ", ").split(", ")]
            return f"unknown value '{value}'{did_you_mean(str(value), choices)}"
        case "string_pattern_mismatch" if context["pattern"] in PATTERNS_IN_WORDS:
            return f"'{value}' is not a name, which may have {PATTERNS_IN_WORDS[context['pattern']]}"
        case "too_long":
            return f"has {context['actual_length']:,} entries, but the limit is {context['max_length']:,}"
        case "value_error":
            return str(context["error"])
        case kind if kind in _EXPECTED:
            return f"expected {_EXPECTED[kind]}" + (f", but got '{value}'" if isinstance(value, str) else "")
    return detail["msg"][0].lower() + detail["msg"][1:]


def _fields_at(model: type[BaseModel], place: Sequence[str | int]) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    names = [part for part in place if isinstance(part, str)]
    return _fields_at(next(_models_in(fields[names[0]].annotation)), names[1:]) if names else list(fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _node_at(data: Any, place: Place) -> str | None:
    match place:
        case ("nodes", int(index), *_) if isinstance(node := data["nodes"][index], Mapping):
            return node["name"] if isinstance(node.get("name"), str) else None
    return None
