import csv
import errno
import gzip
import io
import json
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal as D
from itertools import count
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphfarm_drone.formats import publish
from graphfarm_nodes.errors import NodeError

SELECT = """FROM (VALUES (2, '007', 19.90, DATE '2024-01-02', NULL), (1, e'a,"b"\\nç', -0.05, NULL, NULL))
    AS t(id, code, amount, day, nothing) -- a comment"""
ROWS = [(2, "007", D("19.90"), date(2024, 1, 2), None), (1, 'a,"b"\nç', D("-0.05"), None, None)]
EXTENSIONS = ["csv", "tsv", "csv.gz", "jsonl", "jsonl.zst", "parquet", "arrow", "arrows", "xlsx"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_round_trip(folder, extension):
    folder.write(f"new/out.{extension}", SELECT)
    assert (folder.rows_staged, folder.read(f"new/out.{extension}").rows) == (2, ROWS)
    assert not any((folder.path / ".graphfarm").iterdir())


@pytest.mark.parametrize(
    "settings",
    [
        *({"format": kind} for kind in ("csv", "jsonl", "parquet", "arrow", "xlsx")),
        {"format": "csv", "partitionBy": ["odd"]},
    ],
)
def test_scans_a_stream_once_and_keeps_its_order(folder, settings):
    ids = list(range(3000, 0, -1))
    table = pa.table({"id": ids, "odd": [number % 2 for number in ids]})
    folder.workspace.db.register("stream", table.to_reader(500))
    folder.write("out", "FROM stream", **settings)
    expected = sorted(ids, key=lambda number: number % 2) if "partitionBy" in settings else ids
    assert folder.read("out", format=settings["format"]).column("id") == expected


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("columns", ["v", "v, 'x' || v AS w", "NULL AS u, v"])
def test_a_row_of_nulls_is_kept(folder, extension, columns):
    select = f"SELECT {columns} FROM (VALUES (NULL), (1), (NULL)) t(v)"
    folder.write(f"out.{extension}", select)
    assert folder.read(f"out.{extension}").rows == duckdb.sql(select).fetchall()


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_first_row_of_nulls_is_kept_without_a_header(folder, extension):
    folder.write(f"out.{extension}", "FROM (VALUES (NULL, NULL), (1, 2))", header=False)
    assert folder.read(f"out.{extension}", header=False).rows == [(None, None), (1, 2)]


def test_empty_text_is_not_null(folder):
    path = folder.write("out.csv", "FROM (VALUES ('x', ''), ('', 'y'), (NULL, ''), ('', ''), (NULL, NULL)) t(a, b)")
    assert path.read_text() == 'a,b\nx,""\n"",y\n,""\n"",""\n"",\n'
    assert folder.read("out.csv").rows == [("x", ""), ("", "y"), (None, ""), ("", ""), (None, None)]


@pytest.mark.parametrize(("row", "problem"), [((" ", None), "nothing but spaces"), (("a", "b"), "repeats the header")])
def test_no_row_is_written_only_to_be_skipped(folder, row, problem):
    select = f"SELECT '{row[0]}' AS a, {repr(row[1]) if row[1] else 'NULL'} AS b"
    with pytest.raises(duckdb.Error, match=problem):
        folder.write("out.csv", select)
    folder.write("out.xlsx", select)
    assert folder.read("out.xlsx").rows == [row]


def test_text_settings(folder):
    settings = {"delimiter": ";", "decimal": ",", "dateFormat": "%d.%m.%Y", "nulls": ["NA"], "encoding": "cp1252"}
    path = folder.write("out.csv.gz", SELECT, header=False, **settings)
    assert list(csv.reader(io.StringIO(gzip.decompress(path.read_bytes()).decode("cp1252")), delimiter=";")) == [
        ["2", "007", "19,90", "02.01.2024", "NA"],
        ["1", 'a,"b"\nç', "-0,05", "NA", "NA"],
    ]
    assert folder.read(path.name, header=False, **settings).rows == ROWS


def test_a_format_for_days_keeps_the_time(folder):
    path = folder.write("out.csv", "SELECT TIMESTAMP '2024-01-02 03:04:05' AS t", dateFormat="%d/%m/%Y")
    assert path.read_text() == "t\n02/01/2024 03:04:05\n"


def test_a_character_that_the_encoding_lacks(folder):
    with pytest.raises(NodeError, match=r"out.csv, line 2: .*'Ł'"):
        folder.write("out.csv", "SELECT 'Łódź' AS city", encoding="cp1252")


def test_sums_reach_parquet_exactly(folder):
    select = f"SELECT sum(v) total, [total] list, {{'HUGEINT': total}} struct FROM (VALUES ({2**63 - 1}), (2)) t(v)"
    total = 2**63 + 1
    assert pq.read_table(folder.write("out.parquet", select)).to_pylist() == [
        {"total": total, "list": [total], "struct": {"HUGEINT": total}}
    ]


def test_an_interval_is_not_rounded(folder):
    folder.write("out.parquet", "SELECT INTERVAL '1.001 seconds' AS wait")
    assert folder.read("out.parquet").rows == [(timedelta(milliseconds=1001),)]
    with pytest.raises(duckdb.Error, match="would round"):
        folder.write("out.parquet", "SELECT INTERVAL '1.000001 seconds' AS wait")


def test_json_is_exact_and_valid(folder):
    path = folder.write("out.jsonl", "SELECT 12345678901234567890.12 AS a, 0.1::FLOAT AS b, 'inf'::DOUBLE AS c")
    assert json.loads(path.read_text(), parse_float=D) == {"a": D("12345678901234567890.12"), "b": D("0.1"), "c": "inf"}


@pytest.mark.parametrize("kind", ["csv", "parquet", "arrow"])
def test_partitions_keep_their_values_types_and_places(folder, kind):
    keys = ["", "../up", "12", "NULL", "a=b %41", None]
    values = ", ".join(f"({'NULL' if key is None else repr(key)}, {number}, 1.50)" for number, key in enumerate(keys))
    folder.write("out", f"FROM (VALUES {values}) t(key, v, price)", format=kind, partitionBy=["KEY", "price"])
    expected = [(key, number, D("1.50")) for number, key in enumerate(keys)]
    assert sorted(folder.read("out").rows, key=lambda row: row[1]) == expected
    assert folder.read("out/key=12").rows == [expected[2]]


def days(first, last):
    return f"SELECT range AS day, {first} AS version FROM range({first}, {last + 1})"


def test_a_write_replaces_only_its_own_files(folder):
    out = folder.write("out", days(1, 3), format="parquet", partitionBy=["day"])
    theirs = [folder.save(name, "mine") for name in ("out/.notes", "out/day=1/.notes")]
    folder.write("out", days(3, 4), format="parquet", partitionBy=["day"])
    assert pq.read_table(out).to_pylist() == [{"version": 3, "day": 3}, {"version": 3, "day": 4}]
    assert all(map(Path.exists, theirs))
    assert not (out / "day=2").exists()
    folder.write("out", days(1, 0), format="parquet", partitionBy=["day"])
    assert (folder.read("out").names, folder.read("out").rows) == (["day", "version"], [])


class Crash(BaseException):
    pass


@pytest.mark.parametrize("is_first", [True, False])
def test_a_folder_is_whole_wherever_publishing_stops(folder, monkeypatch, is_first):
    for steps in count():
        name, new = f"out{steps}", [(2, 2), (3, 2)]
        if not is_first:
            folder.write(name, days(1, 2), format="parquet", partitionBy=["day"])
        staged = folder.stage(name, days(2, 3), format="parquet", partitionBy=["day"])
        taken = count()

        def crashing(action, taken=taken, steps=steps):
            def act(*arguments):
                if next(taken) == steps:
                    raise Crash
                return action(*arguments)

            return act

        with monkeypatch.context() as patch, suppress(Crash):
            for action in "replace", "unlink", "rmdir":
                patch.setattr(Path, action, crashing(getattr(Path, action)))
            publish(staged, folder.path / name)
            break
        assert folder.read(name, allowEmpty=True).rows in (new, [] if is_first else [(1, 1), (2, 1)])
        for _ in range(2):
            publish(staged, folder.path / name)
        assert folder.read(name).rows == new
        assert len(list((folder.path / name).rglob("*.parquet"))) == 2
        assert not staged.exists()
    assert steps > 3


def test_a_file_changes_only_when_it_is_published(folder):
    target = folder.write("out.csv", "SELECT 1 AS a")
    staged = folder.stage("out.csv", "SELECT 2 AS a")
    assert target.read_text() == "a\n1\n"
    for _ in range(2):
        publish(staged, target)
        assert target.read_text() == "a\n2\n"


def test_publishes_to_another_mount(folder, monkeypatch):
    staged, replace = folder.stage("out.csv", "SELECT 1 AS a"), Path.replace

    def within_a_mount(source, target):
        if source == staged:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", within_a_mount)
    publish(staged, folder.path / "far" / "out.csv")
    assert [path.read_text() for path in (folder.path / "far").iterdir()] == ["a\n1\n"]


@pytest.mark.parametrize(
    ("path", "settings", "message"),
    [
        ("folder.csv", {}, "is a folder"),
        ("file.csv", {"partitionBy": ["day"]}, "a file stands where"),
        ("out.csv", {"partitionBy": ["days"]}, "did you mean 'day'"),
        ("out.csv", {"partitionBy": ["day", "version"]}, "leaves none"),
    ],
)
def test_refusals(folder, path, settings, message):
    kept = [folder.save(name, "mine") for name in ("folder.csv/a", "file.csv")]
    with pytest.raises(NodeError, match=message):
        folder.write(path, days(1, 2), **settings)
    assert [file.read_text() for file in kept] == ["mine", "mine"]
