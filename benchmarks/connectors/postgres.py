"""`read` and each mode of `write` on PostgreSQL, beside ADBC alone. Each contender starts as a new process."""

import sys

import duckdb

from benchmarks.against_peers import generate
from benchmarks.contenders import run_here
from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.graphs import graph, node, query, save
from tests.cluster.harness import call
from tests.servers.postgres import postgres_server

_DATABASE = {"urlEnv": "DATABASE_URL"}
_TABLE = """
DROP TABLE IF EXISTS lineitem;
CREATE TABLE lineitem (
    l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber integer, l_quantity numeric(15,2),
    l_extendedprice numeric(15,2), l_discount numeric(15,2), l_tax numeric(15,2), l_returnflag text, l_linestatus text,
    l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct text, l_shipmode text, l_comment text,
    PRIMARY KEY (l_orderkey, l_linenumber)
)
"""
_SUMS = """count(*), sum(l_orderkey * l_linenumber), sum(l_extendedprice * l_discount),
    sum(l_shipdate - DATE '1990-01-01'), sum(length(l_comment))"""
_BARE = """
import sys, pyarrow as pa, pyarrow.parquet as pq, adbc_driver_postgresql.dbapi as adbc
def append(name, table="lineitem", **options):
    file = pq.ParquetFile(name)
    rows = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches())
    cursor.adbc_ingest(table, rows, mode="append", **options)
def replace(name):
    cursor.execute("DELETE FROM lineitem")
    append(name)
def upsert(name):
    cursor.execute("CREATE TEMPORARY TABLE given (LIKE lineitem)")
    append(name, "given", temporary=True)
    old, new = (", ".join(table + each for each in pq.read_schema(name).names) for table in ("t.", "excluded."))
    cursor.execute(f'''INSERT INTO lineitem AS t TABLE given ON CONFLICT (l_orderkey, l_linenumber)
        DO UPDATE SET ({old.replace("t.", "")}) = ({new}) WHERE ({old}) IS DISTINCT FROM ({new})''')
def read(name):
    batches = cursor.execute("SELECT * FROM lineitem").fetch_record_batch()
    exact = [f.with_type(pa.decimal128(15, 2)) if isinstance(f.type, pa.OpaqueType) else f for f in batches.schema]
    with pq.ParquetWriter(name, pa.schema(exact)) as writer:
        for batch in batches:
            writer.write_batch(batch.cast(writer.schema))
url, job, name = sys.argv[1:]
with adbc.connect(url) as connection, connection.cursor() as cursor:
    globals()[job](name)
    connection.commit()
"""


def postgres(kubectl, rounds):
    kubectl.cool_down()
    compare(kubectl.space.data / "postgres", rounds)


def compare(data, rounds, scale=1):
    """The upsert changes 1% of the rows, and adds another 1%."""
    generate(data, scale, ["parquet"], "--tables=lineitem")
    rows = f"FROM '{data}/lineitem.parquet'"
    inputs = {
        "append": rows,
        "replace": f"{rows} WHERE l_orderkey % 101 <> 0",
        "upsert": f"SELECT * REPLACE (if(l_orderkey % 101 = 1, 'changed', l_comment) AS l_comment) {rows}",
    }
    for mode, select in inputs.items():
        duckdb.execute(f"COPY ({select}) TO '{data}/{mode}.parquet'")
    board = Scoreboard(f"PostgreSQL, {query('count(*)', data / 'append.parquet')[0][0]:,} rows, by graphfarm run")
    with postgres_server() as server:
        contenders = {
            "ADBC": lambda job: call(sys.executable, "-c", _BARE, server.url, job, data / f"{job}.parquet"),
            "graphfarm": lambda job: run_here(_graph(job, server.url), data),
        }
        for _ in range(rounds):
            for name, contender in contenders.items():
                server.sql(f"{_TABLE} WITH (autovacuum_enabled = false)")
                for job in (*inputs, "read"):
                    (data / "read.parquet").unlink(missing_ok=True)
                    server.sql("VACUUM ANALYZE lineitem; CHECKPOINT")
                    with board.timing(f"{job}: {name}"):
                        contender(job)
                    [expected] = query(_SUMS, data / f"{job}.parquet")
                    assert server.rows(f"SELECT {_SUMS} FROM lineitem") == [tuple(map(str, expected))]
    board.show()
    for job in (*inputs, "read"):
        verdict(f"{job}, over ADBC", board[f"{job}: ADBC"] / board[f"{job}: graphfarm"], at_least=0.8)


def _graph(job, url):
    if job == "read":
        nodes = node("rows", read={"database": _DATABASE, "query": "TABLE lineitem"}), save("rows", "read.parquet")
    else:
        write = {"database": _DATABASE, "table": "lineitem", "mode": job}
        nodes = node("rows", read={"path": f"{job}.parquet"}), node("load", "rows", write=write)
    return graph("postgres", *nodes, drone={"env": [{"name": "DATABASE_URL", "value": url}]})
