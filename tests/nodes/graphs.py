"""The ways to run a graph, all of which must give the same result."""

from collections.abc import Callable, Iterable
from typing import Any

from graphfarm.api.graph import Node
from graphfarm.api.problems import validate
from graphfarm.api.status import GraphRunStatus
from graphfarm_nodes.errors import NodeError

RunGraph = Callable[..., GraphRunStatus]

MODES: dict[str, dict[str, Any]] = {
    "fused": {},
    "stream": {"fuse": False, "transport": "Stream"},
    "volume": {"fuse": False, "transport": "Volume"},
}


def reader(name: str, extension: str = "parquet") -> dict[str, Any]:
    return {"name": name, "read": {"path": f"{name}.{extension}"}}


def writer(source: str) -> dict[str, Any]:
    """Writes `node` or `node.port` to out/SOURCE.parquet."""
    return {"name": f"write-{source.replace('.', '-')}", "from": [source], "write": {"path": f"out/{source}.parquet"}}


def failure(status: GraphRunStatus) -> tuple[str, str]:
    """The node that a run blames, and what it says."""
    assert status.phase == "Failed"
    [found] = [(node.name, node.message) for node in status.nodes if node.phase == "Failed" and node.message]
    return found


def partitioned(nodes: list[dict[str, Any]], counts: Iterable[int]) -> list[dict[str, Any]]:
    """Each built-in node that can have parallelism takes the next count."""
    counts = iter(counts)
    return [{"parallelism": next(counts)} | node if _can_split(node) else node for node in nodes]


def _can_split(node: dict[str, Any]) -> bool:
    settings = validate(Node, node).type
    try:
        return bool(settings.split()) and not settings.is_custom
    except NodeError:
        return False
