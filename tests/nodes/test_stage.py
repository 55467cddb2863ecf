"""What a stage does with its edges, and with more rows than fit in one batch or in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pytest

from graphfarm_drone.stage import StepError
from graphfarm_drone.stage.edges import Stream
from tests.nodes.graphs import MODES, RunGraph, writer
from tests.nodes.stages import Pipe, run_chain, run_node

MIB = 2**20


def streamed(select: str) -> Pipe:
    reader = duckdb.connect().sql(select).to_arrow_reader(10_000)
    return Pipe(reader.schema, reader)


def test_columns_that_nobody_uses_stay_behind(tmp_path: Path) -> None:
    edge = run_node(tmp_path, {"sql": {"query": "SELECT 1 AS id, 'long text' AS note"}}, used=["id"])

    assert edge.schema.names == ["id"]
    described = run_node(tmp_path, {"sql": {"query": "SELECT id, typeof(note) AS type FROM i0"}}, [edge])
    assert described.open().read_all().to_pylist() == [{"id": 1, "type": "VARCHAR"}]


@pytest.mark.parametrize("settings", [{"sort": {"by": ["id"]}}, {"check": {"minRows": 1}}])
def test_a_broken_inlet_ends_the_stage_with_its_own_error(settings: dict[str, Any], tmp_path: Path) -> None:
    batch = pa.record_batch({"id": [1]})

    def batches() -> Iterator[pa.RecordBatch]:
        yield batch
        raise ConnectionResetError("the producer is gone")

    with pytest.raises(ConnectionResetError, match="the producer is gone"):
        run_node(tmp_path, settings, [Pipe(batch.schema, batches())])


def test_an_interval_that_arrow_cannot_hold_is_an_error(tmp_path: Path) -> None:
    with pytest.raises(StepError, match="an interval in 'span' has too many hours"):
        run_node(tmp_path, {"sql": {"query": "SELECT to_hours(2562048) AS span"}})


def test_an_arrow_type_that_duckdb_lacks_is_named(tmp_path: Path) -> None:
    with pytest.raises(StepError, match=r"'i0' gives a type that SQL lacks.*wide: decimal256\(45, 0\)"):
        run_node(tmp_path, {"head": {"rows": 1}}, [Pipe(pa.schema({"wide": pa.decimal256(45, 0)}))])


def test_a_second_scan_of_a_stream_is_an_error() -> None:
    db, batch = duckdb.connect(), pa.record_batch({"id": [1]})
    db.register("stream", Stream(batch.schema, [batch]))

    with pytest.raises(duckdb.Error, match="reads an input twice"):
        db.sql("FROM stream UNION ALL FROM stream").fetchall()


@pytest.mark.parametrize(("rows", "builds_from_stream"), [(10, True), (1_000_000, False)])
def test_a_join_is_built_from_its_smaller_side(rows: int, builds_from_stream: bool) -> None:
    db, reader = duckdb.connect(), streamed(f"SELECT range AS id FROM range({rows})").open()
    db.register("stream", stream := Stream(reader.schema, reader))
    stream.measure(MIB)

    [(_, plan)] = db.sql("EXPLAIN FROM range(1000) JOIN stream ON id = range").fetchall()

    assert (plan.index("RANGE") < plan.index("ARROW_SCAN")) is builds_from_stream  # that side is drawn on the right
    assert db.sql("SELECT count(*) FROM stream").fetchall() == [(rows,)]


def test_an_error_behind_a_stream_is_traced_by_its_position(tmp_path: Path) -> None:
    chain = [{"derive": {"columns": ["code::INTEGER AS number"]}}, {"filter": {"where": "number > 0"}}]
    rows = streamed("SELECT if(range = 400000, 'late', range::VARCHAR) AS code FROM range(500000)")

    with pytest.raises(StepError, match=r"node 'n0': Could not convert string 'late'"):
        run_chain(tmp_path, chain, [rows])


def test_an_error_behind_a_stream_without_a_position_names_the_suspects(tmp_path: Path) -> None:
    chain = [{"derive": {"columns": ["strptime(code, '%Y') AS made"]}}, {"sort": {"by": ["made"]}}]

    with pytest.raises(StepError, match=r"(?s)node 'n1': Could not parse .* one query with 'n0'"):
        run_chain(tmp_path, chain, [streamed("SELECT 'x' AS code")])


def test_the_deepest_stage(tmp_path: Path) -> None:
    result = run_chain(tmp_path, [{"derive": {"columns": ["id + 1 AS id"]}}] * 100, [streamed("SELECT 0 AS id")])

    assert result.open().read_all().to_pylist() == [{"id": 100}]


@pytest.mark.parametrize("kind", ["lookup", "join"])
def test_a_table_larger_than_memory(kind: str, tmp_path: Path) -> None:
    """The limit leaves DuckDB 128 MiB, and the second input has 200 MB."""
    rows = streamed("SELECT range * 1000 AS id FROM range(1000)")
    table = streamed("SELECT range AS id, repeat('x', 200) || range AS note FROM range(1000000)")

    result = run_node(tmp_path, {kind: {"keys": ["id"]}}, [rows, table], memory_limit=504 * MIB)

    assert sorted(result.open().read_all()["note"].to_pylist()) == sorted(f"{'x' * 200}{n * 1000}" for n in range(1000))


@pytest.mark.parametrize("mode", MODES)
def test_order_survives_many_batches_and_threads(mode: str, run_graph: RunGraph, tmp_path: Path) -> None:
    count, digits = 400_000, (0, 1, 2, 3, 5, 6, 7, 9)
    duckdb.sql(f"SELECT range AS id FROM range({count})").write_parquet(
        str(tmp_path / "ids.parquet"), row_group_size=20_000
    )
    nodes = [
        {"name": "ids", "read": {"path": "ids.parquet"}},
        {"name": "digits", "from": ["ids"], "derive": {"columns": ["id % 10 AS digit", "repeat('x', 30) AS filler"]}},
        {"name": "listed", "from": ["digits"], "filter": {"where": f"digit IN {digits}"}},
        {"name": "names", "sql": {"query": "SELECT range AS digit FROM range(10)"}},
        {"name": "named", "from": ["listed", "names"], "lookup": {"keys": ["digit"]}},
        {"name": "checked", "from": ["listed.rejects"], "check": {"minRows": 1}},
        {"name": "falling", "from": ["checked"], "sort": {"by": ["id DESC"]}},
        {"name": "title", "sql": {"query": "SELECT -1 AS id"}},
        {"name": "again", "read": {"path": "ids.parquet"}},
        {"name": "totals", "from": ["ids"], "aggregate": {"by": ["id % 3 AS digit"], "columns": ["-2 AS id"]}},
        {"name": "both", "from": ["title", "again", "totals", "named", "falling"], "union": {}},
    ]

    status = run_graph(MODES[mode] | {"nodes": [*nodes, writer("both")]}, tmp_path)

    assert status.phase == "Succeeded", status.message
    rising, falling = range(count), reversed(range(count))
    listed, others = [n for n in rising if n % 10 in digits], [n for n in falling if n % 10 not in digits]
    expected = [-1, *rising, -2, -2, -2, *listed, *others]
    assert duckdb.read_parquet(str(tmp_path / "out/both.parquet")).to_arrow_table()["id"].to_pylist() == expected


def test_a_node_that_nobody_reads_runs_and_counts_its_rows(run_graph: RunGraph, tmp_path: Path) -> None:
    status = run_graph({"nodes": [{"name": "leaf", "sql": {"query": "FROM range(7)"}}]}, tmp_path)

    assert [(node.name, node.rows) for node in status.nodes] == [("leaf", 7)]
