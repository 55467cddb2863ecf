"""One way to read a column of text, and what decides between the ways."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from graphfarm_nodes.query import literal

VALUE = "_gf_value"


@dataclass(frozen=True)
class Hints:
    """What the settings, the file and the rest of the graph say about a column."""

    declared: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    interpreted: bool = False  # the graph orders it or computes with it
    quoted: bool = False  # the file has types of its own, and marks all of this column as text
    commas_likely: bool = False  # the file looks like one with decimal commas, so `1.234` may be a thousand and more

    @property
    def minds_doubt(self) -> bool:
        """Otherwise a doubtful column stays text."""
        return self.interpreted or self.declared is not None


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
    shortcut: str | None = None
    """A condition that most texts meet, that implies `spelt` and that costs far less. VALUE stands for the value."""

    @property
    def misfit(self) -> str:
        converts = f" AND {self.value} IS NOT NULL" if self.value else ""
        return f"({self.text} IS NOT NULL AND ({self.spelt or 'true'}{converts}) IS NOT TRUE)"

    def checked(self, column: str, value: str) -> str:
        """Raises an error for a misfit. `value` names a column that holds `self.value`, which is so computed once."""
        if self.spelt is None:
            return value if self.value else column
        if self.value is None:
            return f"if({self.misfit}, error('misfit'), {column})"
        shortcut = f"WHEN {self.shortcut.replace(VALUE, value)} THEN {value} " if self.shortcut else ""
        fits = f"{self.text} IS NULL OR ({value} IS NOT NULL AND {self.spelt})"
        return f"CASE {shortcut}WHEN {fits} THEN {value} ELSE error('misfit') END"

    def unless(self, pattern: str) -> "Reading":
        return replace(self, spelt=f"{self.spelt} AND NOT {matches(self.text, pattern)}", shortcut=None)


def matches(text: str, pattern: str) -> str:
    """Patterns here mean the same to DuckDB and to `matching`."""
    return f"regexp_full_match({text}, {literal(pattern)})"


def matching(pattern: str, values: Iterable[str]) -> list[str]:
    return list(filter(re.compile(pattern, re.ASCII).fullmatch, values))


def either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"
