"""Turns each node that has `parallelism` into the rounds of steps that its way of splitting needs."""

from collections.abc import Sequence
from dataclasses import replace

from graphfarm.compiler.plan import Route, Source, Step
from graphfarm.compiler.row_order import RowOrder
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.rounds.ordering import ROW, Arrange, Number, Place, Sample
from graphfarm_nodes.rounds.sources import Collect, Survey
from graphfarm_nodes.rounds.totals import Combine, Subtotal
from graphfarm_nodes.splitting import Keys, Ranges, Shares, Slices, Subtotals
from graphfarm_nodes.types.exec import Exec
from graphfarm_nodes.types.read import Read

_SMALL = 100_000  # rows that are cheaper to copy to every partition than the other input is to shuffle
_WHOLE = Route("ALL", in_order=False)
_BY_COLUMN = Route("COLUMN", in_order=False)


def partition(nodes: list[Step]) -> list[Step]:
    """The step that gives a node's result keeps the node's name. Any other is called `node:round`."""
    if all(node.partitions == 1 for node in nodes):
        return nodes
    layout = _Layout(RowOrder(nodes))
    for node in nodes:
        layout.add(node)
    return list(layout.steps.values())


class _Layout:
    def __init__(self, order: RowOrder) -> None:
        self.steps: dict[str, Step] = {}
        self._order = order
        self._nodes: dict[str, Step] = {}
        self._restored: dict[tuple[str, str], str] = {}  # the step that puts a node's port back in order

    def add(self, node: Step) -> None:
        self._nodes[node.name] = node
        inputs = [self._input(node, position) for position in range(len(node.inputs))]
        match node.split if node.partitions > 1 else None:
            case None:
                self._step(node, None, node.type, inputs)
            case Slices(may_be_text):
                assert isinstance(node.type, Read)
                survey = self._step(node, "survey", Survey(of=node.type), [], None if may_be_text else 1)
                rows = [replace(survey, port="rows")] if may_be_text else []
                self._step(node, None, node.type, [replace(survey, port="verdict", route=_WHOLE), *rows])
            case Shares():
                self._shares(node, inputs)
            case Keys(shares_suffice=True) if self._is_small(node.inputs[1]):
                self._shares(node, inputs)
            case Keys() as keys:
                self._keys(node, keys, inputs)
            case Subtotals(by, columns):
                subtotals = self._step(node, "subtotals", Subtotal(by=by, columns=columns), inputs)
                by_place = tuple(f"#{place + 1}" for place in range(len(by)))
                routed = replace(subtotals, route=Route("HASH", by_place, are_expressions=True, in_order=False))
                self._step(node, None, Combine(columns=columns), [routed], partitions=None if by else 1)
            case Ranges(by):
                first, there = inputs[0], self._partitions(inputs[0])
                sample = replace(self._step(node, "sample", Sample(by=by), [first], there), route=_WHOLE)
                placed = self._step(node, "ranges", Place(by=by, ranges=node.partitions), [first, sample], there)
                self._step(node, None, Arrange(by=by), [replace(placed, route=_BY_COLUMN)])

    def _shares(self, node: Step, inputs: Sequence[Source]) -> None:
        first, *others = inputs
        self._main(node, [first, *(replace(other, route=replace(other.route, way="ALL")) for other in others)])

    def _keys(self, node: Step, split: Keys, inputs: list[Source]) -> None:
        there, producer = self._partitions(inputs[0]), self.steps.get(inputs[0].node)
        must_restore = split.keeps_order and self._order.matters(node.name)
        if must_restore:
            inputs[0] = self._step(node, "numbers", Number(), inputs[:1], there)
        elif split.are_expressions and producer and producer.has_loose_types:
            inputs[0] = self._step(node, "types", Arrange(by=[]), inputs[:1], there)
        routed = [
            replace(source, route=Route("HASH", tuple(keys), split.are_expressions, source.route.in_order))
            for source, keys in zip(inputs, split.of_inputs, strict=True)
        ]
        self._main(node, routed)
        for port in self._order.ports_read(node.name) if must_restore else ():
            shuffled = Source(node.name, port, node.name, _BY_COLUMN)
            self._restored[node.name, port] = self._step(node, port, Arrange(by=[ROW]), [shuffled], there).node

    def _main(self, node: Step, inputs: Sequence[Source]) -> None:
        if isinstance(node.type, Exec):
            results = self._step(node, "program", node.type, inputs)
            self._step(node, None, Collect(of=node.type), [results], partitions=1)
        else:
            self._step(node, None, node.type, inputs)

    def _step(
        self, node: Step, round_: str | None, type_: NodeType, inputs: Sequence[Source], partitions: int | None = None
    ) -> Source:
        """Returns its result, which goes by the name of the input that it was made from."""
        name = f"{node.name}:{round_}" if round_ else node.name
        self.steps[name] = replace(
            node, name=name, type=type_, inputs=tuple(inputs), partitions=partitions or node.partitions
        )
        return Source(name, "out", inputs[0].label if inputs else node.name)

    def _input(self, node: Step, position: int) -> Source:
        source = node.inputs[position]
        if restored := self._restored.get((source.node, source.port)):
            source = Source(restored, "out", source.label)
        return replace(source, route=Route(in_order=self._order.matters_to(node, position)))

    def _partitions(self, source: Source) -> int:
        return self.steps[source.node].partitions if source.node in self.steps else 1

    def _is_small(self, source: Source) -> bool:
        rows = self._nodes[source.node].type.most_rows if source.node in self._nodes else None
        return rows is not None and rows <= _SMALL
