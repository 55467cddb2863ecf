from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import Query, Relation, listed
from graphfarm_nodes.settings import Clause, Columns


class Aggregate(SqlNode):
    """Gives one row for each group, in no particular order. Without `by`, it gives one row for the whole input."""

    ignores_order: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          aggregate:
            columns:
              - count(*) AS orders
              - sum(amount) AS total
    """

    by: Columns = Field([], description="What to group by: a column name or `expression AS name` each.")
    columns: Columns = Field(min_length=1, description="`aggregate AS name` each.")

    def needs(self, wanted: Demand) -> Demand:
        return syntax.needs(Clause.COLUMN, self.by + self.columns, wanted)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        groups = ", ".join(str(place + 1) for place in range(len(self.by))) or "()"
        return Query({"out": f"SELECT {listed(self.by + self.columns)} FROM {inputs[0].table} GROUP BY {groups}"})
