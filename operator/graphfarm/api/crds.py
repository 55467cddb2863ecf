"""Derives the CustomResourceDefinitions, and a JSON Schema for editors, from the models."""

from typing import Any

from pydantic import BaseModel

from graphfarm.api import API_VERSION, GROUP, VERSION
from graphfarm.api.farm import FarmSpec
from graphfarm.api.graph import GraphSpec
from graphfarm.api.run import GraphRunSpec
from graphfarm.api.status import FarmStatus, GraphRunStatus, GraphStatus
from graphfarm_nodes.registry import NODE_TYPES

Schema = dict[str, Any]

_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
_AGE = ("Age", "date", ".metadata.creationTimestamp")
_PHASE = ("Phase", "string", ".status.phase")
_MESSAGE = ("Message", "string", ".status.message")


def definitions() -> dict[str, Schema]:
    """By plural name."""
    threads = [("Used", "integer", ".status.used"), ("Threads", "integer", ".status.threads")]
    return {
        "farms": _definition("Farm", "Cluster", _schema(FarmSpec), FarmStatus, [*threads, _AGE, _MESSAGE]),
        # The API server would refuse an unknown field without a suggestion or, for some clients, drop it silently.
        # It is kept instead, and the operator refuses the Graph.
        "graphs": _definition(
            "Graph",
            "Namespaced",
            _schema(GraphSpec, keep_unknown=True),
            GraphStatus,
            [_PHASE, ("Last run", "string", ".status.lastRun"), _AGE, _MESSAGE],
        ),
        "graphruns": _definition(
            "GraphRun",
            "Namespaced",
            _schema(GraphRunSpec),
            GraphRunStatus,
            [("Graph", "string", ".spec.graph"), _PHASE, _AGE, _MESSAGE],
        ),
    }


def editor_schema() -> Schema:
    """For a file of manifests. It leaves resources of other groups alone."""

    def case(kind: str, spec: type[BaseModel]) -> Schema:
        head = {"apiVersion": {"const": API_VERSION}, "kind": {"const": kind}}
        body = {"required": ["metadata", "spec"], "properties": {"spec": _closed(_schema(spec))}}
        return {"if": {"properties": head, "required": list(head)}, "then": body}

    kinds: dict[str, type[BaseModel]] = {"Farm": FarmSpec, "Graph": GraphSpec, "GraphRun": GraphRunSpec}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "graphfarm manifests",
        "allOf": [case(kind, spec) for kind, spec in kinds.items()],
    }


def _closed(schema: Schema) -> Schema:
    closed = {key: value for key, value in schema.items() if not key.startswith("x-kubernetes-")}
    closed |= {key: _closed(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    if "properties" in schema:
        closed["properties"] = {name: _closed(field) for name, field in schema["properties"].items()}
        closed["additionalProperties"] = False
    return closed


def _definition(
    kind: str, scope: str, spec: Schema, status: type[BaseModel], columns: list[tuple[str, str, str]]
) -> Schema:
    singular = kind.lower()
    schema = {
        "type": "object",
        "description": spec.pop("description"),
        "required": ["spec"],
        "properties": {"spec": spec, "status": _schema(status)},
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            dict(zip(("name", "type", "jsonPath"), column, strict=True)) for column in columns
        ],
        "schema": {"openAPIV3Schema": schema},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{singular}s.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": scope,
            "names": {"kind": kind, "singular": singular, "plural": f"{singular}s", "categories": ["graphfarm"]},
            "versions": [version],
        },
    }


def _schema(model: type[BaseModel], *, keep_unknown: bool = False) -> Schema:
    """The model's JSON Schema in the structural form that Kubernetes wants: no references, unions or defaults."""
    root = model.model_json_schema()
    references = root.pop("$defs", {})

    def convert(schema: Schema) -> Schema:
        schema = dict(schema)
        if "$ref" in schema:
            name = schema.pop("$ref").rpartition("/")[2]
            converted = convert(references[name] | schema)
            return _with_templates(converted) if name.lower() in NODE_TYPES else converted
        if "anyOf" in schema:
            options = [option for option in schema.pop("anyOf") if option.get("type") != "null"]
            return convert(options[0] | schema) if len(options) == 1 else convert(schema) | _ANYTHING
        schema.pop("title", None)
        if (default := schema.pop("default", None)) and not isinstance(default, dict | list):
            schema["description"] += f" Default: {str(default).lower() if default is True else default}."
        if "const" in schema:
            schema["enum"] = [schema.pop("const")]
        if "properties" in schema:
            schema.pop("additionalProperties", None)
            schema["properties"] = {name: convert(field) for name, field in schema["properties"].items()}
            if keep_unknown:
                schema |= _ANYTHING
                schema.pop("required", None)  # a required field that is missing has probably been misspelt
        if schema.get("additionalProperties") is True:
            return {"type": "object", "description": schema["description"]} | _ANYTHING
        for key in ("items", "additionalProperties"):
            if key in schema:
                schema[key] = convert(schema[key])
        return schema

    return convert(root)


def _with_templates(settings: Schema) -> Schema:
    """Any single setting of a node may be a `${parameter}`, whatever its type."""

    def loosen(field: Schema) -> Schema:
        if field.get("type") in ("array", "object"):
            return field
        choices = f" One of: {', '.join(map(str, field['enum']))}." if "enum" in field else ""
        kind = {"type": "string"} if field.get("type") == "string" else _ANYTHING
        return {"description": field["description"] + choices} | kind

    return settings | {"properties": {name: loosen(field) for name, field in settings["properties"].items()}}
