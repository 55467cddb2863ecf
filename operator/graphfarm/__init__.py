"""graphfarm runs batch dataflow graphs, on Kubernetes or on this machine.

The names of the Python API load when they are first used, since the command and the operator import this too.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Cluster": "compose.remote",
    "ClusterError": "client.errors",
    "Graph": "compose.graph",
    "GraphError": "compose.errors",
    "Local": "compose.here",
    "Node": "compose.outputs",
    "Output": "compose.outputs",
    "Placeholder": "compose.methods",
    "Reference": "compose.runs",
    "Run": "compose.runs",
    "RunError": "compose.errors",
}

if TYPE_CHECKING:
    from graphfarm.client.errors import ClusterError as ClusterError
    from graphfarm.compose.errors import GraphError as GraphError
    from graphfarm.compose.errors import RunError as RunError
    from graphfarm.compose.graph import Graph as Graph
    from graphfarm.compose.here import Local as Local
    from graphfarm.compose.methods import Placeholder as Placeholder
    from graphfarm.compose.outputs import Node as Node
    from graphfarm.compose.outputs import Output as Output
    from graphfarm.compose.remote import Cluster as Cluster
    from graphfarm.compose.runs import Reference as Reference
    from graphfarm.compose.runs import Run as Run
else:
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'graphfarm' has no attribute '{name}'")
        return getattr(import_module(f"graphfarm.{_HOMES[name]}"), name)

    def __dir__():
        return [*globals(), *_HOMES]
