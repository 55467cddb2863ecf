"""Shows a run as it goes: a live table on a terminal, and plain lines elsewhere."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

import click

from graphfarm.api.status import GraphRunStatus, NodeStatus

if TYPE_CHECKING:
    from rich.live import Live

_COLOURS = {"Running": "cyan", "Staged": "cyan", "Succeeded": "green", "Failed": "red", "Skipped": "yellow"}
_HEADINGS = ("NODE", "PHASE", "ROWS", "SECONDS", "")


class Display(Protocol):
    def show(self, status: GraphRunStatus) -> None: ...

    def say(self, line: str) -> None: ...


@contextmanager
def open_display() -> Iterator[Display]:
    if not sys.stdout.isatty():
        yield _Lines()
        return
    from rich.live import Live

    with Live(transient=True, auto_refresh=False) as live:
        yield _LiveTable(live)


def table(nodes: Sequence[NodeStatus]) -> str:
    def cells(node: NodeStatus) -> tuple[str, ...]:
        notes = [
            f"{node.rejects:,} rejected" if node.rejects else "",
            f"{node.attempts} attempts" * (node.attempts > 1),
        ]
        notes.append((node.message or "") if node.phase != "Failed" else "")
        rows = "" if node.rows is None else f"{node.rows:,}"
        seconds = "" if node.seconds is None else f"{node.seconds:.2f}"
        return node.name, node.phase, rows, seconds, ", ".join(filter(None, notes)).partition("\n")[0]

    rows = [_HEADINGS, *map(cells, nodes)]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    return "\n".join(
        f"{name:{widths[0]}}  {_coloured(phase, widths[1])}  {count:>{widths[2]}}  {time:>{widths[3]}}  {note}".rstrip()
        for name, phase, count, time, note in rows
    )


def _coloured(phase: str, width: int) -> str:
    return click.style(phase.ljust(width), fg=_COLOURS[phase]) if phase in _COLOURS else phase.ljust(width)


class _Lines:
    def __init__(self) -> None:
        self._phases: dict[str, str] = {}

    def show(self, status: GraphRunStatus) -> None:
        for node in () if status.phase.is_final else status.nodes:
            if node.phase != "Staged" and self._phases.get(node.name, "Pending") != node.phase:
                self._phases[node.name] = node.phase
                self.say(f"{node.name}: {node.phase}")

    def say(self, line: str) -> None:
        click.echo(line)


class _LiveTable:
    def __init__(self, live: "Live") -> None:
        self._live = live

    def show(self, status: GraphRunStatus) -> None:
        from rich.text import Text

        room = max(self._live.console.height - 3, 1)
        first = next((index for index, node in enumerate(status.nodes) if node.phase != "Succeeded"), 0)
        nodes = status.nodes[max(0, min(first, len(status.nodes) - room)) :][:room]
        self._live.update(
            Text.from_ansi(f"{table(nodes)}\n{status.message}" if nodes else status.message), refresh=True
        )

    def say(self, line: str) -> None:
        self._live.console.out(line, highlight=False)
