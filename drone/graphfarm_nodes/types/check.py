from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Guard, Query, Relation, unique_guard
from graphfarm_nodes.settings import Clause, Conditions
from graphfarm_nodes.splitting import Shares, Split


class Check(SqlNode):
    """Passes on its input unchanged, once all of it has proved to be as expected.

    Otherwise it shows the first offending rows and fails its region, so that nothing in the region is published.
    """

    example: ClassVar = """
        - name: result
          from: [orders]
          check:
            rules: [amount > 0, customer IS NOT NULL]
            unique: [id]
            minRows: 1
    """

    rules: Conditions = Field([], description="SQL conditions that must be true, not false or null, for each row.")
    unique: list[str] = Field([], description="Columns in which no two rows may all agree. Two nulls agree.")
    min_rows: int | None = Field(None, ge=0, description="The fewest rows that it accepts.")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.rules and not self.unique and self.min_rows is None:
            raise ValueError("give at least one of rules, unique and minRows")
        return self

    def needs(self, wanted: Demand) -> Demand:
        shown = EVERYTHING if self.rules else Demand.of(self.unique)
        return wanted | shown | syntax.needs(Clause.CONDITION, self.rules)

    def split(self) -> Split:
        if self.unique or self.min_rows is not None:
            raise NodeError("unique and minRows need all rows; give them to a check of their own")
        anatomy.require_row_by_row(Clause.CONDITION, self.rules)
        return Shares()

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        [rows] = inputs
        return Query({"out": f"SELECT * FROM {rows.table}"}, stored=(rows,), guards=tuple(self._guards(rows)))

    def _guards(self, rows: Relation) -> Iterator[Guard]:
        if self.min_rows:
            yield Guard(
                f"'{rows.label}' has fewer rows than minRows, {self.min_rows}",
                f"SELECT count(*) AS rows FROM {rows.table} HAVING count(*) < {self.min_rows}",
            )
        for rule in self.rules:
            yield Guard(
                f"'{rows.label}' has rows for which {rule.strip()} is not true",
                f"SELECT * FROM {rows.table} WHERE ({rule}\n) IS NOT TRUE",
            )
        if self.unique:
            yield unique_guard(rows, self.unique, nulls_count=True)
