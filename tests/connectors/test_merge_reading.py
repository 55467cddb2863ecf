"""`read` of Delta tables that other tools have written."""

import json
import struct
import zlib
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from graphfarm_drone.stage.reads import seal
from graphfarm_drone.workspace import Workspace
from graphfarm_proto.control_pb2 import Step
from tests.cluster.graphs import node, query, save
from tests.nodes.graphs import failure


@pytest.fixture
def run(run_graph, tmp_path):
    def run(*more, fields=None, spec=None, **settings):
        nodes = [node("rows", read={"path": "table"} | settings, **fields or {}), *more]
        return run_graph({"nodes": [*nodes, save(nodes[-1]["name"], "out.parquet")]} | (spec or {}), tmp_path)

    return run


@pytest.fixture
def read(run, tmp_path):
    def read(*more, **settings):
        status = run(*more, **settings)
        assert status.phase == "Succeeded", status.message
        return sorted(query("*", tmp_path / "out.parquet"))

    return read


@pytest.fixture
def merge(run_graph, tmp_path):
    def merge(rows, key):
        nodes = [node("rows", sql={"query": rows}), node("stored", "rows", merge={"path": "table", "keys": [key]})]
        status = run_graph({"nodes": nodes}, tmp_path)
        assert status.phase == "Succeeded", status.message

    return merge


def write_two_versions(path, **options):
    write_deltalake(path, pa.table({"id": [1, 2], "day": ["a b/%", None]}), partition_by=["day"], **options)
    write_deltalake(path, pa.table({"id": [3], "day": ["007"]}), mode="overwrite", **options)


def write_by_hand(folder, rows, fields, feature, configuration, **add):
    """A table of one file, as the Delta protocol describes it."""
    (folder / "_delta_log").mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(rows), file := folder / "rows.parquet")
    schema = {"type": "struct", "fields": [{"type": "long", "nullable": True, "metadata": {}} | f for f in fields]}
    features = {"readerFeatures": [feature], "writerFeatures": [feature]}
    table = {"id": "t", "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    add |= {"path": file.name, "size": file.stat().st_size, "partitionValues": {}, "modificationTime": 0}
    actions = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | features},
        {"metaData": table | {"schemaString": json.dumps(schema), "configuration": configuration}},
        {"add": add | {"dataChange": True, "stats": json.dumps({"numRecords": len(pa.table(rows))})}},
    ]
    (folder / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_any_version(read, tmp_path):
    write_two_versions(tmp_path / "table")

    assert read() == [(3, "007")]
    assert read(version=0) == [(1, "a b/%"), (2, None)]
    assert read(node("n", "rows", aggregate={"columns": ["count(*) AS n"]}), version=0) == [(2,)]
    assert read(node("n", "rows", select={"columns": ["day", "id"]})) == [("007", 3)]


def test_on_s3(read, s3):
    write_two_versions(path := s3.new_folder(), storage_options=s3.env | {"AWS_ALLOW_HTTP": "true"})
    spec = {"drone": {"env": [{"name": name, "value": value} for name, value in s3.env.items()]}}

    assert read(path=path, spec=spec) == [(3, "007")]
    assert read(path=f"{path}/", version=0, spec=spec) == [(1, "a b/%"), (2, None)]


def test_column_mapping(read, merge, tmp_path):
    def field(number, name, physical):
        facts = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": physical}
        return {"name": name, "metadata": facts}

    mapping = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}
    swapped = [field(1, "a", "col-2"), field(2, "b", "col-1")]
    write_by_hand(tmp_path / "table", {"col-1": [1], "col-2": [2]}, swapped, "columnMapping", mapping)

    assert read(node("n", "rows", select={"columns": ["a", "b"]})) == [(2, 1)]
    merge("SELECT 2 AS a, 7 AS b", "a")
    assert read() == [(2, 7)]


def test_deletion_vectors(read, merge, tmp_path):
    second_row = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack("<IIHHIH", 12346, 1, 0, 0, 16, 1)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(second_row)}
    table, fields = tmp_path / "table", [{"name": "id"}]
    write_by_hand(table, {"id": [1, 2, 3]}, fields, "deletionVectors", {}, deletionVector=vector | {"cardinality": 1})
    content = struct.pack(">BI", 1, len(second_row)) + second_row + struct.pack(">I", zlib.crc32(second_row))
    (table / f"deletion_vector_{UUID(int=0)}.bin").write_bytes(content)

    assert read() == [(1,), (3,)]
    merge("SELECT 1 AS id, 'a' AS v", "id")
    assert read() == [(1, "a"), (3, None)]


def test_an_unknown_feature_is_refused(run, tmp_path):
    write_by_hand(tmp_path / "table", {"id": [1]}, [{"name": "id"}], "somethingNew", {})

    assert "somethingNew" in failure(run())[1]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"version": 2}, "has no version 2; its latest is 1"),
        ({"incremental": True}, "is a Delta table, which incremental is not for"),
        ({"format": "parquet"}, "is a Delta table, which format is not for"),
        ({"fields": {"parallelism": 2}}, "set parallelism on the next node"),
        ({"path": "table/**/*.parquet"}, "may be from an old version"),
        ({"path": "tab*/*/*.parquet"}, "may be from an old version"),
        ({"path": "table/day=007"}, "may be from an old version"),
        ({"path": "other.csv", "version": 0}, "is not a Delta table"),
    ],
)
def test_refusals(run, tmp_path, settings, expected):
    write_two_versions(tmp_path / "table")

    assert expected in run(**settings).message


def test_a_damaged_file_fails_the_read(run, tmp_path):
    write_two_versions(tmp_path / "table")
    next(tmp_path.glob("table/day=007/*")).write_bytes(b"cut")

    name, message = failure(run())

    assert name == "rows"
    assert message.startswith("cannot read the table 'table': ")
    assert "Traceback" not in message


def test_the_seal_goes_by_version(tmp_path):
    def seals():
        settings = ({"path": "table"}, {"path": "table", "version": 0})
        steps = (Step(name="rows", type="read", settings=json.dumps(each)) for each in settings)
        return [seal([step], Workspace.open(tmp_path, tmp_path)) for step in steps]

    write_two_versions(tmp_path / "table")
    before = seals()
    DeltaTable(tmp_path / "table").create_checkpoint()
    assert seals() == before
    DeltaTable(tmp_path / "table").delete()
    assert [old == new for old, new in zip(before, seals(), strict=True)] == [False, True]
