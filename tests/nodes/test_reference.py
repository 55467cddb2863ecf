"""docs/nodes.md is current, and its examples work."""

from pathlib import Path

import pytest
import yaml

from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm_nodes.registry import NODE_TYPES
from tests.nodes.graphs import RunGraph, reader
from tests.servers.webhook import webhook_server
from tools import node_reference

FILES = {
    "orders.csv": "id,customer,amount\n1,ann,10.00\n2,bob,25.50\n3,ann,40.00\n4,cy,30.00\n",
    "payments.csv": "id,amount\n1,10.00\n2,20.00\n3,40.00\n9,5.00\n",
}
AT_LEAST = {
    "inputs": ["rows"],
    "parameters": [{"name": "amount"}],
    "nodes": [{"name": "large", "from": ["rows"], "filter": {"where": "amount >= $amount"}}],
    "outputs": [{"name": "out", "from": "large"}],
}
ROWS = {"aggregate": 1, "diff": 1, "distinct": 3, "filter": 3, "head": 2, "join": 1, "union": 8, "use": 2, "xref": 1}
"""How many rows some of the examples give."""


def test_the_page_is_current() -> None:
    assert node_reference.PAGE.read_text() == node_reference.render(), "run: python tools/node_reference.py"


@pytest.mark.parametrize("name", NODE_TYPES)
def test_example(name: str, run_graph: RunGraph, tmp_path: Path) -> None:
    for file, text in FILES.items():
        (tmp_path / file).write_text(text)
    nodes = yaml.load(NODE_TYPES[name].example, KubectlLoader)
    assert any(name in node for node in nodes)

    spec = {"nodes": [reader("orders", "csv"), reader("payments", "csv"), *nodes]}
    with webhook_server() as hook:
        drone = {"env": [{"name": "ORDERS_WEBHOOK", "value": hook.url}]} if name == "notify" else {}
        status = run_graph(spec | {"drone": drone}, tmp_path, None, {"at-least": AT_LEAST})

    assert status.phase == "Succeeded", status.message
    [rows] = [node.rows for node in status.nodes if node.name.startswith("result")]
    assert rows == ROWS[name] if name in ROWS else rows > 0
