"""`keep`, and reading what another run has kept."""

from decimal import Decimal

import pyarrow as pa
import pytest

from graphfarm.local.kept import last_status
from tests.nodes.graphs import MODES, writer

IDS = {"name": "ids", "sql": {"query": "SELECT range AS id, 'n' || range AS name FROM range(10)"}}
SMALL = {"name": "small", "from": ["ids"], "filter": {"where": "id < 3"}, "keep": True}


def kept(status, data, output):
    return pa.ipc.open_file(data / status.kept(output).target).read_all().to_pydict()


@pytest.mark.parametrize("parallelism", [None, 3])
@pytest.mark.parametrize("mode", MODES)
def test_every_port_and_column_is_kept_in_order_whatever_the_graph_uses(run_graph, tmp_path, mode, parallelism):
    total = {"name": "total", "from": ["small"], "aggregate": {"columns": ["sum(id)::INT AS id"]}, "keep": True}
    status = run_graph({"nodes": [IDS, SMALL | {"parallelism": parallelism}, total], **MODES[mode]}, tmp_path)

    assert [(node.name, node.phase) for node in status.nodes] == [
        (name, "Succeeded") for name in ("ids", "small", "total")
    ]
    assert kept(status, tmp_path, "small") == {"id": [0, 1, 2], "name": ["n0", "n1", "n2"]}
    assert kept(status, tmp_path, "small.rejects")["id"] == list(range(3, 10))
    assert kept(status, tmp_path, "total.out") == {"id": [3]}
    assert {output.name: output.rows for output in status.outputs} == {
        "small.out": 3,
        "small.rejects": 7,
        "total.out": 1,
    }
    assert [node.rows for node in status.nodes[1:]] == [3, 1]
    assert last_status(tmp_path, "test") == status


def test_the_rows_that_fail_a_node_are_kept_and_its_region_still_publishes_nothing(run_graph, tmp_path):
    check = {"name": "check", "from": ["small"], "check": {"rules": ["id > 0"]}}
    status = run_graph({"nodes": [IDS, writer("ids"), SMALL, check]}, tmp_path)

    assert status.message.startswith("node 'check'")
    assert kept(status, tmp_path, "small")["id"] == [0, 1, 2]
    assert not (tmp_path / "out").exists()


def test_a_composite_keeps_its_outputs_under_its_own_name(run_graph, tmp_path):
    part = {"inputs": ["ids"], "nodes": [SMALL], "outputs": [{"name": "large", "from": "small.rejects"}]}
    use = {"name": "part", "from": ["ids"], "use": {"graph": "part"}, "keep": True}
    status = run_graph({"nodes": [IDS, use]}, tmp_path, None, {"part": part})

    assert (
        kept(status, tmp_path, "part")["id"] == kept(status, tmp_path, "part/small.rejects")["id"] == list(range(3, 10))
    )


def test_another_graph_reads_a_kept_output_with_its_types(run_graph, tmp_path):
    values = "1.10::DECIMAL(9, 2) AS money, '007' AS code, 9007199254740993::HUGEINT AS big, [1, NULL] AS l"
    run_graph({"nodes": [{"name": "one", "sql": {"query": f"SELECT {values}"}, "keep": True}]}, tmp_path, name="first")
    read = {"name": "again", "read": {"run": "first", "output": "one"}, "keep": True}
    status = run_graph({"nodes": [read]}, tmp_path)

    assert kept(status, tmp_path, "again") == {
        "money": [Decimal("1.10")],
        "code": ["007"],
        "big": [2**53 + 1],
        "l": [[1, None]],
    }


@pytest.mark.parametrize(
    ("query", "source", "says"),
    [
        ("SELECT error('no luck')", {"run": "first", "output": "one"}, "run 'first' failed: node 'one': no luck"),
        ("SELECT 1", {"run": "first", "output": "onee"}, "it has kept no output 'onee'"),
        ("SELECT 1", {"run": "other", "output": "one"}, "no other Graph 'other' has kept anything here"),
    ],
)
def test_reading_what_is_not_there_fails_with_the_cause(run_graph, tmp_path, query, source, says):
    run_graph({"nodes": [{"name": "one", "sql": {"query": query}, "keep": True}]}, tmp_path, name="first")
    status = run_graph({"nodes": [{"name": "again", "read": source}]}, tmp_path)

    assert (status.phase, says in status.message) == ("Failed", True), status.message


def test_a_graphs_next_run_replaces_what_it_has_kept(run_graph, tmp_path):
    run_graph({"nodes": [IDS, SMALL]}, tmp_path)
    run_graph({"nodes": [IDS]}, tmp_path)

    assert not list(tmp_path.iterdir())
