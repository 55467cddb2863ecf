"""The tasks of a `write`, called as drones call them when rows are refused, or a commit is cut off or repeated."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from uuid import uuid4

import pytest

from graphfarm_drone.sinks import open_sink
from graphfarm_drone.site import Site
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.write import Write
from graphfarm_proto.control_pb2 import Storage
from tests.waiting import eventually

IDS = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM t"


@pytest.fixture
def staged(postgres, tmp_path, monkeypatch):
    postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO public")
    monkeypatch.setenv("WAREHOUSE", postgres.url)

    def staged(rows, mode, run="first", origin="", **settings):
        """`rows` is a query, or a list of ids, which are then the keys of an upsert."""
        if isinstance(rows, list):
            rows, settings = f"SELECT unnest({rows}) AS id", {"keys": ["id"]} if mode == "upsert" else {}
        site = Site(Storage(data=str(tmp_path), is_local=True, origin=origin), run)
        settings = Write.model_validate({"database": {"urlEnv": "WAREHOUSE"}, "table": "t", "mode": mode} | settings)
        workspace = Workspace.open(tmp_path, tmp_path, site=site)
        sink = open_sink("load", settings, uuid4().hex, workspace)
        sink.stage(Relation("rows", f"({rows})", workspace.columns(rows)))
        return sink

    return staged


@contextmanager
def session(postgres):
    """Gives a function that runs a statement with one line of result."""
    with subprocess.Popen(postgres.psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:

        def ask(statement):
            print(f"{statement};", file=psql.stdin, flush=True)
            return psql.stdout.readline().strip()

        yield ask


def await_waiting(postgres, count):
    eventually(lambda: postgres.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == str(count), every=0.02)


@pytest.mark.parametrize("mode", ["append", "replace", "upsert"])
def test_a_repeated_commit_does_nothing(postgres, staged, mode):
    sink = staged([1, 2], mode)
    assert postgres.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "0"
    receipt = sink.commit()
    postgres.sql("UPDATE t SET id = 3 WHERE id = 2")
    assert sink.commit() == receipt
    assert postgres.sql(IDS) == "1 3"
    assert postgres.sql("SELECT run, node, target, row_count FROM graphfarm_commits") == "first|load|t|2"


def test_concurrent_commits_add_the_rows_once(postgres, staged):
    postgres.sql("CREATE TABLE t (id integer)")
    sink, other = staged([1, 2], "append"), staged([3], "append", run="other")
    with ThreadPoolExecutor() as pool, session(postgres) as ask:
        ask("BEGIN; LOCK t; SELECT 1")
        commits = [pool.submit(each.commit) for each in (sink, sink, other)]
        await_waiting(postgres, 3)
    assert commits[0].result() == commits[1].result() != commits[2].result()
    assert postgres.sql(IDS) == "1 2 3"


def test_a_retry_appends_nothing_twice_and_drops_nothing(postgres, staged):
    late = staged([1, 3], "append", run="late", origin="first")
    staged([1, 2], "append").commit()
    staged([2, 1], "append", run="second", origin="first").commit()
    with pytest.raises(NodeError, match=r"has appended 2 rows to public\.t.*submit a new run"):
        staged([1, 3], "append", run="third", origin="first")
    with pytest.raises(NodeError, match="are not the same"):
        late.commit()
    assert postgres.sql(IDS) == "1 2"
    postgres.sql("DROP TABLE t")
    staged([1, 3], "append", run="fourth", origin="first").commit()
    assert postgres.sql(IDS) == "1 3"


@pytest.mark.parametrize("mode", ["replace", "upsert"])
def test_damage_is_found_and_a_retry_repairs_it(postgres, staged, mode):
    sink = staged([1, 2], mode)
    sink.inspect(receipt := sink.commit())
    postgres.sql("DELETE FROM t WHERE id = 2")
    with pytest.raises(NodeError, match="it got 2 rows, and has 1"):
        sink.inspect(receipt)
    retry = staged([1, 2], mode, run="second", origin="first")
    retry.inspect(retry.commit())
    retry.inspect(receipt)
    assert postgres.sql(IDS) == "1 2"
    for damage, message in {"DELETE FROM graphfarm_commits": "no record", "DROP TABLE t": "is missing"}.items():
        postgres.sql(damage)
        with pytest.raises(NodeError, match=message):
            sink.inspect(receipt)


def test_readers_see_old_rows_or_new_and_a_dropped_commit_changes_nothing(postgres, staged):
    staged([1], "replace").commit()
    sink = staged([2, 3], "replace", run="second")
    with ThreadPoolExecutor() as pool, session(postgres) as ask:
        ask("BEGIN; LOCK graphfarm_commits IN SHARE MODE; SELECT 1")  # holds it up after it has written its rows
        commit = pool.submit(sink.commit)
        await_waiting(postgres, 1)
        assert postgres.sql(IDS) == "1"
        postgres.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
        with pytest.raises(NodeError, match="the connection to the database was lost"):
            commit.result()
        assert ask(f"COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ; {IDS}") == "1"
        sink.commit()
        assert (ask(IDS), postgres.sql(IDS)) == ("1", "2 3")


def test_a_table_that_changes_before_the_commit_is_not_misread(postgres, staged):
    sink = staged([1], "append")
    postgres.sql("CREATE TABLE t (id real)")
    with pytest.raises(NodeError, match="have changed since its rows were checked"):
        sink.commit()


def test_a_broken_constraint_changes_nothing(postgres, staged):
    postgres.sql("CREATE TABLE t (id integer CHECK (id < 3)); INSERT INTO t VALUES (1)")
    with pytest.raises(NodeError, match='violates check constraint "t_id_check"'):
        staged([2, 3], "replace").commit()
    assert postgres.sql(IDS) == "1"


def test_login_and_privileges_are_checked_in_staging(postgres, staged, monkeypatch):
    staged([1], "append").commit()
    postgres.sql("CREATE USER loader PASSWORD 'right'; GRANT SELECT, INSERT ON t TO loader")
    monkeypatch.setenv("WAREHOUSE", postgres.url_of("loader", "wrong"))
    with pytest.raises(NodeError, match="password authentication failed"):
        staged([2], "append", run="second")
    monkeypatch.setenv("WAREHOUSE", postgres.url_of("loader", "right"))
    with pytest.raises(NodeError, match="permission denied for table graphfarm_commits"):
        staged([2], "append", run="second")
    postgres.sql("""
        GRANT SELECT, INSERT, UPDATE ON graphfarm_commits TO loader;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON t USING (id < 9)""")
    with pytest.raises(NodeError, match="permission denied for table t"):
        staged([2], "replace", run="second")
    staged([2], "append", run="second").commit()
    assert postgres.sql(IDS) == "1 2"


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("numeric(10,2)", "1.005::DOUBLE", "v = 1.005 does not fit"),
        ("numeric(3,2)", "10", "v = 10 does not fit"),
        ("numeric(10,2)[]", "[1.005]", "v = [1.005] does not fit"),
        ("money", "1.005", "v = 1.005 does not fit"),
        ("integer", "1.5", "v = 1.5 does not fit"),
        ("integer", "'1.5'", "v = 1.5 does not fit"),
        ("smallint", "40000", "v = 40000 does not fit"),
        ("float8", "9007199254740993", "v = 9007199254740993 does not fit"),
        ("real", "0.123456789::DOUBLE", "v = 0.123456789 does not fit"),
        ("varchar(2)", "'ab '", "v = 'ab ' does not fit"),
        ("text", "chr(0)", "does not fit"),
        ("date", "TIMESTAMP '2027-01-01 12:00'", "does not fit"),
        ("timestamp(0)", "TIMESTAMP '2027-01-01 12:00:00.5'", "does not fit"),
        ("interval(0)", "INTERVAL '0.5 seconds'", "does not fit"),
        ("jsonb", "'{'", "the column 'v' cannot be written: invalid input syntax for type json"),
        ("integer", "DATE '2027-01-01'", "the column 'v' is DATE, and cannot go into the table's integer"),
        ("integer NOT NULL", "NULL", "'v' is null in some row"),
        ("integer, w integer NOT NULL", "1", "public.t needs the column 'w'"),
        ("integer", "1 AS vv, 1", "public.t has no column 'vv'; did you mean 'v'?"),
    ],
)
def test_values_are_never_made_to_fit(postgres, staged, column, value, message):
    postgres.sql(f"CREATE TABLE t (v {column})")
    with pytest.raises(NodeError, match=re.escape(message)):
        staged(f"SELECT {value} AS v", "append")


@pytest.mark.parametrize(
    ("ids", "settings", "message"),
    [
        ("1", {"table": "new"}, "there is no table new; to have it created, set keys"),
        ("1", {}, "public.t has no primary key"),
        ("1, 2, 1", {"keys": ["id"]}, "more than one row with id = 1"),
        ("'1', '1.0'", {"keys": ["id"]}, "more than one row with id = 1"),
        ("1, NULL", {"keys": ["id"]}, "'id' is null in some row"),
        ("1", {"table": "nowhere.t"}, "the database has no schema 'nowhere'"),
        ("1", {"table": "v"}, "public.v is a view"),
    ],
)
def test_an_upsert_needs_a_table_and_good_keys(postgres, staged, ids, settings, message):
    postgres.sql("CREATE TABLE t (id numeric); CREATE VIEW v AS TABLE t")
    with pytest.raises(NodeError, match=re.escape(message)):
        staged(f"SELECT unnest([{ids}]) AS id", "upsert", **settings)


def test_replace_does_not_cascade_into_other_tables(postgres, staged):
    postgres.sql("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE)")
    with pytest.raises(NodeError, match="a foreign key of child refers to"):
        staged([1], "replace")
    postgres.sql("""
        DROP TABLE child; CREATE TABLE child (id int REFERENCES t DEFERRABLE);
        INSERT INTO t VALUES (1), (2); INSERT INTO child VALUES (1)""")
    staged([1, 3], "replace").commit()
    assert postgres.sql(f"{IDS}; TABLE child") == "1 3\n1"
