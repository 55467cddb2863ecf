"""A table's types last, so what looks like a date or an amount may not enter one as text."""

import pytest

from tests.nodes.graphs import failure, reader

BETWEEN = [
    {"filter": {"where": "true"}},
    {"select": {"columns": ["id", "value AS kept"]}},
    {"sql": {"query": "FROM rows"}},
]
SINKS = [
    {"merge": {"path": "table", "keys": ["id"]}},
    {"write": {"database": {"urlEnv": "UNSET"}, "table": "t", "mode": "append"}},
]


@pytest.mark.parametrize("sink", SINKS)
@pytest.mark.parametrize("between", BETWEEN)
@pytest.mark.parametrize(("values", "says"), [(["01/02/2027"], "dateFormat"), (["1.50", "2.25", "n/a"], "'n/a'")])
def test_the_read_says_what_is_in_doubt(run_graph, tmp_path, sink, between, values, says):
    (tmp_path / "rows.csv").write_text("id,value\n" + "".join(f"{id},{value}\n" for id, value in enumerate(values)))
    nodes = [
        reader("rows", "csv"),
        {"name": "next", "from": ["rows"]} | between,
        {"name": "end", "from": ["next"]} | sink,
    ]

    node, message = failure(run_graph({"nodes": nodes}, tmp_path))

    assert (node, says in message) == ("rows", True), message
