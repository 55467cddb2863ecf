"""The handles with which a Graph's nodes are wired."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphfarm.compose.errors import GraphError
from graphfarm_nodes.errors import did_you_mean
from graphfarm_nodes.query import quote
from graphfarm_nodes.types.sql import table_name


class Node:
    """A node of a Graph, which others can be `after`."""

    def __init__(self, graph: object, name: str) -> None:
        self._graph, self.name = graph, name

    def __repr__(self) -> str:
        return f"<node '{self.name}'>"


class Output(Node):
    """A node's default port. Its others are attributes, such as `rejects`, or items."""

    def __init__(self, graph: object, name: str, ports: Sequence[str] | None, port: str | None = None) -> None:
        """`ports` are not known for a composite that is given by name."""
        super().__init__(graph, name)
        self._ports, self._port = ports, port
        self.label = f"{name}.{port}" if port else name

    @property
    def table(self) -> str:
        """What the query of a `sql` node calls it."""
        return quote(table_name(self.label))

    def __getitem__(self, port: str) -> "Output":
        if self._ports is not None and port not in self._ports:
            raise GraphError(self._lacks(port))
        return Output(self._graph, self.name, self._ports, port)

    def __repr__(self) -> str:
        return f"<output '{self.label}'>"

    def _lacks(self, port: object) -> str:
        return f"node '{self.name}' has no port '{port}'{did_you_mean(str(port), self._ports or ())}"

    if not TYPE_CHECKING:  # to a type checker, it would make any spelling right

        def __getattr__(self, port):
            if port.startswith("_"):
                raise AttributeError(port)
            if port not in (self._ports or ()):
                raise AttributeError(self._lacks(port))
            return self[port]

        def __dir__(self):
            return [*super().__dir__(), *(self._ports or ())]
