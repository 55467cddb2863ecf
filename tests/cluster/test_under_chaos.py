from benchmarks.chaos import WEIGHTS, unleash
from tests.waiting import eventually


def test_each_kind_of_fault_leaves_outputs_right_quotas_kept_and_no_litter(testcluster, space):
    outcome = unleash(space, list(WEIGHTS), seed=1, pause=1.5)
    assert outcome["problems"] == []
    assert set(outcome["faults"]) == set(WEIGHTS) and outcome["runs"] >= 3
    eventually(lambda: not any(node["spec"].get("taints") for node in testcluster.items("nodes")))
    testcluster.install()
