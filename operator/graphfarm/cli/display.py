"""Shows a run as it goes: live tables on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from graphfarm.api.status import EdgeStatus, GraphRunStatus, NodeStatus
from graphfarm.cli.terminal import counted, inert, say, size, table

if TYPE_CHECKING:
    from rich.live import Live

_TRAFFIC_EVERY = 10.0  # seconds, where lines cannot be redrawn


class Display(Protocol):
    def show(self, status: GraphRunStatus, bottleneck: EdgeStatus | None) -> None: ...

    def say(self, line: str) -> None: ...


@contextmanager
def open_display() -> Iterator[Display]:
    if not sys.stdout.isatty():
        yield _Lines()
        return
    from rich.live import Live

    with Live(transient=True, auto_refresh=False) as live:
        yield _LiveTables(live)


def node_table(nodes: Sequence[NodeStatus]) -> str:
    def cells(node: NodeStatus) -> tuple[str, ...]:
        notes = [
            f"{node.rejects:,} rejected" if node.rejects else "",
            f"{node.attempts} attempts" * (node.attempts > 1),
        ]
        notes.append((node.message or "") if node.phase != "Failed" else "")
        seconds = "" if node.seconds is None else f"{node.seconds:.2f}"
        return node.name, node.phase, _number(node.rows), seconds, ", ".join(filter(None, notes)).partition("\n")[0]

    return table([("NODE", "PHASE", "ROWS", "SECONDS", ""), *map(cells, nodes)], right=(2, 3), phase=1)


def edge_table(edges: Sequence[EdgeStatus], bottleneck: EdgeStatus | None) -> str:
    def cells(edge: EdgeStatus) -> tuple[str, ...]:
        backlog = size(edge.backlog_bytes) if edge.backlog_bytes else ""
        note = f"<- bottleneck: {edge.to}" if edge == bottleneck else ""
        return edge.from_, edge.to, _number(edge.rows), _number(edge.rows_per_second), backlog, note

    return table([("FROM", "TO", "ROWS", "ROWS/S", "BACKLOG", ""), *map(cells, edges)], right=(2, 3, 4))


def say_outputs(status: GraphRunStatus, folder: Path | None = None) -> None:
    """`folder` stands for the volume."""
    for output in status.outputs:
        rows = "its rows" if output.rows is None else counted(output.rows, "row")
        is_file = folder and (folder / output.target).exists()
        place = folder / output.target if folder and is_file else output.target
        say(f"Kept {rows} of {output.name}" if output.is_kept else f"Wrote {rows} to {place}")


def _number(number: int | None) -> str:
    return "" if number is None else f"{number:,}"


class _Lines:
    def __init__(self) -> None:
        self._phases: dict[str, str] = {}
        self._waiting, self._traffic_at = "", time.monotonic()

    def show(self, status: GraphRunStatus, bottleneck: EdgeStatus | None) -> None:
        if status.phase.is_final:
            return
        if status.message.startswith("Waiting") and status.message != self._waiting:
            self._waiting = status.message
            say(status.message)
        for node in status.nodes:
            if node.phase != "Staged" and self._phases.get(node.name, "Pending") != node.phase:
                self._phases[node.name] = node.phase
                say(f"{node.name}: {node.phase}")
        if (busy := _busy(status.edges)) and time.monotonic() > self._traffic_at + _TRAFFIC_EVERY:
            self._traffic_at = time.monotonic()
            say(edge_table(busy, bottleneck))

    def say(self, line: str) -> None:
        say(line)


class _LiveTables:
    def __init__(self, live: "Live") -> None:
        self._live = live

    def show(self, status: GraphRunStatus, bottleneck: EdgeStatus | None) -> None:
        from rich.text import Text

        room = max(self._live.console.height - 5, 2)
        edges = sorted(_busy(status.edges), key=lambda edge: edge != bottleneck)[: room // 2]
        room -= len(edges)
        first = next((index for index, node in enumerate(status.nodes) if node.phase != "Succeeded"), 0)
        nodes = status.nodes[max(0, min(first, len(status.nodes) - room)) :][:room]
        parts = [nodes and node_table(nodes), edges and "\n" + edge_table(edges, bottleneck), inert(status.message)]
        self._live.update(Text.from_ansi("\n".join(str(part) for part in parts if part)), refresh=True)

    def say(self, line: str) -> None:
        self._live.console.out(inert(line), highlight=False)


def _busy(edges: Sequence[EdgeStatus]) -> list[EdgeStatus]:
    return [edge for edge in edges if edge.rows_per_second is not None or edge.backlog_bytes]
