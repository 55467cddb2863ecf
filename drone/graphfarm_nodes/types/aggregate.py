from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, grouped
from graphfarm_nodes.settings import Clause, Columns
from graphfarm_nodes.splitting import Keys, Split, Subtotals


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

    @property
    def most_rows(self) -> int | None:
        return None if self.by else 1

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.COLUMN, self.by, are_keys=True)
        anatomy.require_group_by_group(Clause.COLUMN, self.columns)
        anatomy.require_own_order(self.columns)
        if any(syntax.parse(Clause.COLUMN, key).has_star for key in self.by):
            raise NodeError("it needs the columns under by listed one by one")
        if not (reason := next(filter(None, map(anatomy.why_no_subtotals, self.columns)), None)):
            return Subtotals(self.by, self.columns)
        if not self.by:
            raise NodeError(f"there is no by to split its rows by, and {reason}")
        return Keys([self.by], are_expressions=True)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        return Query({"out": grouped(self.by, self.columns, inputs[0].table)})
