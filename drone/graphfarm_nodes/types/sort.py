from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, listed
from graphfarm_nodes.settings import Clause, Ordering
from graphfarm_nodes.splitting import Ranges, Split


class Sort(SqlNode):
    """Orders the rows, with nulls last. The order survives row-by-row nodes and reaches `write`."""

    ignores_order: ClassVar = True
    sorts: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders]
          sort: {by: [customer, amount DESC]}
    """

    by: Ordering = Field(min_length=1, description="`expression` or `expression DESC` each.")

    def needs(self, wanted: Demand) -> Demand:
        return wanted | syntax.needs(Clause.ORDER, self.by)

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.ORDER, self.by, are_keys=True)
        if any(syntax.parse(Clause.ORDER, key).has_star for key in self.by):
            raise NodeError("it needs its keys by name, not by place or as ALL")
        if "COLLATE" in syntax.parse(Clause.ORDER, self.by[0]).constructs:
            raise NodeError("a first key with COLLATE cannot be cut into ranges; use lower() or strip_accents()")
        return Ranges(self.by)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        return Query({"out": f"SELECT * FROM {inputs[0].table} ORDER BY {listed(self.by)}"})
