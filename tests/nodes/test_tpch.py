"""The TPC-H graphs, made of built-in nodes, against DuckDB's answer to the plain SQL."""

from itertools import repeat
from pathlib import Path

import duckdb
import pytest
import yaml

from graphfarm.api.yaml_dialect import KubectlLoader
from tests.nodes.graphs import MODES, RunGraph, partitioned

GRAPHS = Path(__file__).parents[2] / "benchmarks/tpch"
QUERIES = Path(__file__).with_name("tpch.sql").read_text().split(";")


@pytest.mark.parametrize(
    ("number", "mode", "partitions"),
    [
        *((number, mode, 1) for number in range(1, 23) for mode in ("fused", ("volume", "stream")[number % 2])),
        (1, "fused", 4),
        (3, "fused", 4),
        (3, "volume", 2),
    ],
)
def test_query(number: int, mode: str, partitions: int, run_graph: RunGraph, tpch: Path, tmp_path: Path) -> None:
    db = duckdb.connect()
    for table in tpch.glob("*.parquet"):
        (tmp_path / table.name).symlink_to(table)
        db.read_parquet(str(table)).create_view(table.stem)
    expected = db.sql(QUERIES[number - 1])
    spec = yaml.load((GRAPHS / f"q{number:02}.yaml").read_text(), KubectlLoader)["spec"]
    if partitions > 1:
        spec["nodes"] = partitioned(spec["nodes"], repeat(partitions))

    status = run_graph(spec | MODES[mode], tmp_path)

    assert status.phase == "Succeeded", status.message
    actual = db.read_parquet(str(tmp_path / f"out/q{number:02}.parquet"))
    assert actual.columns == expected.columns
    rows = expected.fetchall()
    assert rows[0][0] is not None
    assert actual.fetchall() == [
        tuple(pytest.approx(value, rel=1e-12) if isinstance(value, float) else value for value in row) for row in rows
    ]
