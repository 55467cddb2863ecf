"""Which columns the rest of a graph uses. It flows against the edges, so that readers and edges can skip the others."""

from collections.abc import Iterable
from dataclasses import dataclass

from graphfarm_nodes.query import HIDDEN


@dataclass(frozen=True)
class Demand:
    """Names are in lower case. They may include names that the data does not have."""

    columns: frozenset[str] | None = None
    """The columns whose values matter, or None for all."""
    interpreted: frozenset[str] = frozenset()
    """Those that are ordered, compared with a constant or computed with: as text they would give another result."""

    @staticmethod
    def of(names: Iterable[str]) -> "Demand":
        return Demand(frozenset(name.lower() for name in names))

    def __or__(self, other: "Demand") -> "Demand":
        columns = None if self.columns is None or other.columns is None else self.columns | other.columns
        return Demand(columns, self.interpreted | other.interpreted)

    def has(self, mark: "Demand") -> bool:
        return mark.interpreted <= self.interpreted

    def uses(self, column: str) -> bool:
        return self.columns is None or column.lower() in self.columns or column.startswith(HIDDEN)

    def interprets(self, column: str) -> bool:
        return column.lower() in self.interpreted or self.has(STORED)


EVERYTHING = Demand()
NOTHING = Demand(frozenset())

# Marks among the interpreted names, which travel as far as the columns keep their names. The first two tell a `read`
# without a file that it cannot take its columns from the demand.
PAIRED = Demand(frozenset(), frozenset({f"{HIDDEN}paired"}))
"""The columns meet those of another input, where one that is made up would hide a real one."""
OUTER = Demand(frozenset(), frozenset({f"{HIDDEN}outer"}))
"""The other input's rows come out even so, and its columns would take the names of any that are left out."""
STORED = Demand(frozenset(), frozenset({f"{HIDDEN}stored"}))
"""They go into a table, whose types last. So a doubtful date or amount may not pass for text in any of them."""
