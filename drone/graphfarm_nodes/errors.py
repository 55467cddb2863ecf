"""Errors that are the user's to fix, worded for the user."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES_SHOWN = 12


class NodeError(Exception):
    """A node cannot do what its settings ask. Shown as it is, after the node's name and without a traceback."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a sentence about an unknown `word`: the closest choice, or else what there is to choose from."""
    spellings = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower(), spellings, n=1):
        return f"; did you mean '{spellings[close[0]]}'?"
    if 0 < len(spellings) <= _MOST_CHOICES_SHOWN:
        return f"; choose from {', '.join(spellings.values())}"
    return ""
