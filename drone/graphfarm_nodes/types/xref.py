from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.pairing import IN_LEFT, IN_RIGHT, KeyedNode, Pairing
from graphfarm_nodes.query import SHARED, Query, Relation, quote_all


class Xref(KeyedNode):
    """Cross-references two inputs in one pass.

    `match` has the pairs, as an inner `join` gives them. `left` and `right` have the rows of each input that found no
    partner, with their own columns.
    """

    ignores_order: ClassVar = True
    example: ClassVar = """
        - name: paid
          from: [orders, payments]
          xref: {keys: [id]}
        - name: result
          from: [paid.left]
          sort: {by: [id]}
    """

    @property
    def ports(self) -> Sequence[str]:
        return ("match", "left", "right")

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        pairing = Pairing(inputs[0], inputs[1], self.keys)
        if list(ports) == ["left"]:  # the commonest use needs no pairs at all
            return Query({"left": f"SELECT {quote_all(pairing.left.columns)} FROM {pairing.joined('ANTI')}"})
        return Query(
            shared=pairing.with_orphans(ports),
            ports={
                "match": f"SELECT {pairing.both_sides()} FROM {SHARED} WHERE {IN_LEFT} AND {IN_RIGHT}",
                "left": pairing.left_orphans(SHARED),
                "right": pairing.right_orphans(SHARED),
            },
        )
