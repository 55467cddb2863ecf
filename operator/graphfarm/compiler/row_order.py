"""Where the order of rows is promised and can be seen. Elsewhere, partitions pass rows on as they come."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from graphfarm.compiler.plan import Step
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import Keys, Shares, Split, Subtotals
from graphfarm_nodes.types.aggregate import Aggregate


class RowOrder:
    def __init__(self, nodes: Sequence[Step]) -> None:
        self._splits = {node.name: _split(node) for node in nodes}
        self._unordered: set[str] = set()  # their results have no order
        self._observed: set[str] = set()  # somebody could tell the order of their results
        self._ports: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for node in nodes:
            inherits = self._passes_order_on(node) and node.inputs[0].node in self._unordered
            if inherits or (node.type.ignores_order and not node.type.sorts):
                self._unordered.add(node.name)
            for source in node.inputs:
                self._ports[source.node][source.port] = None
        for node in reversed(nodes):
            self._observed |= {source.node for at, source in enumerate(node.inputs) if self.matters_to(node, at)}

    def ports_read(self, node: str) -> list[str]:
        return list(self._ports[node])

    def matters(self, node: str) -> bool:
        """For its result."""
        return node in self._observed

    def matters_to(self, node: Step, position: int) -> bool:
        """For one of its inputs."""
        split = self._splits[node.name]
        if node.inputs[position].node in self._unordered:
            return False
        if isinstance(node.type, Aggregate):
            return not isinstance(split, Subtotals)  # first() and list() go by it
        if node.type.ignores_order:
            return False
        may_use_order = node.type.is_custom and node.partitions == 1
        is_only_passed_on = isinstance(split, Shares) and not position and not may_use_order
        return self.matters(node.name) or not is_only_passed_on

    def _passes_order_on(self, node: Step) -> bool:
        """Whether its result has no order but that of its first input."""
        split = self._splits[node.name]
        keeps_order = isinstance(split, Shares) or (isinstance(split, Keys) and split.keeps_order)
        return keeps_order and not node.type.is_custom


def _split(node: Step) -> Split | None:
    with suppress(NodeError):
        return node.split
    return None
