"""An aggregate in two rounds."""

from collections.abc import Iterator, Sequence
from itertools import count

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.query import HIDDEN, Relation, grouped, quote
from graphfarm_nodes.rounds.base import Context, SqlRound
from graphfarm_nodes.settings import Clause

_PART = f"{HIDDEN}part_"
_AVERAGES = ("avg", "mean")


class Subtotal(SqlRound):
    """Gives the keys of each group, and a hidden column or two for each call of an aggregate function."""

    by: list[str]
    columns: list[str]

    def needs(self, wanted: Demand) -> Demand:
        return syntax.needs(Clause.COLUMN, self.by + self.columns, wanted)

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        table = inputs[0].table
        context.describe(grouped(self.by, self.columns, table))  # an error then speaks of what the user wrote

        def parts(call: anatomy.Call, name: str) -> Iterator[str]:
            whole = f"{call.function}{call.rest} AS {name}"
            if call.function not in _AVERAGES:
                yield whole
            elif context.describe(grouped(self.by, [whole], table))[name] == "DOUBLE":
                yield f"sum{call.rest} AS {name}"
                yield f"count{call.rest} AS {name}_count"
            else:  # dates and times have an average, but no sum
                yield f"list{call.rest} AS {name}"

        calls = (call for column in self.columns for call in anatomy.calls(column))
        items = [item for number, call in enumerate(calls) for item in parts(call, f"{_PART}{number}")]
        return grouped(self.by, items or [f"count(*) AS {_PART}none"], table)


class Combine(SqlRound):
    """Gives the aggregate's own columns, from subtotals."""

    columns: list[str]

    def needs(self, wanted: Demand) -> Demand:
        return EVERYTHING | wanted

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        [subtotals], names = inputs, (f"{_PART}{number}" for number in count())
        items = []
        for column in self.columns:
            totals = [_total(call.function, next(names), subtotals) for call in anatomy.calls(column)]
            alias = str(syntax.parse(Clause.COLUMN, column).alias)
            items.append(f"{anatomy.with_calls_replaced(column, totals)} AS {quote(alias)}")
        return grouped(list(map(quote, subtotals.visible)), items, subtotals.table)


def _total(function: str, part: str, subtotals: Relation) -> str:
    if function.startswith("count"):
        return f"CAST(sum({part}) AS BIGINT)"
    if function not in _AVERAGES:
        return f"{function}({part})"
    if f"{part}_count" in subtotals.columns:
        return f"CAST(sum({part}) AS DOUBLE) / sum({part}_count)"
    return f"list_avg(flatten(list({part})))"
