from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.pairing import BroadcastingNode, Pairing
from graphfarm_nodes.query import POSITION, Query, Relation, unique_guard
from graphfarm_nodes.splitting import Keys, Shares, Split


class Lookup(BroadcastingNode):
    """Adds the columns of the second input to each row of the first, or nulls where it has no such key.

    Exactly one row comes out for each row of the first input, in its order. A key that the second input has twice is
    an error. Columns are named as by `join`.
    """

    example: ClassVar = """
        - name: result
          from: [orders, payments]
          lookup: {keys: [id]}
    """

    def split(self) -> Split:
        return Shares() if self.broadcast else Keys(self.key_columns, keeps_order=True, shares_suffice=True)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        rows, table = inputs
        pairing = Pairing(rows.numbered(), table, self.keys)
        return Query(
            {"out": f"SELECT {pairing.both_sides()} FROM {pairing.joined('LEFT')} ORDER BY {POSITION}"},
            stored=(table,),
            guards=(unique_guard(table, [second for _, second in pairing.keys]),),
        )
