from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import Query, Relation, split
from graphfarm_nodes.settings import Clause, Condition
from graphfarm_nodes.splitting import Shares, Split


class Filter(SqlNode):
    """Passes on the rows for which a condition is true. Those for which it is false or null go to `rejects`."""

    example: ClassVar = """
        - name: result
          from: [orders]
          filter: {where: amount > 20}
    """

    where: Condition = Field(description="A SQL condition.")

    @property
    def ports(self) -> Sequence[str]:
        return ("out", "rejects")

    def needs(self, wanted: Demand) -> Demand:
        return wanted | syntax.needs(Clause.CONDITION, [self.where])

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.CONDITION, [self.where])
        return Shares()

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        reorders = syntax.reorders(Clause.CONDITION, [self.where])
        if reorders or "rejects" in ports:
            return split(inputs[0], self.where, self.ports, reorders=reorders)
        return Query({"out": f"SELECT * FROM {inputs[0].table} WHERE {self.where}\n"})
