from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import Query, Relation


class Head(SqlNode):
    """Passes on the first rows. After a `sort`, that is a top-N query, which does not sort the rest."""

    example: ClassVar = """
        - name: largest
          from: [orders]
          sort: {by: [amount DESC]}
        - name: result
          from: [largest]
          head: {rows: 2}
    """

    rows: int = Field(ge=0, le=2**53, description="How many.")

    @property
    def most_rows(self) -> int | None:
        return self.rows if isinstance(self.rows, int) else None  # it may still be a template

    def needs(self, wanted: Demand) -> Demand:
        return wanted

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        return Query({"out": f"SELECT * FROM {inputs[0].table} LIMIT {self.rows}"})
