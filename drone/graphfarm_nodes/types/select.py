from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import POSITION, Query, Relation, listed
from graphfarm_nodes.settings import Clause, Columns
from graphfarm_nodes.splitting import Shares, Split


class Select(SqlNode):
    """Replaces the columns of each row by those listed."""

    example: ClassVar = """
        - name: result
          from: [orders]
          select:
            columns:
              - id
              - amount * 100 AS cents
    """

    columns: Columns = Field(min_length=1, description="A column name or `expression AS name` each.")

    def needs(self, wanted: Demand) -> Demand:
        return syntax.needs(Clause.COLUMN, self.columns, wanted)

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.COLUMN, self.columns)
        return Shares()

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        table, order = inputs[0].in_order(syntax.reorders(Clause.COLUMN, self.columns))
        select = f"SELECT {listed(self.columns)} FROM {table} {order}"
        if not order:
            return Query({"out": select})
        # A star would also take the column that holds the order.
        return Query(
            {"out": f"SELECT COLUMNS(lambda name: name <> '{POSITION}') FROM ({select})"},
            names=f"SELECT column_name FROM (DESCRIBE {select})",
        )
