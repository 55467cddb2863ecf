from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from graphfarm_nodes import syntax
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.query import Query, Relation, quote
from graphfarm_nodes.settings import Clause
from graphfarm_nodes.splitting import Split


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

    def check_inputs(self, labels: Sequence[str]) -> None:
        names = list(map(table_name, labels))
        for name in names:
            if names.count(name) > 1:
                raise NodeError(f"two inputs would both be the table '{name}'; list each once, under names that differ")
        parsed = syntax.parse(Clause.QUERY, self.text)
        for table in parsed.tables:
            if table not in (*names, *parsed.ctes) and "." not in table:  # with a dot, it is a file
                raise NodeError(f"there is no table '{table}'{did_you_mean(table, names) or '; list it under from'}")

    def split(self) -> Split:
        raise NodeError(
            "any row of a query may depend on any other; write it with filter, join, aggregate and the like"
        )

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        parsed = syntax.parse(Clause.QUERY, self.text)
        # An input may be a stream, which can be scanned only once. A CTE or a macro may repeat a mention.
        may_repeat = parsed.ctes or "SUBQUERY" in parsed.constructs
        tables = []
        for relation in inputs:
            name = table_name(relation.label)
            once = parsed.tables.count(name) == 1 and not may_repeat
            tables.append(f"{quote(name)} AS {'NOT ' if once else ''}MATERIALIZED (FROM {relation.table})")
        prefix = f"WITH {', '.join(tables)} " if tables else ""
        return Query(
            {"out": f"FROM ({prefix}FROM (\n{parsed.text}\n))"},
            names=f"FROM ({prefix}SELECT column_name FROM (DESCRIBE (\n{parsed.text}\n)))",
        )


def table_name(label: str) -> str:
    return label.replace("-", "_").replace(".", "_").lower()
