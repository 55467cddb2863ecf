"""Each kind of place that rows are published to. A connector is imported only by the tasks that use it."""

from pkgutil import resolve_name
from typing import Any

from graphfarm_drone.sinks.base import Sink
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.rounds.records import Keep, Pointer
from graphfarm_nodes.types.merge import Merge
from graphfarm_nodes.types.notify import Notify
from graphfarm_nodes.types.write import Write

__all__ = ["Sink", "open_sink"]


def open_sink(node: str, settings: NodeType, attempt: str, workspace: Workspace) -> Sink[Any] | None:
    """None for a node that publishes and keeps nothing."""
    name = _class_for(settings)
    return resolve_name(f"graphfarm_drone.{name}")(node, settings, attempt, workspace) if name else None


def _class_for(settings: NodeType) -> str | None:
    match settings:
        case Write() if settings.database:
            return "database.sink:TableSink"
        case Write():
            return "s3.sink:ObjectSink" if settings.path.startswith("s3://") else "sinks.files:FileSink"
        case Keep():
            return "sinks.kept:KeptSink"
        case Merge():
            return "delta.sink:MergeSink"
        case Notify():
            return "sinks.notify:NotifySink"
        case Pointer():
            return "delta.sink:MergePointer" if isinstance(settings.of, Merge) else "incremental:ReadPointer"
    return None
