"""Every node type, and files of awkward shapes, on few and on many rows, beside bare DuckDB."""

import os
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import duckdb
import yaml

from benchmarks.contenders import run_here
from benchmarks.measuring import Scoreboard
from graphfarm_proto import KEPT
from tests.cluster.graphs import graph, node, save
from tests.cluster.harness import call

CASES = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
_TABLES = ("events", "later", "users")
_VIEWS = "".join(f"CREATE VIEW {table} AS FROM '{table}.parquet';" for table in _TABLES)
_BARE = "import duckdb, os, sys; os.chdir(sys.argv[1]); duckdb.connect().execute(sys.argv[2])"


def generate(folder, rows):
    """The wide and the long file have fewer rows, so that each is about as large as the others."""
    wide = ", ".join(f"(hash(id, {at}) % 1000)::BIGINT AS n{at}, 'v' || (id + {at}) % 97 AS t{at}" for at in range(100))
    small = f"(SELECT id, user, id // {max(rows // 2000, 10)} AS part FROM events)"
    (folder / "out").mkdir(parents=True)
    (folder / "out").chmod(0o777)
    with chdir(folder):
        duckdb.connect().execute(f"""
            COPY (SELECT range AS id, 'user-' || hash(id) % {rows // 100} AS user,
                    (hash(id, 1) % 100000 * 0.01)::DECIMAL(9, 2) AS amount,
                    repeat(md5(id::VARCHAR), 1 + id % 3) AS note,
                    ['tag-' || id % 7, 'tag-' || id % 11] AS tags,
                    {{'os': 'os-' || id % 5, 'version': id % 40}} AS device
                FROM range({rows})) TO 'events.parquet';
            COPY (SELECT * REPLACE (if(id % 100 = 1, amount + 1, amount)::DECIMAL(9, 2) AS amount)
                FROM 'events.parquet' WHERE id % 50 > 0) TO 'later.parquet';
            COPY (SELECT 'user-' || range AS user, 'city-' || range % 300 AS city FROM range({rows // 100}))
                TO 'users.parquet';
            {_VIEWS}
            COPY (SELECT {wide} FROM range({max(rows // 20, 1000)}) AS ids(id)) TO 'wide.parquet';
            COPY (FROM 'wide.parquet') TO 'wide.csv';
            COPY (SELECT id, repeat(note || ', "so"' || chr(10), 50) AS text FROM events LIMIT {max(rows // 100, 1000)})
                TO 'long.csv';
            COPY (SELECT id, user, tags, device FROM events) TO 'events.jsonl';
            COPY {small} TO 'small-csv' (FORMAT csv, PARTITION_BY part);
            COPY {small} TO 'small-parquet' (FORMAT parquet, PARTITION_BY part);
        """)


def manifest(case, folder):
    nodes = [{"name": "result"} | each for each in case["nodes"]]
    used = [table for table in _TABLES if any(table in each.get("from", ()) for each in nodes)]
    nodes = [*(node(table, read={"path": f"{table}.parquet"}) for table in used), *nodes]
    nodes = [
        each | {"read": {"path": f"{folder}/{each['read']['path']}"}} if "read" in each else each for each in nodes
    ]
    return graph("case", *nodes, save("result", f"{folder}/out/{case.get('to', 'result.parquet')}"))


def breadth(kubectl, rounds):
    """GRAPHFARM_CASES, a regular expression, narrows it."""
    data, farm = kubectl.space.data, kubectl.keep_warm()
    kubectl.time_graph(Scoreboard("warm-up"), "", graph("warm", node("one", sql={"query": "SELECT 1"})), farm=farm)
    for rows, turns in ((1000, rounds), (10_000_000, 1)):
        generate(folder := data / f"rows-{rows}", rows)
        print(f"\n{f'{rows:,} rows':28} {'DuckDB':>8} {'run':>8} {'kubectl':>8}   run / DuckDB")
        for name, case in CASES.items():
            if re.search(os.environ.get("GRAPHFARM_CASES", ""), name):
                board = Scoreboard(name)
                for _ in range(turns):
                    _race(kubectl, board, case, folder, farm)
                bare, here, there = board["DuckDB"], board["run"], board["kubectl"]
                print(f"  {name:26} {bare:8.2f} {here:8.2f} {there:8.2f} {here / bare:8.2f}", flush=True)


def _race(kubectl, board, case, folder, farm):
    result, ours = folder / "out" / case.get("to", "result.parquet"), manifest(case, folder.name)
    with board.timing("DuckDB"):
        call(sys.executable, "-c", _BARE, folder, f"{_VIEWS} COPY ({case['sql']}) TO '{result}'")
    expected = _take(result)
    with board.timing("run"):
        run_here(ours, folder.parent)
    assert _take(result) == expected
    shutil.rmtree(folder.parent / KEPT, ignore_errors=True)  # pods could not write to a folder of this user
    kubectl.time_graph(board, "kubectl", ours, farm=farm)
    assert _take(result) == expected


def _take(file):
    digest = duckdb.sql(f"SELECT count(*), sum(hash(COLUMNS(*))) FROM '{file}'").fetchall()
    file.unlink()
    return digest
