"""Globs and folders, and the formats that carry their own types."""

import re
from datetime import date
from decimal import Decimal as D

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.types.read import Read


@pytest.mark.parametrize("path", ["in", "in/*", "**/*.*sv"])
def test_union_by_name(folder, path):
    folder.save("in/1.csv", "id,v\n1,10\n")
    folder.save("in/2.csv", "id,v\n2,20\n")
    folder.save("in/3.csv", "")
    folder.save("in/4.csv", "V;extra;id\n2,5;x;3\n".replace(",", "."))
    folder.save("in/more/[5].tsv", "id\tv\n004\t40\n")
    for hidden in "in/.6.csv", "in/_SUCCESS", "in/~$7.csv", ".graphfarm/8.csv", "in/.graphfarm/9.csv":
        folder.save(hidden, "id\n9\n")
    result = folder.read(path, filenameColumn="file")
    assert result.names == ["id", "v", "extra", "file"]
    assert result.rows == [
        ("1", 10, None, "in/1.csv"),
        ("2", 20, None, "in/2.csv"),
        ("3", D("2.5"), "x", "in/4.csv"),
        ("004", 40, None, "in/more/[5].tsv"),
    ]


def test_text_formats_mix(folder):
    folder.save("in/a.csv", "id\n1\n")
    folder.save("in/b.jsonl", '{"id": 2, "new": "x"}\n')
    assert folder.read("in").rows == [(1, None), (2, "x")]


def test_a_bad_row_names_its_own_file(folder):
    folder.save("in/a.csv", "a,b\n1,2\n")
    folder.save("in/b.csv", "a,b\n1,2\n3\n")
    with pytest.raises(NodeError, match=r"^in/b.csv, line 3"):
        folder.read("in")
    assert folder.read("in", maxRejects=1).rows == [(1, 2), (1, 2)]


def test_parquet_files_meet_without_loss(folder):
    tables = [{"id": [1], "v": [1]}, {"id": [2], "v": [2]}, {"v": [D("2.5")], "id": [3], "new": ["x"]}, {"id": ["A"]}]
    for number, table in enumerate(tables):
        pq.write_table(pa.table(table), folder.path / f"{number}.parquet")
    assert folder.read("*.parquet", filenameColumn="file").rows == [
        ("1", 1, None, "0.parquet"),
        ("2", 2, None, "1.parquet"),
        ("3", D("2.5"), "x", "2.parquet"),
        ("A", None, None, "3.parquet"),
    ]


def test_filters_reach_the_parquet_reader(folder):
    folder.write("a.parquet", "SELECT 1 AS id, 2 AS unused UNION ALL SELECT 9, 3")
    [(_, plan)] = folder.workspace.db.execute(
        f"EXPLAIN SELECT id FROM ({folder.read('a.parquet').select}) WHERE id > 5"
    ).fetchall()
    assert "Filters" in plan
    assert "unused" not in plan


def test_a_filter_on_a_partition_skips_files(folder):
    folder.write("out", "SELECT range AS day, 1 AS v FROM range(9)", format="parquet", partitionBy=["day"])
    query = f"EXPLAIN ANALYZE SELECT sum(v) FROM ({folder.read('out').select}) WHERE day = 3"
    [(_, plan)] = folder.workspace.db.execute(query).fetchall()
    assert re.search(r"Files Read: [12]\b", plan)


def test_types_for_parquet(folder):
    pq.write_table(pa.table({"id": [1, 2], "v": [1.0, 1.5]}), folder.path / "a.parquet")
    with pytest.raises(NodeError, match=r"^a.parquet, column 'v': '1.5'"):
        folder.read("a.parquet", types={"v": "INT"})
    result = folder.read("a.parquet", types={"v": "INT", "id": "TEXT"}, maxRejects=1)
    assert (result.rows, result.rejects[0][4]) == ([("1", 1)], '{"id":2,"v":1.5}')


def test_arrow_files_and_streams(folder):
    table = pa.table({"id": [1, 2], "name": ["a", None]})
    pyarrow.feather.write_feather(table, folder.path / "a.feather")
    with pa.ipc.new_stream(folder.path / "stream", table.schema) as writer:
        writer.write_table(table)
    assert folder.read("a.feather").rows == folder.read("stream", format="arrow").rows == [(1, "a"), (2, None)]
    folder.save("cut.arrows", (folder.path / "stream").read_bytes()[:-8])
    with pytest.raises(NodeError, match="cut short"):
        folder.read("cut.arrows")


def test_partitions_of_other_programs(folder):
    table = pa.table({"day": ["2024-01-02", None], "code": ["007", "a/b"], "v": [1, 2]})
    pq.write_to_dataset(table, folder.path / "in", partition_cols=["day", "code"])
    assert folder.read("in").rows == [(1, date(2024, 1, 2), "007"), (2, None, "a/b")]


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        (["orders.csv"], "Orders.csv", "no file matches 'Orders.csv'; did you mean 'orders.csv'"),
        ([], "in/*.csv", "no file matches"),
        (["in/a.csv", "in/b.dat"], "in", "'in/b.dat' does not tell its format"),
        (["in/a.csv", "in/b.parquet"], "in", "cannot be read as one"),
        (["a.parquet"], "a.parquet", "^a.parquet is damaged"),
        (["a.arrow"], "a.arrow", "^a.arrow is damaged"),
    ],
)
def test_refusals(folder, files, path, message):
    for name in files:
        folder.save(name, "some,text\nfor,all\n")
    with pytest.raises(NodeError, match=message) as raised:
        folder.read(path)
    assert str(folder.path) not in str(raised.value)


def test_allow_empty(folder):
    folder.save("empty.csv", "\n")
    with pytest.raises(NodeError, match="set allowEmpty"):
        folder.read("empty.csv")
    for path in "empty.csv", "none/*.csv":
        result = folder.read(path, Demand.of(["amount"]), allowEmpty=True, types={"id": "INT"})
        assert (result.types, result.rows) == ({"id": "INTEGER", "amount": '"NULL"'}, [])


@pytest.mark.parametrize(
    "settings",
    [
        {"path": "a.parquet", "delimiter": ";"},
        {"path": "a.csv", "sheet": "x"},
        {"path": "a.parquet.gz"},
        {"path": "a.csv", "encoding": "klingon"},
        {"path": "a.csv", "delimiter": '"'},
        {"path": "gs://bucket/a.csv"},
    ],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValidationError):
        Read(**settings)
