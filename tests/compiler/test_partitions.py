import json

import pytest

from graphfarm.api.problems import ManifestError
from graphfarm.cli.plan import as_json, as_mermaid, as_text
from tests.compiler.manifests import plan

TOTALS = """
nodes:
  - {name: calls, sql: {query: SELECT 1 AS id}}
  - {name: long, from: [calls], parallelism: 2, filter: {where: id > 0}}
  - {name: totals, from: [long], parallelism: 2, aggregate: {by: [id], columns: [count(*) AS calls]}}
  - {name: large, from: [totals], parallelism: 2, filter: {where: calls > 1}}
  - {name: report, from: [large], write: {path: out.csv}}
"""


def edges(text):
    return [f"{edge.producer.name} {edge.way} {edge.consumer.name}" for edge in plan(text).edges]


def test_neighbours_fuse_and_only_subtotals_are_shuffled():
    assert as_text("totals", plan(TOTALS)).splitlines() == [
        "totals: 5 nodes, 6 stages, 1 regions",
        "region 1",
        "  stage calls (sql)",
        "  stage long (filter), totals:subtotals (subtotal), in 2 partitions",
        "    from calls.out by Stream, shared out",
        "  stage totals (combine), large (filter), in 2 partitions",
        "    from totals:subtotals.out by Stream, shuffled by #1",
        "  stage report (write)",
        "    from large.out by Stream, gathered",
    ]


def test_the_other_styles_show_partitions():
    last = json.loads(as_json("totals", plan(TOTALS)))["stages"][-2]
    assert (last["name"], last["partition"], last["partitions"]) == ("large#1", 1, 2)
    assert as_mermaid("totals", plan(TOTALS)).count('["2 partitions"]') == 2


def test_unfused_neighbours_connect_one_to_one():
    assert [edge for edge in edges(f"{TOTALS}fuse: false") if edge.startswith("long")] == [
        "long#0 ALL totals:subtotals#0",
        "long#1 ALL totals:subtotals#1",
    ]


@pytest.mark.parametrize(("reader", "way"), [("write: {path: out.csv}", "CUT"), ("sort: {by: [id]}", "DEAL")])
def test_rows_wait_to_be_cut_only_where_their_order_shows(reader, way):
    text = f"""
        nodes:
          - {{name: a, sql: {{query: SELECT 1 AS id}}}}
          - {{name: b, from: [a], parallelism: 2, filter: {{where: id > 0}}}}
          - {{name: c, from: [b], {reader}}}
    """
    assert edges(text)[:2] == [f"a {way} b#0", f"a {way} b#1"]


def test_a_side_that_is_known_to_be_small_is_broadcast():
    assert edges("""
        nodes:
          - {name: a, sql: {query: SELECT 1 AS id}}
          - {name: few, from: [a], head: {rows: 10}}
          - {name: b, from: [a, few], parallelism: 2, join: {keys: [id]}}
    """)[1:] == ["a DEAL b#0", "a DEAL b#1", "few ALL b#0", "few ALL b#1"]


def test_a_node_that_is_after_another_waits_for_all_its_partitions():
    waiting = plan(f"{TOTALS}  - {{name: z, after: [large], sql: {{query: SELECT 1}}}}").by_name["z"]
    assert [stage.name for stage in waiting.after] == ["large#0", "large#1"]


@pytest.mark.parametrize(
    ("length", "node", "says"),
    [
        (32, "exec: {command: [cat]}", "2,000 stages"),
        (6, "aggregate: {by: [id], columns: [count(*) AS rows]}", "20,000 edges"),
    ],
)
def test_a_plan_is_bounded(length, node, says):
    chain = "".join(f"\n- {{name: n{at + 1}, from: [n{at}], parallelism: 64, {node}}}" for at in range(length))
    with pytest.raises(ManifestError, match=f"its partitions make more than {says}"):
        plan(f"nodes:\n- {{name: n0, sql: {{query: SELECT 1}}}}{chain}")
