from collections.abc import Sequence
from typing import ClassVar

from graphfarm_nodes.demand import EVERYTHING, PAIRED, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.pairing import IN_LEFT, IN_RIGHT, KeyedNode, Pairing
from graphfarm_nodes.query import HIDDEN, SHARED, Query, Relation, literal, quote, quote_all, unique_guard

_REPORTED = ("field", "left_value", "right_value")
_CHANGE = f"{HIDDEN}change"


class Diff(KeyedNode):
    """Compares two inputs field by field, in no particular order. A key that either has twice is an error.

    It compares the columns that both inputs have. Two nulls are the same, and so are `1.5` and `1.50`; text against a
    number or date is compared as text. `changed` has one row for each field that differs: the keys, `field`, and
    `left_value` and `right_value` as text. `same` has the rows of the first input that agree with their partner.
    `left` and `right` have the rows of each input that found none.
    """

    ignores_order: ClassVar = True
    example: ClassVar = """
        - name: result
          from: [orders, payments]
          diff: {keys: [id]}
    """

    @property
    def ports(self) -> Sequence[str]:
        return ("changed", "same", "left", "right")

    def needs(self, wanted: Demand) -> Demand:
        return EVERYTHING | PAIRED | wanted

    def query(self, inputs: Sequence[Relation], ports: Sequence[str]) -> Query:
        left, right = inputs
        pairing = Pairing(left, right, self.keys)
        fields = _fields(pairing)
        agree = " AND ".join(_same(pairing, field) for field in fields) or "true"
        pairs = f"{SHARED} WHERE {IN_LEFT} AND {IN_RIGHT}"
        return Query(
            shared=pairing.with_orphans(ports),
            ports={
                "changed": _changes(pairing, fields, f"{pairs} AND NOT ({agree})") if "changed" in ports else "",
                "same": f"SELECT {quote_all(left.columns)} FROM {pairs} AND {agree}",
                "left": pairing.left_orphans(SHARED),
                "right": pairing.right_orphans(SHARED),
            },
            stored=(left, right),
            guards=(
                unique_guard(left, [first for first, _ in pairing.keys]),
                unique_guard(right, [second for _, second in pairing.keys]),
            ),
        )


def _fields(pairing: Pairing) -> list[tuple[str, str]]:
    """The columns to compare, as each side spells them."""
    left, right = pairing.left, pairing.right
    both = [(name, other) for name in left.columns if (other := right.find(name))]
    fields = [pair for pair in both if pair not in pairing.keys]
    if not fields and min(len(left.columns), len(right.columns)) > len(pairing.keys):
        raise NodeError(
            f"'{left.label}' and '{right.label}' share no column besides the keys, so there is nothing to compare; "
            "give the columns the same names with a select"
        )
    return fields


def _same(pairing: Pairing, field: tuple[str, str]) -> str:
    return pairing.same(*field, "IS NOT DISTINCT FROM")


def _changes(pairing: Pairing, fields: Sequence[tuple[str, str]], rows: str) -> str:
    keys = dict.fromkeys(first for first, _ in pairing.keys)
    for key in keys:
        if key.lower() in _REPORTED:
            raise NodeError(f"changed has a column '{key}' of its own; rename that key with a select")
    changes = ", ".join(
        f"CASE WHEN NOT ({_same(pairing, (name, other))}) THEN "
        f"[{literal(name)}, CAST({quote(name)} AS VARCHAR), CAST({quote(pairing.renamed[other])} AS VARCHAR)] END"
        for name, other in fields
    )
    reported = ", ".join(f"{_CHANGE}[{place}] AS {name}" for place, name in enumerate(_REPORTED, 1))
    return (
        f"SELECT {quote_all(keys)}, {reported} "
        f"FROM (SELECT {quote_all(keys)}, unnest(CAST([{changes}] AS VARCHAR[][])) AS {_CHANGE} FROM {rows}) "
        f"WHERE {_CHANGE} IS NOT NULL"
    )
