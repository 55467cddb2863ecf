"""What the peers share. Each takes a line `QUERY FORMAT` at a time, writes the result, and answers `@done`."""

import sys
from pathlib import Path

DATA = Path(sys.argv[1])
RESULT = DATA / "out/peer.parquet"
# The columns that each query uses, for peers that must be told.
COLUMNS = {
    "q01": {"lineitem": "l_returnflag l_linestatus l_quantity l_extendedprice l_discount l_tax l_shipdate"},
    "q03": {
        "customer": "c_custkey c_mktsegment",
        "orders": "o_orderkey o_custkey o_orderdate o_shippriority",
        "lineitem": "l_orderkey l_extendedprice l_discount l_shipdate",
    },
    "q09": {
        "part": "p_partkey p_name",
        "supplier": "s_suppkey s_nationkey",
        "lineitem": "l_orderkey l_partkey l_suppkey l_quantity l_extendedprice l_discount",
        "partsupp": "ps_partkey ps_suppkey ps_supplycost",
        "orders": "o_orderkey o_orderdate",
        "nation": "n_nationkey n_name",
    },
    "q18": {
        "customer": "c_custkey c_name",
        "orders": "o_orderkey o_custkey o_orderdate o_totalprice",
        "lineitem": "l_orderkey l_quantity",
    },
}
MONEY = {"l_quantity", "l_extendedprice", "l_discount", "l_tax", "ps_supplycost", "o_totalprice"}
Q3_COLUMNS = ["l_orderkey", "revenue", "o_orderdate", "o_shippriority"]
Q18_COLUMNS = ["c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "quantity"]


def sql_of(query):
    return (Path(__file__).parents[2] / "tests/nodes/tpch.sql").read_text().split(";")[int(query[1:]) - 1]


def serve(answer):
    for line in sys.stdin:
        answer(*line.split())
        print("@done", flush=True)
