"""The partitions of a node shuffle records between servers."""

import shutil

import duckdb
import pytest

from tests.cluster.census import census
from tests.cluster.graphs import graph, node, node_of, query, save

TOTALS = ["count(*) AS items", "sum(l_extendedprice * (1 - l_discount)) AS revenue"]


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_a_partitioned_join_and_aggregate_equal_duckdb(space, tpch_1, transport):
    db = duckdb.connect()
    for table in ("lineitem", "orders"):
        shutil.copy(tpch_1 / f"{table}.parquet", space.data)
        db.read_parquet(str(tpch_1 / f"{table}.parquet")).create_view(table)
    expected = db.sql(
        f"SELECT o_custkey, {', '.join(TOTALS)} FROM lineitem JOIN orders ON l_orderkey = o_orderkey "
        "GROUP BY o_custkey ORDER BY revenue DESC, o_custkey"
    ).fetchall()
    space.apply(
        graph(
            "revenue",
            node("lineitem", read={"path": "lineitem.parquet"}, parallelism=4),
            node("orders", read={"path": "orders.parquet"}, parallelism=2),
            node("items", "lineitem", "orders", join={"keys": ["l_orderkey = o_orderkey"]}, parallelism=4),
            node("totals", "items", aggregate={"by": ["o_custkey"], "columns": TOTALS}, parallelism=4),
            node("ranked", "totals", sort={"by": ["revenue DESC", "o_custkey"]}, parallelism=2),
            save("ranked"),
            transport=transport,
            farm=space.farm(1, 1, 1),
        )
    )
    with census(space) as drones:
        status = space.finish("revenue", timeout=300)
    assert status["phase"] == "Succeeded"
    assert query("*", space.data / "ranked.parquet") == expected
    assert (node_of(status, "lineitem")["rows"], node_of(status, "totals")["rows"]) == (6_001_215, len(expected))
    assert len({pod["spec"].get("nodeName") for pod in drones.seen.values()} - {None}) > 1
