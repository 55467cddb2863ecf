"""Quota, progress and single commit, over random histories. benchmarks/histories.py runs many more."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.scheduler.simulation.history import RULES, History

SEEDS = st.integers(0, 2**32 - 1)


class Histories(RuleBasedStateMachine):
    history = None

    @initialize(seed=SEEDS)
    def begin(self, seed):
        self.history = History(seed)

    def teardown(self):
        if self.history:
            self.history.conclude()


def _as_rule(happening):
    def apply(self, seed):
        self.history.apply(happening, seed)

    apply.__name__ = happening.__name__
    return rule(seed=SEEDS)(apply)


for _happening in RULES:
    setattr(Histories, _happening.__name__, _as_rule(_happening))

TestHistories = Histories.TestCase
TestHistories.settings = settings(
    max_examples=100,
    stateful_step_count=25,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
