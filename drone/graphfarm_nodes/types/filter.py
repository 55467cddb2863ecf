from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import SHARED, Query, Relation
from graphfarm_nodes.settings import Clause, Condition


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

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        if "rejects" not in ports:
            return Query({"out": f"SELECT * FROM {inputs[0].table} WHERE {self.where}\n"})
        return Query(
            shared=f"SELECT *, ({self.where}\n) IS TRUE AS _gf_passes FROM {inputs[0].table}",
            ports={
                "out": f"SELECT * EXCLUDE (_gf_passes) FROM {SHARED} WHERE _gf_passes",
                "rejects": f"SELECT * EXCLUDE (_gf_passes) FROM {SHARED} WHERE NOT _gf_passes",
            },
        )
