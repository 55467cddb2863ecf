"""Sums up what drones have measured of spools, for each edge that the user wrote and that crosses stages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from graphfarm.api.status import EdgeStatus
from graphfarm.compiler.plan import Edge, Plan, Stage
from graphfarm.runtime.wire import channel_name
from graphfarm.scheduler.progress import Progress
from graphfarm.scheduler.state import Run

_ALL_EDGES = 100_000  # bytes, to keep the object well within what the API server stores
_BESIDES_NAMES = 100  # the most that an entry takes as JSON

_Link = tuple[str, str]  # `node.port`, and the node that reads it
# One input of one step. Each of its parts has rows that no other has, and reaches one reader or is copied to several.
_Copies = list[tuple[Edge, str]]  # with the name of each one's channel
_Input = list[_Copies]


class _Figures(NamedTuple):
    rows: int
    backlog: int
    rate: float


_layouts: WeakKeyDictionary[Plan, dict[_Link, list[_Input]]] = WeakKeyDictionary()


def edges(run: Run) -> list[EdgeStatus]:
    """Those whose producers have started. If they are too many, the ones with most backlog or speed are kept."""
    found, room, kept = list(_edges(run)), _ALL_EDGES, set()
    for edge in sorted(found, key=lambda edge: (-edge.backlog_bytes, -(edge.rows_per_second or 0))):
        if (room := room - len(edge.from_) - len(edge.to) - _BESIDES_NAMES) < 0:
            break
        kept.add(id(edge))
    return [edge for edge in found if id(edge) in kept]


def _edges(run: Run) -> Iterator[EdgeStatus]:
    progress, plan = run.progress, run.job.plan
    if plan not in _layouts:
        _layouts[plan] = _layout(plan)
    stored = {(edge.from_, edge.to): edge for edge in run.job.stored.edges} if run.job.stored else {}
    for link, inputs in _layouts[plan].items():
        producers = [progress.stages[copies[0][0].producer] for copies in inputs[0]]
        if not any(producer.has_started or producer.has_finished for producer in producers):
            continue
        # Several rounds of a node may read the same rows.
        rows, backlog, rate = map(max, zip(*(_of_input(progress, parts) for parts in inputs), strict=True))
        if any(producer.has_finished and not producer.traffic for producer in producers):
            if link not in stored:
                continue  # another run did the work, or an earlier operator had no room for it
            rows = max(rows, stored[link].rows)
            if any(_is_awaited(progress, copies[0][0]) for parts in inputs for copies in parts):
                backlog = max(backlog, stored[link].backlog_bytes)
        is_running = run.finished_at is None and any(_is_flowing(progress, copies[0][0]) for copies in inputs[0])
        yield EdgeStatus(
            from_=link[0],
            to=link[1],
            rows=rows,
            rows_per_second=round(rate) if is_running else None,
            backlog_bytes=backlog,
        )


def _of_input(progress: Progress, parts: _Input) -> _Figures:
    backlog, rate = 0, 0.0
    rows = sum(_rows_before_takeover(progress, stage) for stage in {copies[0][0].producer for copies in parts})
    for copies in parts:
        producer = progress.stages[copies[0][0].producer]
        if producer.traffic and (flow := producer.traffic.written.get(copies[0][1])):
            rows += flow.rows
            rate += flow.rows_per_second if _is_flowing(progress, copies[0][0]) else 0
            backlog += max(_backlog(progress, edge, channel) for edge, channel in copies)
    return _Figures(rows, backlog, rate)


def _rows_before_takeover(progress: Progress, stage: Stage) -> int:
    """Of a task whose result went to an earlier operator, only the sum over all ports is known."""
    state = progress.stages[stage]
    is_known = state.has_finished and not state.traffic and len({edge.port for edge in stage.outputs}) == 1
    return (state.rows or 0) if is_known else 0


def _backlog(progress: Progress, edge: Edge, channel: str) -> int:
    """A writer that runs knows best: its reader's figure is from another moment."""
    writer, reader = progress.stages[edge.producer], progress.stages[edge.consumer]
    if not writer.traffic or not _is_awaited(progress, edge):
        return 0
    flow = writer.traffic.written[channel]
    read = reader.traffic.read.get(channel, 0) if reader.traffic and writer.has_finished else 0
    return min(flow.unread, flow.bytes - read)


def _is_flowing(progress: Progress, edge: Edge) -> bool:
    producer = progress.stages[edge.producer]
    return producer.has_started and not producer.has_finished and progress.regions[edge.producer.region].state == "Open"


def _is_awaited(progress: Progress, edge: Edge) -> bool:
    is_to_come = progress.regions[edge.consumer.region].state in ("Waiting", "Open")
    return is_to_come and not progress.stages[edge.consumer].has_finished


def _layout(plan: Plan) -> dict[_Link, list[_Input]]:
    written = {(source.node, source.port, step.name) for step in plan.steps for source in step.inputs}
    links: defaultdict[_Link, defaultdict[object, defaultdict[object, _Copies]]]
    links = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for edge in plan.edges:
        node, _, round_ = edge.producer.root.name.partition(":")
        port = round_ or edge.port  # the round that puts a port back in order has its name
        reader = edge.step.partition(":")[0]
        if edge.way != "NONE" and (node, port, reader) in written:
            part = edge.producer if edge.way == "ALL" else edge
            links[f"{node}.{port}", reader][edge.step, edge.position][part].append((edge, channel_name(edge)))
    return {link: [list(parts.values()) for parts in inputs.values()] for link, inputs in links.items()}
