"""A SELECT that belongs to one node, with those that it selects from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import quote

Columns = Mapping[str, str]  # name to DuckDB type


@dataclass(frozen=True, eq=False)
class View:
    node: str | None  # None if it only hands on what another stage or an earlier query made
    name: str  # by which other views select from it
    sql: str
    columns: Columns
    sources: tuple["View", ...] = ()
    is_stream: bool = False  # it can be scanned only once

    def tree(self) -> Iterator["View"]:
        """Each view after those that it selects from, and so itself last."""
        pending, found = [self], []
        while pending:
            found.append(pending.pop())
            pending.extend(found[-1].sources)
        return reversed(found)

    def select(self, items: str = "*") -> str:
        """A whole query. It is flat, since DuckDB limits how deeply one nests; DuckDB inlines the parts."""
        parts = ",\n".join(f"{view.name} AS NOT MATERIALIZED (\n{view.sql}\n)" for view in self.tree())
        return f"WITH {parts}\nSELECT {items} FROM {self.name}"

    def on_stand_ins(self) -> str:
        """A query with the same columns and the same binding errors, which costs nothing for the views before it."""
        parts = ", ".join(f"{source.name} AS (SELECT {used(source.columns, None)})" for source in self.sources)
        return f"WITH {parts}\n{self.sql}" if parts else self.sql


def used(columns: Columns, demand: Demand | None) -> str:
    """A select list with a null of the same type in place of each column that is not in demand."""
    return ", ".join(
        quote(name) if demand and demand.uses(name) else typed_null(name, datatype)
        for name, datatype in columns.items()
    )


def typed_null(name: str, datatype: str) -> str:
    return f"CAST(NULL AS {datatype}) AS {quote(name)}"
