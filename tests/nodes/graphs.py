"""The ways to run a graph, all of which must give the same result."""

from collections.abc import Callable
from typing import Any

from graphfarm.api.status import GraphRunStatus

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
