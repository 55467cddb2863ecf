import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import pyarrow.parquet as pq
import pytest

from graphfarm_drone.database.connection import transaction
from graphfarm_nodes.database import Database
from graphfarm_nodes.errors import NodeError
from tests.servers.postgres import PASSWORD
from tests.waiting import eventually

DATABASE = {"urlEnv": "WAREHOUSE"}
MANY = "SELECT id, repeat('x', 1000) AS filler FROM generate_series(1, 20000) id"  # more than is read ahead


@pytest.fixture
def run(run_graph, postgres, tmp_path):
    """Runs `query` through any further nodes into out.parquet."""

    def run(query, *nodes, url=postgres.url, variable="WAREHOUSE", **parameters):
        nodes = [{"name": "rows", "read": {"database": {"urlEnv": variable}, "query": query}}, *nodes]
        spec = {
            "parameters": [{"name": name} for name in parameters],
            "drone": {"env": [{"name": "WAREHOUSE", "value": url}]},
            "nodes": [*nodes, {"name": "save", "from": [nodes[-1]["name"]], "write": {"path": "out.parquet"}}],
        }
        return run_graph(spec, tmp_path, parameters)

    return run


@pytest.fixture
def read(run, tmp_path):
    def read(*arguments, **parameters):
        status = run(*arguments, **parameters)
        assert status.phase == "Succeeded", status.message
        return [tuple(row.values()) for row in pq.read_table(tmp_path / "out.parquet").to_pylist()]

    return read


@pytest.fixture
def refusal(run, tmp_path):
    def refusal(*arguments, **parameters):
        status = run(*arguments, **parameters)
        assert status.phase == "Failed" and not (tmp_path / "out.parquet").exists()
        assert status.message.startswith("node 'rows'") and "Traceback" not in status.model_dump_json()
        return status.message

    return refusal


def then(query):
    return {"name": "next", "from": ["rows"], "sql": {"query": query}}


AS_TEXT = then("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM rows")
SAME_SPELLING = {
    "true::boolean": "BOOLEAN",
    "(-32768)::smallint": "SMALLINT",
    "9223372036854775807": "BIGINT",
    "0.1::real": "FLOAT",
    "0.1::float8 + 0.2": "DOUBLE",
    "12345678.9::numeric(10,2)": "DECIMAL(38,2)",
    "12345::numeric(5,-2)": "DECIMAL(38,0)",
    "-1234567890123456789012345678.0123456789": "DECIMAL(38,10)",
    "7.5::price": "DECIMAL(38,3)",
    "'zażółć \U0001f600'::varchar(20)": "VARCHAR",
    "''::text": "VARCHAR",
    "'0001-01-01'::date": "DATE",
    "'infinity'::date": "DATE",
    "'-infinity'::date": "DATE",
    "'1969-12-31 23:59:59.999999'::timestamp": "TIMESTAMP",
    "'infinity'::timestamp": "TIMESTAMP",
    "'2027-03-28 02:30:00.000001+05:45'::timestamptz": "TIMESTAMP WITH TIME ZONE",
    "'-infinity'::timestamptz": "TIMESTAMP WITH TIME ZONE",
    "'24:00'::time": "TIME",
    "'12:00:01+05:30'::timetz": "TIME WITH TIME ZONE",
    "'1 year 3 days 100:00:00.000001'::interval": "INTERVAL",
    "'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "UUID",
    """'{"a": 1.00000000000000000001}'::jsonb""": "JSON",
    "'[1,  null]'::json": "JSON",
    "'glad'::mood": "VARCHAR",
    "int4range(1, 5)": "VARCHAR",
    "ROW(NULL, 'a b')": "VARCHAR",
    "'192.0.2.0/24'::inet": "VARCHAR",
}


def test_values_keep_their_type_and_spelling(postgres, read):
    postgres.sql("CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(9,3) CHECK (VALUE > 1)")
    values = ", ".join(f"{value} AS v{place}" for place, value in enumerate(SAME_SPELLING))
    query = f"SELECT kinds.* FROM generate_series(1, 2) n LEFT JOIN (SELECT {values}) kinds ON n = 1 ORDER BY n"
    texts = ", ".join(f"v{place}::text" for place in range(len(SAME_SPELLING)))
    assert read(query, AS_TEXT) == postgres.rows(f"SELECT {texts} FROM ({query}) q")
    assert read(query, then("SELECT typeof(COLUMNS(*)) FROM rows LIMIT 1")) == [tuple(SAME_SPELLING.values())]


def test_bytes_padding_money_and_arrays(read):
    query = """SELECT '\\x00ff'::bytea AS a, 'a'::char(3) AS b, 1.5::money AS c, ARRAY[1, NULL] AS d, '{}'::text[] AS e,
        NULL::integer[] AS f, ARRAY[1.5, NULL, 0.25] AS g, ARRAY['infinity'::date] AS h, ARRAY['{}'::jsonb] AS i"""
    decimals = [Decimal("1.5"), None, Decimal("0.25")]
    assert read(query, then("SELECT * REPLACE (h::VARCHAR[] AS h, typeof(i) AS i) FROM rows")) == [
        (b"\0\xff", "a  ", Decimal("1.5"), [1, None], [], None, decimals, ["infinity"], "JSON[]")
    ]


def test_a_plain_numeric_gets_the_scale_of_its_last_value(postgres, read):
    query = f"SELECT filler, CASE id WHEN 20000 THEN 1e-20 ELSE id * 1.5 END AS amount FROM ({MANY}) many"
    assert read(query, then("SELECT sum(amount)::VARCHAR FROM rows")) == postgres.rows(
        f"SELECT sum(amount) FROM ({query}) q"
    )
    sums = "SELECT sum(id), avg(id), sum(id / 7.0) AS sevenths, 1::numeric(60,50) FROM generate_series(1::int8, 9) id"
    assert read(sums) == [tuple(map(Decimal, row)) for row in postgres.rows(sums)]


def test_no_rows_still_have_columns(read, tmp_path):
    assert read("SELECT 1.5::numeric(4,1) AS a, 1.5 AS b, ARRAY[1] AS c WHERE false; -- none") == []
    types = duckdb.sql(f"FROM '{tmp_path}/out.parquet'").types
    assert list(map(str, types)) == ["DECIMAL(38,1)", "DECIMAL(38,0)", "INTEGER[]"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 'NaN'::numeric(5,2) AS odd", "the column 'odd' holds NaN"),
        ("SELECT 'Infinity'::numeric AS odd", "the column 'odd' holds NaN or Infinity"),
        ("SELECT (2::numeric ^ 128 + 5)::numeric(50) AS odd", "the column 'odd' holds numbers that need 39 digits"),
        ("SELECT unnest(ARRAY[1e30, 1e-10]) AS odd", "the column 'odd' holds numbers that need 41 digits"),
        ("SELECT ARRAY[[1, 2], [3, 4]] AS odd", "the column 'odd' holds an array that has several dimensions"),
        ("SELECT '[0:1]={1,2}'::integer[] AS odd", "the column 'odd' holds an array"),
        ("SELECT '294276-01-01'::timestamp AS odd", "the column 'odd' holds a time after the year 294246"),
        ("SELECT '9999999 hours'::interval AS odd", "an interval in 'odd' has too many hours"),
        ("SELECT 1 AS a, 2 AS a", "2 columns named 'a'"),
        ("SELECT * FROM nowhere", 'relation "nowhere" does not exist'),
        ("SELECT $dya", "unknown parameter 'dya'; did you mean 'day'?"),
        ("SELECT ${day}", "write $day in place of ${day}"),
        ("SELECT 1 + $day", '$day does not fit its place in the query: invalid input syntax for type integer: "soon"'),
        ("SELECT 1; COMMIT; SELECT 2", "more follows its semicolon"),
    ],
)
def test_refusals(refusal, query, message):
    assert message in refusal(query, day="soon")


def test_a_query_cannot_write(postgres, refusal):
    postgres.sql("CREATE SEQUENCE tickets")
    assert "read-only transaction" in refusal("SELECT nextval('tickets')")
    assert postgres.sql("SELECT is_called FROM tickets") == "f"


def test_parameters_are_values_that_need_no_cast(postgres, read):
    postgres.sql("""
        CREATE TABLE calls AS SELECT id, DATE '2027-01-01' + id AS day, (DATE '2027-01-01' + id)::text AS label,
            'ab'::char(2) AS code FROM generate_series(1, 9) id""")
    query = """SELECT id, (id * $rate)::text AS cost, $name AS name, $name IS NULL AS absent, (day - $n)::text
        FROM calls WHERE day >= $day AND label <> $day AND id > $rate AND code = $code AND id = ANY($ids) LIMIT $n"""
    name = "'); DROP TABLE calls; -- \\ $n"
    found = read(query, day="2027-01-03", rate="1.5", n="2", code="ab", ids="{1,2,3,5,7}", name=name)
    assert found == [(3, "4.5", name, False, "2027-01-02"), (5, "7.5", name, False, "2027-01-04")]
    grouped = "SELECT date_part($unit, day), count(*) FROM calls GROUP BY date_part($unit, day)"
    assert read(grouped, unit="year") == [(2027, 9)]
    sums = "SELECT $n + $n AS twice, count(*) FROM calls WHERE day > $day - $n AND day < $day + interval '1 day'"
    assert read(sums, day="2027-01-05", n="2") == [(4, 2)]


def test_what_only_looks_like_a_parameter_is_left_alone(postgres, read):
    query = """SELECT '$a''$a;' AS "$a", E'\\'$a' AS b$a, $$ $a ' $$ AS c, $q$ $$ $a $q$ AS d, '\\' AS e, -- $b '
        /* $b /* $b */ ' $b */ {} AS f"""
    assert read(query.format("$a"), a="x") == postgres.rows(query.format("'x'::text"))


def test_a_result_can_be_joined_to_itself_or_left_unread(postgres, read):
    assert read(MANY, then("SELECT count(*) FROM rows a JOIN rows b USING (id)")) == [(20000,)]
    endless = "SELECT generate_series(1, 1e12::bigint) AS id"
    assert read(endless, {"name": "next", "from": ["rows"], "head": {"rows": 2}}) == [(1,), (2,)]
    eventually(
        lambda: postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'graphfarm'") == "0",
        timeout=10,
    )


def test_a_late_error_is_blamed_on_its_own_node(run, refusal):
    late = f"SELECT filler, 1 / (20000 - id) AS share FROM ({MANY}) many"
    assert refusal(late, then("SELECT sum(share) FROM rows")).endswith("division by zero")
    status = run(MANY, then("SELECT if(id = 20000, error('mine'), id) FROM rows"))
    assert "'next'" in status.message and "mine" in status.message


def test_a_connection_dropped_in_mid_stream_fails_the_node(postgres, refusal):
    with ThreadPoolExecutor() as pool:
        message = pool.submit(refusal, f"{MANY} UNION ALL SELECT 0, pg_sleep(60)::text")
        sleepers = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        eventually(lambda: postgres.sql(sleepers), every=0.05)
        assert "the connection to the database was lost" in message.result()


def test_failures_to_connect_tell_no_secret(postgres, run, refusal):
    assert "the variable UNSET is not set" in refusal("SELECT 1", variable="UNSET")
    status = run("SELECT 1", url=postgres.url_of("postgres", "hunter/2"))
    assert "password authentication failed" in status.message and "hunter" not in status.model_dump_json()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"postgresql://postgres:{PASSWORD}@127.0.0.1:{{port}}/postgres", "percent-encoded"),
        ("postgresql://postgres:s3cret%zz@127.0.0.1:{port}/postgres", "percent-encoded"),
        ("postgresql://127.0.0.1:{port}/postgres?password=x&s3cret", "percent-encoded"),
        ("host=127.0.0.1 port={port} password=s3cret", "must hold a URL"),
        ("postgresql://s3cret:s3cret@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://postgres:s3cret@127.0.0.1:{closed}/postgres", "Connection refused"),
    ],
)
def test_no_piece_of_a_bad_url_is_quoted(postgres, monkeypatch, url, message):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WAREHOUSE", url.format(port=postgres.port, closed=closed.getsockname()[1]))
        with pytest.raises(NodeError, match=message) as error, transaction(Database.model_validate(DATABASE)):
            pass
    assert "s3cret" not in str(error.value) and "pa55" not in str(error.value)


def test_a_drone_does_not_load_the_driver_until_it_is_needed():
    loaded = "import sys, graphfarm_drone.worker; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", loaded], text=True)
    assert "graphfarm_drone.sinks" in modules and "adbc" not in modules and "graphfarm_drone.database" not in modules
