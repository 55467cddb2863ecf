"""`read` and `write` in S3, beside pyarrow alone. Each contender starts as a new process. It needs `weed`."""

import sys

import duckdb

from benchmarks.against_peers import generate
from benchmarks.contenders import run_here
from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, query, save
from tests.cluster.harness import call
from tests.servers.s3 import s3_server

_FEW = ["l_orderkey", "l_extendedprice"]
_BARE = """
import os, pyarrow.csv as csv, pyarrow.fs as fs, pyarrow.parquet as pq
s3 = fs.S3FileSystem(region=os.environ["AWS_REGION"], endpoint_override=os.environ["AWS_ENDPOINT_URL"])
def place(path):
    return (s3, path.removeprefix("s3://")) if path.startswith("s3://") else (fs.LocalFileSystem(), path)
def copy(source, target, columns=None):
    (here, source), (there, target) = place(source), place(target)
    if source.endswith(".csv"):
        batches = csv.open_csv(here.open_input_stream(source))
    else:
        batches = pq.ParquetFile(source, filesystem=here).iter_batches(columns=columns)
    first, kind = next(batches), csv.CSVWriter if target.endswith(".csv") else pq.ParquetWriter
    with there.open_output_stream(target) as file, kind(file, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)
"""


def s3(kubectl, rounds):
    kubectl.cool_down()
    with s3_server() as server:
        compare(server, kubectl.space.data / "s3", rounds)


def compare(server, data, rounds, scale=1):
    generate(data, scale, ["parquet"], "--tables=lineitem")
    rows, result, folder = data / "rows.parquet", data / "result.parquet", server.new_folder()
    duckdb.read_parquet(str(data / "lineitem.parquet")).to_parquet(str(rows))  # pyarrow's CSV takes no string views
    duckdb.read_parquet(str(rows)).limit(1).to_parquet(str(one := data / "one.parquet"))
    jobs = {  # the reads take what graphfarm has written, and so check it too
        "write one row": (one, f"{folder}/one.parquet", None),
        "read one row": (f"{folder}/one.parquet", result, None),
        "write Parquet": (rows, f"{folder}/rows.parquet", None),
        "write CSV": (rows, f"{folder}/rows.csv", None),
        "read Parquet": (f"{folder}/rows.parquet", result, None),
        "read two columns": (f"{folder}/rows.parquet", result, _FEW),
        "read CSV": (f"{folder}/rows.csv", result, None),
    }
    drone = {"env": [{"name": name, "value": value} for name, value in server.env.items()]}
    drone["resources"] = {"limits": {"memory": "1Gi"}}
    with_keys = ["env", *(f"{name}={value}" for name, value in server.env.items())]
    board = Scoreboard(f"{query('count(*)', rows)[0][0]:,} rows to and from S3, in a drone of 1 GiB")
    for _ in range(rounds):
        for job, (source, target, columns) in jobs.items():
            code = f"{_BARE}copy({str(source)!r}, {str(target)!r}, {columns})"
            with board.timing(f"{job}: pyarrow"):
                call(*with_keys, sys.executable, "-c", code)
            nodes = [node("rows", read={"path": str(source)})]
            nodes += [node("few", "rows", select={"columns": columns})] if columns else []
            result.unlink(missing_ok=True)
            with board.timing(f"{job}: graphfarm"):
                run_here(graph("s3", *nodes, save(nodes[-1]["name"], str(target)), drone=drone), data)
            if target == result:
                assert _digest(result, rows, columns) == _digest(one if "one row" in job else rows, rows, columns)
    board.show()
    for job in list(jobs)[2:]:
        start = f"{job.split()[0]} one row"
        theirs, ours = (board[f"{job}: {name}"] - board[f"{start}: {name}"] for name in ("pyarrow", "graphfarm"))
        verdict(f"{job}, over pyarrow, both without start-up", theirs / ours, at_least=0.8)


def _digest(file, like, columns):
    like = duckdb.read_parquet(str(like)).select(*columns or ["*"])
    values = ", ".join(f"{name}::{datatype}" for name, datatype in zip(like.columns, like.types, strict=True))
    return query(f"count(*), sum(hash({values}))", file)
