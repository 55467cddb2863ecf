from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

from pydantic import Field, model_validator

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import POSITION, Query, Relation, listed, quote_all, split
from graphfarm_nodes.settings import Clause, Ordering
from graphfarm_nodes.splitting import Keys, Split


class Distinct(SqlNode):
    """Keeps one row for each key, and sends the others to `duplicates`. Both keep their order. Two nulls are equal."""

    example: ClassVar = """
        - name: result
          from: [orders]
          distinct: {keys: [customer], prefer: [amount DESC]}
    """

    keys: list[str] = Field([], description="The columns that make two rows the same. By default, all.")
    prefer: Ordering = Field(
        [], description="A sort order that puts the row to keep first. By default, and in a tie, the earliest is kept."
    )

    @model_validator(mode="after")
    def _has_a_choice(self) -> Self:
        if self.prefer and not self.keys:
            raise ValueError("prefer needs keys: without them, only rows that agree in every column are duplicates")
        return self

    @property
    def ports(self) -> Sequence[str]:
        return ("out", "duplicates")

    def needs(self, wanted: Demand) -> Demand:
        if any(syntax.parse(Clause.ORDER, key).has_star for key in self.prefer):
            raise NodeError("prefer takes columns by name, not by place or as ALL")
        return wanted | (Demand.of(self.keys) if self.keys else EVERYTHING) | syntax.needs(Clause.ORDER, self.prefer)

    def split(self) -> Split:
        anatomy.require_row_by_row(Clause.ORDER, self.prefer)
        return Keys([self.keys], keeps_order=True)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        [rows] = inputs
        keys = quote_all(map(rows.column, self.keys or rows.visible))
        numbered = rows.numbered().table
        firsts = f"SELECT min({POSITION}) FROM {numbered} GROUP BY {keys}"
        if self.prefer:
            place = f"row_number() OVER (PARTITION BY {keys} ORDER BY {listed([*self.prefer, POSITION])})"
            firsts = f"SELECT {POSITION} FROM {numbered} QUALIFY {place} = 1"
        # Choosing among the numbers of the rows spares their other columns a sort.
        return replace(split(rows, f"{POSITION} IN ({firsts})", self.ports, reorders=True), stored=(rows,))
