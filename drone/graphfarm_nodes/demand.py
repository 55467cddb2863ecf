"""Which columns the rest of a graph uses. It flows against the edges, so that readers and edges can skip the others."""

from collections.abc import Iterable
from dataclasses import dataclass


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

    def uses(self, column: str) -> bool:
        return self.columns is None or column.lower() in self.columns

    def interprets(self, column: str) -> bool:
        return column.lower() in self.interpreted


EVERYTHING = Demand()
NOTHING = Demand(frozenset())
