from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import Query, Relation, listed
from graphfarm_nodes.settings import Clause, Ordering


class Sort(SqlNode):
    """Orders the rows, with nulls last. The order survives row-by-row nodes and reaches `write`."""

    ignores_order: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          sort: {by: [customer, amount DESC]}
    """

    by: Ordering = Field(min_length=1, description="`expression` or `expression DESC` each.")

    def needs(self, wanted: Demand) -> Demand:
        return wanted | syntax.needs(Clause.ORDER, self.by)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        return Query({"out": f"SELECT * FROM {inputs[0].table} ORDER BY {listed(self.by)}"})
