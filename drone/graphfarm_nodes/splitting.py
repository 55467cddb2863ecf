"""The ways in which a node can run as several partitions. Each type names its own, and the compiler lays it out.

Whatever the way, the results of the partitions, one after the other, are the result of the whole node.
"""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Partition:
    number: int  # from 0
    count: int

    def of(self, items: int) -> range:
        """Its even share of so many."""
        return range(items * self.number // self.count, items * (self.number + 1) // self.count)


WHOLE = Partition(0, 1)


@dataclass(frozen=True)
class Slices:
    """It has no input, and each partition reads a part of the source."""

    may_be_text: bool  # so that the partitions must first agree on the types


@dataclass(frozen=True)
class Shares:
    """Each partition takes some rows of the first input, and all rows of the others."""


@dataclass(frozen=True)
class Keys:
    """Rows that agree in their keys meet in one partition."""

    of_inputs: Sequence[Sequence[str]]  # column names for each input; none stands for all
    are_expressions: bool = False  # select items, in place of names
    keeps_order: bool = False  # of the first input, whose hidden columns it must pass on
    shares_suffice: bool = False  # if each partition has all of the second input


@dataclass(frozen=True)
class Subtotals:
    """Each partition aggregates some rows, and the subtotals of a group are then combined."""

    by: list[str]
    columns: list[str]


@dataclass(frozen=True)
class Ranges:
    """Each partition sorts the rows between two bounds, which a sample gives."""

    by: list[str]


Split = Slices | Shares | Keys | Subtotals | Ranges


def node_of(name: str) -> str:
    """`totals` for its step `totals:subtotals`, and for the stage `totals#2`."""
    return name.partition("#")[0].partition(":")[0]
