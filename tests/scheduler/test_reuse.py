"""What a retry leaves out."""

import pytest

from graphfarm.api.status import Phase
from graphfarm.scheduler.facts import Proof
from graphfarm.scheduler.progress import Progress
from graphfarm.scheduler.reuse import Reuse
from tests.scheduler.builders import node, plan, sink

PLAN = plan(
    node("in"),
    sink("first", "in"),
    node("again", after=["first"]),
    sink("second", "again"),
    sink("third", "in"),
    transport="Volume",
)
ALL = {stage.name: Proof(7) for stage in PLAN.stages}


@pytest.mark.parametrize(
    ("unfinished", "changed", "to_run"),
    [
        (None, None, set()),
        ("third", None, {"third", "in"}),
        ("second", None, {"second", "again"}),
        (None, "first", {"first", "in", "again", "second"}),
        (None, "in", set(ALL)),
    ],
)
def test_what_follows_a_change_runs_again_and_so_does_what_it_reads_from(unfinished, changed, to_run):
    progress = Progress(PLAN, True, Reuse(PLAN, {name: proof for name, proof in ALL.items() if name != unfinished}))
    for stage in list(progress.reuse.unchecked):
        assert not progress.due, "nothing runs before all files are checked"
        progress.check(stage, 8 if stage.name == changed else 7)
    assert {region.name for region, state in progress.regions.items() if not state.is_reused} == to_run
    assert bool(progress.due) == bool(to_run)


def test_a_retry_can_be_cancelled_while_it_checks():
    progress = Progress(PLAN, True, Reuse(PLAN, ALL))
    progress.end(Phase.CANCELLED, "cancelled")
    assert not (progress.reuse.unchecked or progress.unsettled or progress.due)
