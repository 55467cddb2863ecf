"""A bad manifest is refused with the place of the fault, and where it can with a guess at what was meant."""

from pathlib import Path

import pytest
import yaml

from graphfarm.api.problems import ManifestError
from tests.compiler.manifests import plan

REFUSALS = yaml.safe_load(Path(__file__).with_name("refusals.yaml").read_text())


@pytest.mark.parametrize(
    ("node", "says"), [pytest.param(case["node"], case["says"], id=case["node"]) for case in REFUSALS]
)
def test_refusal(node: str, says: str) -> None:
    with pytest.raises(ManifestError) as refusal:
        plan(f"parameters: [{{name: day}}]\nnodes: [{{name: calls, read: {{path: calls.csv}}}}, {node}]", day="1")

    [problem] = refusal.value.problems
    assert says in str(problem)


def test_too_many_nodes() -> None:
    nodes = ", ".join(f"{{name: n{number}, sql: {{query: SELECT 1}}}}" for number in range(2001))

    with pytest.raises(ManifestError, match=r"spec\.nodes: has 2,001 entries, but the limit is 2,000"):
        plan(f"nodes: [{nodes}]")
