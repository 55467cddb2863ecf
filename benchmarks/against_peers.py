"""TPC-H and a Python node, beside Dask, Ray Data, Spark and bare DuckDB."""

import datetime
import math
import os
import sys
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from benchmarks.contenders import Peer, run_here
from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, save
from tests.cluster.harness import ROOT, call

PEERS = os.environ.get("GRAPHFARM_PEERS", "dask ray spark").split()
_OUT_OF_THE_RACE = 1.3  # a peer that is this much slower than the best, cold and warm, is not timed again
_SHOUT = """
import pyarrow as pa, pyarrow.compute as pc
def process(items):
    for batch in items:
        yield pa.table({"key": batch["l_orderkey"], "loud": pc.utf8_upper(batch["l_comment"])})
"""


def generate(data, scale=1, formats=("parquet", "csv"), *options):
    for extension in formats:
        call(Path(sys.executable).with_name("tpchgen-cli"), extension, "-s", scale, "--output-dir", data, *options)
    (data / "out").mkdir(mode=0o777, exist_ok=True)
    (data / "out").chmod(0o777)


def prepare(data, scale=1):
    """Dask cannot read string views, so every contender gets plain strings."""
    if not (data / "lineitem.csv").exists():
        generate(data, scale)
        for file in data.glob("*.parquet"):
            table = pq.read_table(file)
            plain = [
                field.with_type(pa.string()) if field.type == pa.string_view() else field for field in table.schema
            ]
            pq.write_table(table.cast(pa.schema(plain)), file, row_group_size=122_880)


def python(kubectl, rounds):
    prepare(data := kubectl.space.data)
    nodes = [
        node("items", read={"path": "lineitem.parquet"}),
        node("two", "items", select={"columns": ["l_orderkey", "l_comment"]}),
        node("shout", "two", python={"code": _SHOUT}),
        save("shout", "out/python.parquet"),
    ]
    manifest, board = graph("python", *nodes), Scoreboard("A Python node over 6 million rows")
    for _ in range(rounds):
        with Peer("ray", data) as ray:
            for state in ("cold", "warm"):
                with board.timing(f"ray, {state}"):
                    ray.ask("python parquet")
        with board.timing("graphfarm run"):
            run_here(manifest, data)
        kubectl.time_graph(board, "kubectl, cold", manifest, farm=kubectl.cool_down())
    facts = "count(*), sum(hash(key, loud))"
    source = f"(SELECT l_orderkey AS key, upper(l_comment) AS loud FROM '{data}/lineitem.parquet')"
    sources = (source, f"'{data}/out/python.parquet'", f"'{data}/out/python/*.parquet'")
    assert len({duckdb.sql(f"SELECT {facts} FROM {each}").fetchall()[0] for each in sources}) == 1
    board.show()
    for ours in ("graphfarm run", "kubectl, cold"):
        verdict(f"ray, cold / {ours}", board["ray, cold"] / board[ours], at_least=2)


def tpch(query, extension, kubectl, rounds):
    prepare(data := kubectl.space.data)
    manifest = yaml.safe_load((ROOT / f"benchmarks/tpch/{query}.yaml").read_text())
    manifest["spec"]["parameters"] = [{"name": "format", "default": extension}]
    board, theirs, ours = (
        Scoreboard(f"TPC-H {query} from {extension}"),
        data / "out/peer.parquet",
        data / f"out/{query}.parquet",
    )
    with Peer("duckdb", data) as reference:
        reference.ask(f"{query} parquet")
    expected = _take(theirs)

    def best(state):
        return min(board[f"{peer}, {state}"] for peer in PEERS)

    def is_in_the_race(peer):
        return any(board[f"{peer}, {state}"] < _OUT_OF_THE_RACE * best(state) for state in ("cold", "warm"))

    for turn in range(rounds):
        farm = kubectl.cool_down()
        for name in ("duckdb", *(peer for peer in PEERS if not turn or is_in_the_race(peer))):
            with Peer(name, data) as peer:
                for state in ("cold", "warm"):
                    with board.timing(f"{name}, {state}"):
                        peer.ask(f"{query} {extension}")
                    assert _close(_take(theirs), expected), name
        with board.timing("graphfarm run"):
            run_here(manifest, data)
        assert _close(_take(ours), expected)
        kubectl.keep_warm()
        for state in ("cold", "warm"):
            kubectl.time_graph(board, f"kubectl, {state}", manifest, farm=farm)
            assert _close(_take(ours), expected)
    board.show()
    for contender in ("graphfarm run", "kubectl, cold"):
        verdict(
            f"best peer / {contender}", best("cold") / board[contender], at_least=3 if extension == "parquet" else 2
        )
    verdict("best warm peer / kubectl, warm", best("warm") / board["kubectl, warm"], at_least=2)
    verdict("kubectl, warm, in seconds", board["kubectl, warm"], at_most=1.2 * board["duckdb, warm"] + 0.2)


def _take(file):
    rows = duckdb.sql(f"FROM '{file}'").fetchall()
    file.unlink()
    return rows


def _close(rows, expected):
    def same(value, wanted):
        if isinstance(wanted, Decimal | float):
            return math.isclose(value, wanted, rel_tol=1e-9, abs_tol=1e-6)
        return (value.date() if isinstance(value, datetime.datetime) else value) == wanted

    pairs = (pair for row, wanted in zip(rows, expected, strict=True) for pair in zip(row, wanted, strict=True))
    return all(same(*pair) for pair in pairs)
