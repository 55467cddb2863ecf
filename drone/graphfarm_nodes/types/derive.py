from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, quote, quote_all
from graphfarm_nodes.settings import Clause, Columns
from graphfarm_nodes.splitting import Shares, Split


class Derive(SqlNode):
    """Adds columns to each row. One that has the name of an existing column replaces it, in its place."""

    example: ClassVar = """
        - name: result
          from: [orders]
          derive:
            columns:
              - round(amount * 0.2, 2) AS tax
              - amount + tax AS amount
    """

    columns: Columns = Field(min_length=1, description="`expression AS name` each. Later ones may use earlier ones.")

    def needs(self, wanted: Demand) -> Demand:
        for column in reversed(self.columns):
            name = _name_of(column).lower()
            # A replaced column stays in demand, so that its successor finds its place.
            wanted = Demand(wanted.columns, wanted.interpreted - {name}) | syntax.needs(Clause.COLUMN, [column], wanted)
        return wanted

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.COLUMN, self.columns)
        return Shares()

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        table, order = inputs[0].in_order(syntax.reorders(Clause.COLUMN, self.columns))
        names = {name.lower(): name for name in inputs[0].columns}
        for column in self.columns:
            name = _name_of(column)
            replaced = f"EXCLUDE ({quote(name)})" if name.lower() in names else ""
            table = f"(SELECT * {replaced}, {column}\n FROM {table})"
            names[name.lower()] = name
        return Query({"out": f"SELECT {quote_all(names.values())} FROM {table} {order}"})


def _name_of(column: str) -> str:
    if (name := syntax.parse(Clause.COLUMN, column).alias) is None:
        raise NodeError(f"a derived column needs a name: write '{column} AS name'")
    return name
