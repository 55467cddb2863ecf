"""`merge` and `read` of a Delta table, beside deltalake alone. Each contender starts as a new process."""

import shutil
import sys

import duckdb
from deltalake import DeltaTable

from benchmarks.against_peers import generate
from benchmarks.contenders import run_here
from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, query, save
from tests.cluster.harness import call

_KEYS = ["l_orderkey", "l_linenumber"]
_CHANGED = "l_orderkey % 101 = 0"
_DRONE = {"resources": {"limits": {"memory": "2Gi"}}}
_BARE = """
import pyarrow as pa, pyarrow.parquet as pq, deltalake
def rows(name):
    file = pq.ParquetFile(name)
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
def merge(source, table):
    on = "s.l_orderkey = t.l_orderkey AND s.l_linenumber = t.l_linenumber"
    differs = " OR ".join(f"(s.{name} IS DISTINCT FROM t.{name})" for name in source.schema.names)
    merger = deltalake.DeltaTable(table).merge(source, on, "s", "t")
    merger.when_matched_update_all(differs).when_not_matched_insert_all().execute()
def read(table, name):
    batches = pa.RecordBatchReader.from_stream(deltalake.DeltaTable(table).scan())
    with pq.ParquetWriter(name, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
"""


def delta(kubectl, rounds):
    kubectl.cool_down()
    compare(kubectl.space.data / "delta", rounds)


def compare(data, rounds, scale=1):
    generate(data, scale, ["parquet"], "--tables=lineitem")
    first, ours, theirs = data / "lineitem.parquet", data / "ours", data / "theirs"
    second, third = data / "second.parquet", data / "third.parquet"
    duckdb.execute("SET enable_progress_bar = false")
    edited = f"SELECT * REPLACE (if({_CHANGED}, '{{}}', l_comment) AS l_comment) FROM '{first}'"
    duckdb.execute(f"COPY ({edited.format('second')}) TO '{second}'")
    duckdb.execute(f"COPY ({edited.format('third')} WHERE {_CHANGED}) TO '{third}'")
    expected = duckdb.sql(edited.format("third"))
    jobs = {
        "first load": (f"deltalake.write_deltalake('{theirs}', rows('{first}'))", _merge(first)),
        "1% changed, all given": (f"merge(rows('{second}'), '{theirs}')", _merge(second)),
        "1% changed, 1% given": (f"merge(rows('{third}'), '{theirs}')", _merge(third)),
        "read": (
            f"read('{theirs}', '{data}/theirs.parquet')",
            graph("delta", node("rows", read={"path": str(theirs)}), save("rows"), drone=_DRONE),
        ),
    }
    board = Scoreboard(f"A Delta table of {query('count(*)', first)[0][0]:,} rows, by graphfarm run")
    for _ in range(rounds):
        for table in (ours, theirs):
            shutil.rmtree(table, ignore_errors=True)
        for job, (code, manifest) in jobs.items():
            with board.timing(f"{job}: deltalake"):
                call(sys.executable, "-c", _BARE + code)
            with board.timing(f"{job}: graphfarm"):
                run_here(manifest, data)
        assert DeltaTable(ours).version() == 2
        results = [duckdb.from_arrow(DeltaTable(table).scan()) for table in (ours, theirs)]
        for result in (*results, duckdb.read_parquet(str(data / "rows.parquet"))):
            assert _digest(result, expected) == _digest(expected, expected)
    board.show()
    for job in jobs:
        verdict(f"{job}, over deltalake", board[f"{job}: deltalake"] / board[f"{job}: graphfarm"], at_least=0.8)


def _merge(file):
    nodes = node("rows", read={"path": file.name}), node("stored", "rows", merge={"path": "ours", "keys": _KEYS})
    return graph("delta", *nodes, drone=_DRONE)


def _digest(rows, like):
    values = ", ".join(f"{name}::{datatype}" for name, datatype in zip(like.columns, like.types, strict=True))
    return rows.aggregate(f"count(*), sum(hash({values}))").fetchall()
