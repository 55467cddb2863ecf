"""One way to read a column of text, and what decides between the ways."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from graphfarm_nodes.query import literal


@dataclass(frozen=True)
class Hints:
    """What the settings, the file and the rest of the graph say about a column."""

    declared: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    interpreted: bool = False  # the graph orders it or computes with it
    quoted: bool = False  # the file has types of its own, and marks all of this column as text
    commas_likely: bool = False  # the file looks like one with decimal commas, so `1.234` may be a thousand and more


@dataclass(frozen=True)
class Doubt:
    """Why a column that looks like numbers or dates cannot be read as such."""

    witness: str
    problem: str  # continues a sentence that starts with the witness


@dataclass(frozen=True)
class Reading:
    """All in SQL."""

    text: str
    """What is read. Where it is null, so is the value."""
    value: str | None = None
    """It never fails, but is null where the text cannot be converted. None if the column stays text."""
    spelt: str | None = None
    """The condition under which the reading holds for a text. None if it holds for any."""
    doubt: Doubt | None = None

    @property
    def misfit(self) -> str:
        converts = f" AND {self.value} IS NOT NULL" if self.value else ""
        return f"({self.text} IS NOT NULL AND ({self.spelt or 'true'}{converts}) IS NOT TRUE)"

    def checked(self, column: str) -> str:
        """The value, or the column as it is, unless it is a misfit: that raises an error."""
        fail = "error('misfit')"
        if self.value is None:
            return column if self.spelt is None else f"CASE WHEN {self.misfit} THEN {fail} ELSE {column} END"
        return (
            f"CASE WHEN {self.spelt} THEN coalesce({self.value}, {fail}) WHEN {self.text} IS NOT NULL THEN {fail} END"
        )

    def unless(self, pattern: str) -> "Reading":
        return replace(self, spelt=f"{self.spelt} AND NOT {matches(self.text, pattern)}")


def matches(text: str, pattern: str) -> str:
    """Patterns here mean the same to DuckDB and to `matching`."""
    return f"regexp_full_match({text}, {literal(pattern)})"


def matching(pattern: str, values: Iterable[str]) -> list[str]:
    return list(filter(re.compile(pattern, re.ASCII).fullmatch, values))


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"
