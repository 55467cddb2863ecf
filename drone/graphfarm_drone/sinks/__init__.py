"""Each kind of place that rows are published to. A connector is imported only by the tasks that use it."""

from pkgutil import resolve_name
from typing import Any

from graphfarm_drone.sinks.base import Sink
from graphfarm_drone.sinks.files import FileSink
from graphfarm_drone.sinks.kept import KeptSink
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.rounds.records import Keep, Pointer
from graphfarm_nodes.types.merge import Merge
from graphfarm_nodes.types.read import Read
from graphfarm_nodes.types.write import Write

__all__ = ["Sink", "open_sink"]


def open_sink(node: str, settings: NodeType, attempt: str, workspace: Workspace) -> Sink[Any] | None:
    """None for a node that publishes and keeps nothing."""
    kind: type[Sink[Any]]
    match settings:
        case Write() if settings.database:
            kind = resolve_name("graphfarm_drone.database.sink:TableSink")
        case Write() if settings.path.startswith("s3://"):
            kind = resolve_name("graphfarm_drone.s3.sink:ObjectSink")
        case Write():
            kind = FileSink
        case Keep():
            kind = KeptSink
        case Merge():
            kind = resolve_name("graphfarm_drone.delta.sink:MergeSink")
        case Pointer(of=Merge()):
            kind = resolve_name("graphfarm_drone.delta.sink:MergePointer")
        case Pointer(of=Read()):
            kind = resolve_name("graphfarm_drone.incremental:ReadPointer")
        case _ if settings.announces:
            kind = resolve_name("graphfarm_drone.sinks.notify:NotifySink")
        case _:
            return None
    return kind(node, settings, attempt, workspace)
