import re
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from graphfarm_nodes import syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Query, Relation, quote
from graphfarm_nodes.settings import Clause


class Sql(SqlNode):
    """Runs a DuckDB query. Each input is a table named after its node: `late-calls.left` is `late_calls_left`."""

    inputs: ClassVar = (0, None)
    example: ClassVar = """
        - name: result
          from: [orders]
          sql:
            query: SELECT id, sum(amount) OVER (ORDER BY id) AS running FROM orders ORDER BY id
    """

    text: Annotated[str, Clause.QUERY] = Field(alias="query", description="One SELECT query.")

    def needs(self, wanted: Demand) -> Demand:
        return syntax.needs(Clause.QUERY, [self.text], wanted)

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        parsed = syntax.parse(Clause.QUERY, self.text)
        tables: dict[str, str] = {}
        for relation in inputs:
            name = re.sub(r"[-.]", "_", relation.label).lower()
            if name in tables:
                raise NodeError(f"two inputs would both be the table '{name}'; list each once, under names that differ")
            # An input may be a stream, which can be scanned only once. A CTE or a macro may repeat a mention.
            scanned_once = parsed.tables.count(name) == 1 and not parsed.constructs & {"CTE", "SUBQUERY"}
            tables[name] = f"{quote(name)} AS {'NOT ' if scanned_once else ''}MATERIALIZED (FROM {relation.table})"
        prefix = f"WITH {', '.join(tables.values())} " if tables else ""
        return Query(
            {"out": f"FROM ({prefix}FROM (\n{parsed.text}\n))"},
            names=f"FROM ({prefix}SELECT column_name FROM (DESCRIBE (\n{parsed.text}\n)))",
        )
