"""Prints. Whatever comes from a user's data or code passes through `inert`, so that it cannot steer the terminal."""

import json
import os
import re
from collections.abc import Collection, Sequence
from unicodedata import combining, east_asian_width

import click

# Control characters, and those that turn text round.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"Running": "cyan", "Staged": "cyan", "Succeeded": "green", "Failed": "red", "Skipped": "yellow"}
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def inert(text: str) -> str:
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(inert(text), err=err)


def say_styled(text: str) -> None:
    """For what is inert already. Colours reach only a terminal."""
    click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def say_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def table(rows: Sequence[Sequence[str]], *, right: Collection[int] = (), phase: int | None = None) -> str:
    """The first row is its heading. `right` are the columns of numbers, and `phase` the one to colour."""
    cells = [[inert(cell).replace("\n", r"\n").replace("\t", r"\t") for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def laid_out(column: int, cell: str) -> str:
        room = " " * (widths[column] - _width(cell))
        shown = click.style(cell, fg=_COLOURS[cell]) if column == phase and cell in _COLOURS else cell
        return room + shown if column in right else shown + room

    return "\n".join("  ".join(laid_out(*each) for each in enumerate(row)).rstrip() for row in cells)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(count: int) -> str:
    power = min(max(count.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{count / 1024**power:.{1 if power else 0}f} {_UNITS[power]}"


def _width(text: str) -> int:
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)
