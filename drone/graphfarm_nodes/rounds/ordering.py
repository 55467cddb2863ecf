"""Rounds that keep rows in order across partitions."""

from collections.abc import Sequence
from itertools import takewhile

from graphfarm_nodes import anatomy, syntax
from graphfarm_nodes.datatypes import family
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.query import HIDDEN, Relation, listed, literal, quote_all
from graphfarm_nodes.rounds.base import PARTITION, Context, SqlRound
from graphfarm_nodes.settings import Clause

ROW = f"{HIDDEN}row"
_KEY = f"{HIDDEN}key"
_BOUND = f"{HIDDEN}bound_"
_SAMPLED_ROWS = 2000
_ORDERED_AS_BYTES = ("number", "date", "text", "boolean", "time", "blob", '"null"')


class Number(SqlRound):
    """Notes where each row stands, so that it can go back there after a shuffle."""

    def needs(self, wanted: Demand) -> Demand:
        return wanted

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        return f"SELECT *, {context.partition} AS {PARTITION}, row_number() OVER () AS {ROW} FROM {inputs[0].table}"


class Arrange(SqlRound):
    """Sorts the rows, if it has keys, and leaves out the hidden columns."""

    by: list[str]

    def needs(self, wanted: Demand) -> Demand:
        return wanted | syntax.needs(Clause.ORDER, self.by)

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        order = f"ORDER BY {listed(self.by)}" if self.by else ""
        return f"SELECT {quote_all(inputs[0].visible)} FROM {inputs[0].table} {order}"


class Sample(SqlRound):
    """Gives the sort keys of some rows."""

    by: list[str]

    def needs(self, wanted: Demand) -> Demand:
        return syntax.needs(Clause.ORDER, self.by)

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        [rows] = inputs
        return f"SELECT {_key(self.by, rows, context)} AS {_KEY} FROM {rows.table} USING SAMPLE {_SAMPLED_ROWS} ROWS"


class Place(SqlRound):
    """Adds to each row of its first input the range that it falls in. All partitions see the same sample."""

    by: list[str]
    ranges: int

    def needs(self, wanted: Demand) -> Demand:
        return wanted | syntax.needs(Clause.ORDER, self.by)

    def select(self, inputs: Sequence[Relation], context: Context) -> str:
        rows, sample = inputs
        inner = range(self.ranges - 1)
        bounds = ", ".join(f"quantile_disc({_KEY}, {(at + 1) / self.ranges}) AS {_BOUND}{at}" for at in inner)
        cases = " ".join(f"WHEN {_KEY} <= {_BOUND}{at} THEN {at}" for at in inner)
        return (
            f"SELECT {quote_all(rows.columns)}, CASE {cases} ELSE {len(inner)} END AS {PARTITION} "
            f"FROM (SELECT *, {_key(self.by, rows, context)} AS {_KEY} FROM {rows.table}), "
            f"(SELECT {bounds} FROM {sample.table})"
        )


def _key(by: Sequence[str], rows: Relation, context: Context) -> str:
    """Bytes that order as the rows do. They stop at the first key that has none: rows that tie stay together."""

    def has_bytes(key: str) -> bool:
        if "COLLATE" in syntax.parse(Clause.ORDER, key).constructs:
            return False
        [datatype] = context.describe(f"SELECT {anatomy.sort_key(key)[0]} AS {_KEY} FROM {rows.table}").values()
        return family(datatype) in _ORDERED_AS_BYTES

    usable = takewhile(has_bytes, by)
    arguments = [f"{expression}, {literal(direction)}" for expression, direction in map(anatomy.sort_key, usable)]
    return f"create_sort_key({', '.join(arguments)})" if arguments else "CAST('' AS BLOB)"
