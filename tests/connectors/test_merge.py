"""`merge` on real drones. polars, which shares no code with graphfarm's reader, says what the tables hold."""

import os
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.cluster.graphs import node, save
from tests.nodes.graphs import failure
from tests.servers.webhook import webhook_server


class Nights:
    """Runs one graph on one input after another."""

    def __init__(self, run_graph, data):
        self._run_graph, self.data = run_graph, data
        self.path, self.table, self.keys, self.spec = "table", data / "table", ["id"], {}

    def run(self, rows, *more):
        """`rows` is a query, or the text of a CSV file."""
        if rows.startswith(("SELECT", "FROM")):
            source = node("rows", sql={"query": rows})
        else:
            (self.data / "rows.csv").write_text(rows)
            source = node("rows", read={"path": "rows.csv", "allowEmpty": True})
        merge = node("stored", "rows", merge={"path": self.path, "keys": self.keys})
        return self._run_graph({"nodes": [source, merge, save("stored"), *more]} | self.spec, self.data)

    def merge(self, rows, *more):
        """Returns the changes."""
        status = self.run(rows, *more)
        assert status.phase == "Succeeded", status.message
        [self.receipt] = [output.receipt for output in status.outputs if output.name == "stored"]
        return [tuple(row.values()) for row in pq.read_table(self.data / "stored.parquet").to_pylist()]

    def refusal(self, rows):
        before = sorted(self.table.rglob("*"))
        name, message = failure(self.run(rows))
        assert (name, sorted(self.table.rglob("*"))) == ("stored", before)
        return message

    def rows(self):
        return pl.read_delta(self.table).sort(self.keys).rows()

    def version(self):
        return DeltaTable(self.table).version()


@pytest.fixture
def nights(run_graph, tmp_path):
    return Nights(run_graph, tmp_path)


def test_it_creates_upserts_and_replays(nights):
    assert nights.merge("id,name\n2,bob\n1,ann\n") == [(1, "ann", "inserted"), (2, "bob", "inserted")]
    assert nights.merge("id,name\n3,cy\n2,\n1,ann\n") == [(2, None, "updated"), (3, "cy", "inserted")]
    assert nights.receipt.startswith("version 1: 1 inserted, 1 updated")
    assert nights.merge("id,name\n3,cy\n2,\n") == []
    assert nights.receipt.startswith("version 1: 0 inserted, 0 updated")
    assert nights.merge("id,name\n4,di\n") == [(4, "di", "inserted")]

    assert (nights.rows(), nights.version()) == ([(1, "ann"), (2, None), (3, "cy"), (4, "di")], 2)
    assert list(nights.data.rglob("*.arrow")) == []


def test_every_type_is_stored_exactly_and_equals_itself(nights):
    rows = """SELECT 1 AS id, 'nan'::DOUBLE AS "not.a number", NULL::DATE AS "a""b", 2::HUGEINT << 100 AS huge,
        [{'x': 1.5}] AS nested, MAP {'k': 1} AS pairs, '2027-01-01 01:02:03.000004'::TIMESTAMP_NS AS moment,
        '2027-01-01 00:00+02'::TIMESTAMPTZ AS zoned, '01:02:03'::TIME AS clock, 255::UTINYINT AS small,
        INTERVAL 1 MONTH AS span, '\\xFF'::BLOB AS bytes, 0.5::FLOAT AS half, [] AS nothing"""
    nights.merge(rows)

    assert (nights.merge(rows), nights.version()) == ([], 0)
    [(_, nan, *stored)] = nights.rows()
    assert nan != nan
    assert stored == [
        *(None, 2**101, [{"x": Decimal("1.5")}], {"k": 1}, datetime(2027, 1, 1, 1, 2, 3, 4)),
        *(datetime.fromisoformat("2026-12-31 22:00Z"), "01:02:03", 255, "1 month", b"\xff", 0.5, []),
    ]
    assert len(nights.merge(rows.replace("1.5", "1.25"))) == 1


def test_types_and_columns_may_drift(nights):
    assert nights.merge("") == []
    assert not nights.table.exists()
    assert nights.merge("id,price,code,day\n1,1.5,007,\n") == [(1, Decimal("1.5"), "007", None, "inserted")]
    assert nights.merge("ID,Price,code,day\n1,1.500,007,\n") == []
    nights.merge("id,price,code,day\n5000000000,123456789.125,12,2027-01-02\n")
    assert nights.merge("id,price,day\n1,2,\n") == [(1, 2, "007", None, "updated")]
    assert nights.merge("id,price\n") == nights.merge("") == []
    assert nights.merge("SELECT '1' AS id, 0.1::DOUBLE AS price, true AS paid") == [
        (1, Decimal("0.1"), "007", None, True, "updated")
    ]

    assert nights.rows() == [
        (1, Decimal("0.1"), "007", None, True),
        (5_000_000_000, Decimal("123456789.125"), "12", date(2027, 1, 2), None),
    ]


def test_a_value_is_never_rounded(nights):
    nights.merge(
        "SELECT 1 AS id, 1 AS n, 1.5 AS price, 'a' AS code, current_date AS day, 1e0 AS ratio, {'a': 1} AS pair"
    )

    for column, value in [
        ("n", "1.5"),
        ("n", "'007'"),
        ("n", "true"),
        ("price", "0.0000000001"),
        ("code", "1.10"),
        ("day", "'2027-01-01 00:00:01'::TIMESTAMP"),
        ("day", "'infinity'::DATE"),
        ("ratio", "9007199254740993"),
        ("pair", "{'a': 1, 'b': 2}"),
        ("pair", "{'b': 2}"),
    ]:
        assert f"the column '{column}' is " in nights.refusal(f"SELECT 2 AS id, {value} AS {column}")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "id,v\n1,a\n7,b\n7,c\n",
            "'rows' has more than one row for the same id (a distinct node can choose one):\n  id = 7, (rows) = 2",
        ),
        ("id,v\n1,a\n,b\n", "'rows' has rows whose id is null:\n  id = null, v = b"),
        ("id,v\n,b\n", "'rows' has rows whose id is null:\n  id = null, v = b"),
        ("ids,v\n1,a\n", "'rows' has no column 'id'; did you mean 'ids'?"),
        ("SELECT 1e0 AS id", "the key 'id' is a DOUBLE"),
        ("id,_change\n1,a\n", "has a column '_change'"),
    ],
)
def test_bad_input_is_refused(nights, rows, expected):
    assert expected in nights.refusal(rows)


def test_it_takes_over_no_plain_folder(nights):
    nights.table.mkdir()
    pq.write_table(pa.table({"id": [1]}), nights.table / "part-0.parquet")

    assert "is not a Delta table" in nights.refusal("id\n2\n")


@pytest.mark.parametrize(
    "key", ["'it''s ' || range", "repeat('é', 99) || range", "DATE '2027-01-01' + range::INT", "1e30::HUGEINT + range"]
)
def test_an_update_leaves_the_other_rows(nights, key):
    nights.keys = ["id", "part"]
    rows = f"SELECT {key} AS id, range % 2 AS part, {{}} AS v FROM range({{}})"
    for span in ("0, 50", "50, 100"):
        nights.merge(rows.format("range", span))

    assert len(nights.merge(rows.format("-range", "60, 110, 20"))) == 3

    assert sorted(row[2] for row in nights.rows()) == sorted(-n if n in (60, 80, 100) else n for n in range(101))


def test_it_merges_into_another_tools_table(nights):
    rows = pa.table({"id": pa.array([1, None, 3, 9], pa.int32()), "day": ["a b/%", "a b/%", "c", "d"]})
    write_deltalake(nights.table, rows, partition_by=["day"])
    untouched = [file for file in DeltaTable(nights.table).file_uris() if "day=d" in file]

    assert nights.merge("id,day,v\n1,c,5\n3,c,\n") == [(1, "c", 5, "updated")]

    assert nights.rows() == [(None, "a b/%", None), (1, "c", 5), (3, "c", None), (9, "d", None)]
    assert set(untouched) < set(DeltaTable(nights.table).file_uris())
    assert "INTEGER in the table" in nights.refusal("id\n5000000000\n")
    nights.keys = ["day", "id"]
    assert len(nights.merge("id,day,v\n3,c,6\n3,e,7\n")) == 2
    assert [row[2] for row in nights.rows()] == [None, 5, 6, None, 7]


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_no_change_goes_unannounced(nights, transport):
    nights.spec = {"transport": transport}
    with webhook_server() as hook:
        tell = node("tell", "stored.changes", notify={"url": hook.url})
        nights.merge("id,v\n1,a\n2,a\n", tell)
        hook.requests.clear()
        hook.status = 403
        for rows in ("id,v\n1,b\n3,b\n", "id,v,w\n3,c,7\n"):
            assert failure(nights.run(rows, tell))[0] == "tell"
        assert nights.version() == 2
        hook.status = 200
        nights.merge("id,v\n4,d\n", tell)
        nights.merge("id,v\n4,d\n", tell)

    assert hook.rows() == [
        {"id": 1, "v": "b", "w": None, "_change": "updated"},
        {"id": 3, "v": "c", "w": 7, "_change": "inserted"},
        {"id": 4, "v": "d", "w": None, "_change": "inserted"},
    ]


def test_a_failure_before_the_commit_leaves_nothing(nights):
    check = node("check", "stored.changes", check={"rules": ["id < 2"]})

    assert failure(nights.run("id\n1\n2\n", check))[0] == "check"

    assert not nights.table.exists()
    assert nights.merge("id\n1\n") == [(1, "inserted")]


def test_on_s3(nights, s3):
    def with_keys(keys):
        return {"drone": {"env": [{"name": name, "value": value} for name, value in keys.items()]}}

    nights.path, nights.spec = f"{s3.new_folder()}/my table", with_keys(s3.env)
    nights.merge("id,v\n1,a\n2,a\n")

    assert nights.merge("id,v\n1,a\n2,b\n") == [(2, "b", "updated")]

    stored = DeltaTable(nights.path, storage_options=s3.env | {"AWS_ALLOW_HTTP": "true"})
    assert sorted(pl.DataFrame(stored.scan()).rows()) == [(1, "a"), (2, "b")]
    wrong = os.urandom(16).hex()
    nights.spec = with_keys(s3.env | {"AWS_SECRET_ACCESS_KEY": wrong})
    assert "the secret key is wrong" in (message := nights.refusal("id,v\n3,c\n"))
    assert wrong not in message
