import pytest

from graphfarm.api.problems import ManifestError

DATABASE = {"urlEnv": "WAREHOUSE"}


@pytest.fixture(autouse=True)
def empty_database(postgres):
    postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO public")


@pytest.fixture
def run(run_graph, postgres, tmp_path):
    """Writes the result of a DuckDB query to a table, and in the same region to a file."""

    def run(query, mode="append", table="t", *, source=None, **settings):
        nodes = [
            {"name": "rows", **(source or {"sql": {"query": query}})},
            {"name": "count", "from": ["rows"], "aggregate": {"columns": ["count(*) AS n"]}},
            {"name": "file", "from": ["count"], "write": {"path": "count.csv"}},
            {
                "name": "load",
                "from": ["rows"],
                "write": {"database": DATABASE, "table": table, "mode": mode, **settings},
            },
        ]
        (tmp_path / "count.csv").unlink(missing_ok=True)
        return run_graph(
            {"drone": {"env": [{"name": "WAREHOUSE", "value": postgres.url}]}, "threads": 1, "nodes": nodes}, tmp_path
        )

    return run


@pytest.fixture
def write(run):
    def write(*arguments, **settings):
        status = run(*arguments, **settings)
        assert status.phase == "Succeeded", status.message

    return write


@pytest.fixture
def refusal(run, postgres, tmp_path):
    """It comes before the region has published anything."""

    def refusal(*arguments, **settings):
        status = run(*arguments, **settings)
        assert status.phase == "Failed" and status.message.startswith("node 'load'"), status.message
        assert not (tmp_path / "count.csv").exists()
        assert postgres.sql("SELECT to_regclass('graphfarm_commits')") == ""
        return status.message

    return refusal


def types_of(postgres, table):
    columns = f"SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '{table}'::regclass"
    return dict(postgres.rows(f"{columns} AND attnum > 0 ORDER BY attnum"))


CREATED = {
    "true": ("boolean", "true"),
    "200::UTINYINT": ("smallint", "200"),
    "18446744073709551615::UBIGINT": ("numeric(20,0)", "18446744073709551615"),
    "2::HUGEINT * 9223372036854775807": ("numeric", "18446744073709551614"),
    "-0.50::DECIMAL(10,2)": ("numeric(10,2)", "-0.50"),
    "0.1::FLOAT": ("real", "0.1"),
    "'nan'::DOUBLE": ("double precision", "NaN"),
    "''": ("text", ""),
    "'b'::ENUM('a', 'b')": ("text", "b"),
    "'\\x00\\xFF'::BLOB": ("bytea", "\\x00ff"),
    "DATE '0044-03-15 (BC)'": ("date", "0044-03-15 BC"),
    "'infinity'::DATE": ("date", "infinity"),
    "'infinity'::TIMESTAMP": ("timestamp without time zone", "infinity"),
    "'2027-01-01 00:00:00.000001'::TIMESTAMP_NS": ("timestamp without time zone", "2027-01-01 00:00:00.000001"),
    "TIMESTAMPTZ '2027-01-01 02:00:00+05:45'": ("timestamp with time zone", "2026-12-31 20:15:00+00"),
    "'-infinity'::TIMESTAMPTZ": ("timestamp with time zone", "-infinity"),
    "TIME '23:59:59.999999'": ("time without time zone", "23:59:59.999999"),
    "'12:00:00+05:30'::TIMETZ": ("time with time zone", "12:00:00+05:30"),
    "INTERVAL '-14 months 3 days 1 microsecond'": ("interval", "-1 years -2 mons +3 days 00:00:00.000001"),
    "'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::UUID": ("uuid", "f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    "'[1.00000000000000000001]'::JSON": ("jsonb", "[1.00000000000000000001]"),
    "{'a': [1, NULL]}": ("jsonb", '{"a": [1, null]}'),
    """['a"\\', 'NULL', NULL, '']""": ("text[]", '{"a\\"\\\\","NULL",NULL,""}'),
    "[]::INTEGER[]": ("integer[]", "{}"),
    "[1.25]": ("numeric(3,2)[]", "{1.25}"),
    "NULL": ("text", None),
}


def test_a_missing_table_is_created_with_fitting_types(postgres, write):
    values = ", ".join(f"{value} AS v{place}" for place, value in enumerate(CREATED))
    write(f"SELECT kinds.* FROM range(2) LEFT JOIN (SELECT {values}) kinds ON range = 0 ORDER BY range")
    types, texts = zip(*CREATED.values(), strict=True)
    assert tuple(types_of(postgres, "t").values()) == types
    as_text = ", ".join(f"v{place}::text" for place in range(len(CREATED)))
    assert postgres.rows(f"SELECT {as_text} FROM t") == [texts, (None,) * len(texts)]


@pytest.mark.parametrize("mode", ["append", "upsert"])
@pytest.mark.parametrize("further", ["", ", i interval, j json, r int4range, m money, a mood[], b bit(2), n numeric"])
def test_a_table_makes_the_round_trip(postgres, write, mode, further):
    values = """, '1 mon -1 sec', '{"a":  1}', '[1,3)', 1.25, '{glad,NULL}', '01', 1e-30""" if further else ""
    postgres.sql(f"""
        CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(9,3) CHECK (VALUE > 0);
        CREATE TABLE s (id integer PRIMARY KEY, d numeric(38,10), p price, z timestamptz(3), c char(3),
            e mood{further});
        INSERT INTO s VALUES (1, -1e27 - 1e-10, 7.5, '2027-10-31 02:30:00.001+02', 'a', 'glad'{values});
        INSERT INTO s VALUES (2);
        CREATE TABLE t (LIKE s INCLUDING ALL, unused daterange)""")
    for _ in range(2 if mode == "upsert" else 1):
        write(None, mode, source={"read": {"database": DATABASE, "query": "SELECT * FROM s"}})
    assert postgres.sql("ALTER TABLE t DROP unused; SELECT * FROM t ORDER BY id") == postgres.sql("TABLE s ORDER BY id")


def test_values_that_fit_are_converted(postgres, write):
    fitting = {
        "integer": ("2.0::DOUBLE", "2"),
        "bigint": ("'12'", "12"),
        "numeric(4,2)": ("99.990", "99.99"),
        "numeric(5,2)": ("0.1::DOUBLE", "0.10"),
        "real": ("0.1::DOUBLE", "0.1"),
        "float8": ("19.90", "19.9"),
        "date": ("TIMESTAMP '2027-01-02'", "2027-01-02"),
        "timestamptz": ("'2027-01-02 03:00:00+02'", "2027-01-02 01:00:00+00"),
        "varchar(2)": ("'żó'", "żó"),
        "text": ("1.50", "1.50"),
        "uuid": ("NULL", ""),
        "numeric(3,1)": ("NULL", ""),
    }
    postgres.sql(f"CREATE TABLE t ({', '.join(f'v{place} {kind}' for place, kind in enumerate(fitting))})")
    write(f"SELECT {', '.join(f'{value} AS v{place}' for place, (value, _) in enumerate(fitting.values()))}")
    assert postgres.sql("TABLE t").split("|") == [text for _, text in fitting.values()]


def test_a_value_that_would_be_rounded_fails_the_whole_region(postgres, refusal):
    postgres.sql("CREATE TABLE t (v numeric(10,2))")
    assert "v = 1.005 does not fit the table's numeric(10,2)" in refusal("SELECT unnest([1.000, 1.005]) AS v")
    assert postgres.sql("TABLE t") == ""


def test_names_stay_names(postgres, write):
    postgres.sql("""CREATE TABLE "Old" (later text DEFAULT 'default', id integer, "Name" text)""")
    write("SELECT 'a' AS name, 1 AS ID", table="Old")
    assert postgres.sql('TABLE "Old"') == "default|1|a"
    write('SELECT 1 AS "Id", 2 AS "a""; --"', table="Public.New")
    assert list(types_of(postgres, "new")) == ["Id", 'a"; --']
    write("SELECT 1 AS id", "upsert", table='''"A.b""'; DROP TABLE new; --"''', keys=["ID"])
    assert postgres.sql("""TABLE "A.b""'; DROP TABLE new; --"; TABLE new""") == "1\n1|2"


def test_replace_keeps_all_but_the_rows(postgres, write):
    postgres.sql("""
        CREATE TABLE t AS SELECT 1 AS id; CREATE INDEX by_id ON t (id); CREATE VIEW v AS TABLE t;
        GRANT SELECT ON t TO pg_monitor""")
    write("SELECT range AS id FROM range(2, 4)", "replace")
    assert postgres.sql("TABLE v") == "2\n3"
    assert postgres.sql("SELECT to_regclass('by_id'), has_table_privilege('pg_monitor', 't', 'SELECT')") == "by_id|t"
    write("SELECT 1 AS id WHERE false", "replace")
    assert postgres.sql("TABLE v") == ""


def test_upsert_touches_only_the_rows_that_differ(postgres, write):
    postgres.sql("""
        CREATE TABLE t (a integer, b text, v numeric, note serial, PRIMARY KEY (a, b));
        INSERT INTO t VALUES (1, 'x', NULL), (1, 'y', 1.50), (2, 'x', 3), (9, 'x', 9)""")
    rows = "FROM (VALUES (1, 'x', NULL), (1, 'y', 1.5), (2, 'x', NULL), (3, 'x', 4)) AS given(a, b, v)"
    write(rows, "upsert")
    assert postgres.sql("TABLE t ORDER BY a, b").split() == ["1|x||1", "1|y|1.50|2", "2|x||3", "3|x|4|5", "9|x|9|4"]
    versions = "SELECT ctid, xmin, xmax FROM t; SELECT last_value FROM t_note_seq"
    before = postgres.sql(versions)
    write(rows, "upsert")
    assert postgres.sql(versions) == before
    write("SELECT 4 AS note, 0 AS v", "upsert", keys=["note"])
    assert postgres.sql("SELECT v FROM t WHERE a = 9") == "0"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mode": None}, "needs mode"),
        ({"keys": ["id"]}, "keys is a setting for upsert"),
        ({"table": "a.b.c"}, "expected name or schema.name"),
        ({"table": "t" * 64}, "at most 63 bytes"),
    ],
)
def test_bad_settings_are_refused(run, settings, message):
    with pytest.raises(ManifestError, match=message):
        run("SELECT 1", **settings)
