"""Large plans."""

import sys
from collections import deque

import pytest

from graphfarm.runtime.report import report
from graphfarm.scheduler import actions, events
from graphfarm.scheduler.core import Scheduler
from graphfarm.scheduler.facts import Outcome, Result, Server
from tests.scheduler.builders import chain, farm, job, node, parallel, plan, sink


def run_through(graph, **result):
    """Every task ends at once with that result. Invariants and status would each cost a pass over the plan."""
    scheduler, now = Scheduler(lambda job: "drone"), 0.0
    setup = [events.ServerChanged("a", Server("a")), events.FarmChanged("default", farm(1))]
    scheduler.handle(setup, now)
    answers = deque(scheduler.handle([events.RunSubmitted(job("r", graph, stops_on_failure=False))], now))
    run = scheduler.runs["r"]
    while not run.phase.is_final:
        match answers.popleft() if answers else None:
            case actions.Launch():
                happened = [events.DroneConnected("drone")]
            case actions.Start(task=task):
                happened = [events.TaskEnded("drone", Result(task, **result))]
            case actions.Store(is_urgent=True):
                happened = [events.RunStored("r", run.progress.revision)]
            case None:
                happened, now = [], scheduler.next_wake
            case _:
                continue
        answers += scheduler.handle(happened, now)
    return run


def count_lines(function):
    """Unlike a time, this is the same on every machine."""
    lines, before = 0, sys.gettrace()

    def trace(*_):
        nonlocal lines
        lines += 1
        return trace

    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(before)
    return lines


def fan_out(count, **settings):
    return plan(node("in"), *(sink(f"n{index}", "in") for index in range(1, count)), **settings)


@pytest.mark.parametrize(
    ("shape", "settings", "outcome"),
    [
        (chain, {}, Outcome.DONE),
        (chain, {"transport": "Volume"}, Outcome.DONE),
        (fan_out, {}, Outcome.DONE),
        (fan_out, {"transport": "Volume"}, Outcome.DONE),
        (parallel, {"retries": 1}, Outcome.FAILED),
    ],
)
def test_work_grows_linearly_up_to_2000_stages(shape, settings, outcome):
    small, large = shape(200, **settings), shape(2000, **settings)
    few, many = (count_lines(lambda graph=graph: run_through(graph, outcome=outcome)) for graph in (small, large))
    assert many < 12 * few


@pytest.mark.parametrize("text", ["x", "語", "\x01"])
def test_2000_long_failures_fit_in_a_status(text):
    graph = plan(*(node(f"a-node-with-a-rather-long-name-{index}") for index in range(2000)))
    status = report(run_through(graph, outcome=Outcome.FAILED, message=text * 50_000, log=text * 50_000))
    assert [node.phase for node in status.nodes] == ["Failed"] * 2000
    # Of 1.5 MiB, the snapshot may take 600,000 bytes and the edges 100,000.
    assert len(status.model_dump_json(by_alias=True, exclude_none=True).encode()) < 800_000
