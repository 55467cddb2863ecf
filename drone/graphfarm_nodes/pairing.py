"""How the rows of two inputs are paired by key: the common ground of join, xref, lookup and diff."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

from pydantic import Field, field_validator

from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.datatypes import NULL, cast, common_type, equal, family
from graphfarm_nodes.demand import PAIRED, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation, quote
from graphfarm_nodes.splitting import Keys, Split

SUFFIX = "_right"
KEYS_HELP = "Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing."
IN_LEFT, IN_RIGHT = "_gf_in_left", "_gf_in_right"


def split_key(key: str) -> tuple[str, str]:
    names = [name.strip().removeprefix('"').removesuffix('"') for name in key.split("=")]
    if len(names) > 2 or not all(names):
        raise ValueError(f"a key is a column name or 'left_column = right_column', not '{key}'")
    return names[0], names[-1]


def before_pairing(wanted: Demand) -> Demand:
    """`price_right` comes from a `price`, and keeps its name only while both sides have one."""

    def with_stems(names: Iterable[str]) -> frozenset[str]:
        found = set(names)
        while stems := {name.removesuffix(SUFFIX) for name in found} - found:
            found |= stems
        return frozenset(found)

    return Demand(None if wanted.columns is None else with_stems(wanted.columns), with_stems(wanted.interpreted))


class KeyedNode(SqlNode):
    inputs: ClassVar = (2, 2)

    keys: list[str] = Field(min_length=1, description=KEYS_HELP)

    @field_validator("keys")
    @classmethod
    def _keys_are_well_formed(cls, keys: list[str]) -> list[str]:
        for key in keys:
            split_key(key)
        return keys

    def needs(self, wanted: Demand) -> Demand:
        return before_pairing(wanted) | PAIRED | Demand.of(name for key in self.keys for name in split_key(key))

    def split(self) -> Split:
        return Keys(self.key_columns)

    @property
    def key_columns(self) -> list[tuple[str, ...]]:
        """Those of each input."""
        return list(zip(*map(split_key, self.keys), strict=True))


class BroadcastingNode(KeyedNode):
    """One that needs no shuffle, if each partition has all of the second input."""

    broadcast: bool = Field(
        False,
        description="With `parallelism`: each partition gets all of the second input, and the first is not shuffled. "
        "For a second input that is small.",
    )

    def check_whole(self) -> None:
        if self.broadcast is True:
            raise NodeError("broadcast needs parallelism on its node")


class Pairing:
    """Two inputs side by side. The right one's columns are renamed where they clash, so that no name needs a table."""

    def __init__(self, left: Relation, right: Relation, keys: Sequence[str]) -> None:
        self.left, self.right = left, right
        self.keys = [(left.column(first), right.column(second)) for first, second in map(split_key, keys)]
        self.merged = {first: second for first, second in self.keys if first.lower() == second.lower()}
        self.renamed = self._rename_clashes()
        for first, second in self.keys:
            self._require_comparable(first, second)

    def joined(self, kind: str, where: str | None = None) -> str:
        """A FROM clause. After an outer join, IN_LEFT and IN_RIGHT are null where that side has no row."""
        right = ", ".join(f"{quote(name)} AS {quote(alias)}" for name, alias in self.renamed.items())
        conditions = [self.same(first, second) for first, second in self.keys] + ([f"({where}\n)"] if where else [])
        return (
            f"(SELECT *, true AS {IN_LEFT} FROM {self.left.table}) "
            f"{kind} JOIN (SELECT {right}, true AS {IN_RIGHT} FROM {self.right.table}) "
            f"ON {' AND '.join(conditions) or 'true'}"
        )

    def same(self, first: str, second: str, operator: str = "=") -> str:
        left_type, right_type = self.left.columns[first], self.right.columns[second]
        return equal(quote(first), left_type, quote(self.renamed[second]), right_type, operator)

    def both_sides(self, *, left_may_be_missing: bool = False) -> str:
        """A select list of all columns, with a key of the same name on both sides once."""
        left = [
            self._either(name) if left_may_be_missing and name in self.merged else quote(name)
            for name in self.left.columns
        ]
        right = [quote(alias) for name, alias in self.renamed.items() if name not in self.merged.values()]
        return ", ".join(left + right)

    def left_orphans(self, shared: str) -> str:
        return f"SELECT {', '.join(map(quote, self.left.columns))} FROM {shared} WHERE {IN_RIGHT} IS NULL"

    def right_orphans(self, shared: str) -> str:
        columns = ", ".join(f"{quote(alias)} AS {quote(name)}" for name, alias in self.renamed.items())
        return f"SELECT {columns} FROM {shared} WHERE {IN_LEFT} IS NULL"

    def with_orphans(self, ports: Sequence[str]) -> str:
        """A SELECT of all pairs, and of the orphans of those sides that are among the ports."""
        kinds = {(False, False): "INNER", (True, False): "LEFT", (False, True): "RIGHT", (True, True): "FULL"}
        return f"SELECT * FROM {self.joined(kinds['left' in ports, 'right' in ports])}"

    def _either(self, name: str) -> str:
        other = self.merged[name]
        common = common_type([self.left.columns[name], self.right.columns[other]])
        return f"coalesce({cast(quote(name), common)}, {cast(quote(self.renamed[other]), common)}) AS {quote(name)}"

    def _rename_clashes(self) -> dict[str, str]:
        clashing = {name.lower() for name in self.left.columns}
        taken = clashing | {name.lower() for name in self.right.columns}
        renamed = {}
        for name in self.right.columns:
            alias = name
            while name.lower() in clashing and alias.lower() in taken:
                alias += SUFFIX
            taken.add(alias.lower())
            renamed[name] = alias
        return renamed

    def _require_comparable(self, first: str, second: str) -> None:
        left_type, right_type = self.left.columns[first], self.right.columns[second]
        if NULL in (left_type, right_type) or family(left_type) == family(right_type):
            return
        dates = " or dateFormat" if "date" in (family(left_type), family(right_type)) else ""
        raise NodeError(
            f"the key '{first}' of '{self.left.label}' is {family(left_type)} ({left_type}), but '{second}' of "
            f"'{self.right.label}' is {family(right_type)} ({right_type}). Give both one type, with types{dates} on "
            "the read or a cast in a derive"
        )
