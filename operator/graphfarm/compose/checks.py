"""Checks each node as it is added, with the compiler's own rules, in a time that does not grow with the Graph."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from graphfarm.api.graph import GraphSpec, Node
from graphfarm.api.problems import validate
from graphfarm.compiler.expansion import MissingGraphError, expand
from graphfarm.compiler.parameters import sketch
from graphfarm.compiler.snapshots import Library
from graphfarm_nodes.base import NodeType

Object = dict[str, Any]


def check_fields(fields: Object) -> GraphSpec:
    """Those of a Graph that has no nodes yet."""
    return validate(GraphSpec, fields | {"nodes": [_stand_in("node", ["out"])]})


def check_node(node: Object, fields: GraphSpec, composites: Mapping[str, Object]) -> NodeType:
    """It is compiled with a stand-in for each of its inputs. Raises ManifestError."""
    ports: dict[str, dict[str, None]] = {}
    for name, _, port in (label.partition(".") for label in node.get("from", ())):
        ports.setdefault(name, {})[port or "out"] = None
    nodes = [node | {"after": []}, *(_stand_in(name, list(used)) for name, used in ports.items())]
    parsed: list[Node] = validate(GraphSpec, {"nodes": nodes}).nodes
    with suppress(MissingGraphError):  # it may be on the cluster
        expand(fields.model_copy(update={"nodes": parsed}), sketch(fields), Library(composites))
    return parsed[0].type


def _stand_in(name: str, ports: Sequence[str]) -> Object:
    return {"name": name, "python": {"code": "", "outputs": ports}}
