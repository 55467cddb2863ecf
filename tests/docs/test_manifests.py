"""The manual's manifests and fragments, on real drones and servers, and the messages and files that it shows."""

import json
from decimal import Decimal
from fnmatch import fnmatch
from gzip import compress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from graphfarm.api.status import EdgeStatus
from tests.docs.manual import shows
from tests.docs.reader import Reader, unbilled, write_calls, write_files
from tests.servers.webhook import webhook_server

ORDERS = {"name": "orders", "read": {"path": "orders.csv"}}


@pytest.fixture
def run(run_graph, tmp_path):
    """`env` stands for the Secrets that the spec names."""

    def run(spec, env=None, parameters=None, phase="Succeeded"):
        drone = {"env": [{"name": name, "value": value} for name, value in (env or {}).items()]}
        status = run_graph(spec | {"drone": drone}, tmp_path, parameters, name="orders")
        assert status.phase == phase, status.message
        return status

    return run


@pytest.fixture
def hook():
    with webhook_server() as server:
        yield server


@pytest.fixture(scope="module")
def buckets(s3):
    for name in ("landing", "lake"):
        s3.client.create_bucket(Bucket=name)
    yield s3
    for name in ("landing", "lake"):
        for each in s3.client.list_objects_v2(Bucket=name).get("Contents", ()):
            s3.client.delete_object(Bucket=name, Key=each["Key"])
        s3.client.delete_bucket(Bucket=name)


def saved(node):
    return {"name": "saved", "from": [node], "write": {"path": "saved.csv"}}


def with_day(*nodes):
    return {"parameters": [{"name": "day", "default": "2027-01-01"}], "nodes": list(nodes)}


@shows(graph_run="graphs.md#graphrun", follow_up="outputs.md#reading-another-run")
def test_a_run_of_the_graph_and_a_reader_of_what_it_kept(graph_run, follow_up, tmp_path):
    reader = Reader(tmp_path)
    (tmp_path / "run.yaml").write_text(yaml.safe_dump(graph_run))
    (tmp_path / "follow-up.yaml").write_text(yaml.safe_dump(follow_up))
    reader("graphfarm run unbilled.yaml run.yaml")
    assert (tmp_path / "out/unbilled.csv").read_text() == unbilled(2)
    reader(f"graphfarm run follow-up.yaml -p source={graph_run['metadata']['name']}")
    sheet = openpyxl.load_workbook(tmp_path / "out/unbilled.xlsx").active
    assert list(sheet.values) == [("call_id", "customer", "seconds"), (203, "bob", 5)]


@shows(graph="schedules.md#schedules")
def test_the_scheduled_graph(graph, run, tmp_path):
    write_calls(tmp_path)
    run(graph["spec"], parameters={"day": "2027-01-01"})
    assert sorted((tmp_path / "totals/2027-01-01.csv").read_text().split()) == ["ann,30", "bob,5", "customer,seconds"]


@shows(message="files.md#files")
def test_the_doubtful_date(message, run, tmp_path):
    write_files(tmp_path, {"calls.csv": "id,day\n1,01/02/2024\n"})
    nodes = {"name": "calls", "read": {"path": "calls.csv"}}, {"name": "by", "from": ["calls"], "sort": {"by": ["day"]}}
    assert " ".join(message.split()) in run({"nodes": [*nodes, saved("by")]}, phase="Failed").message


@shows(node="files.md#declared-types")
def test_declared_types(node, run, tmp_path):
    write_files(
        tmp_path, {"payments/2027-01-01.csv": "account;amount;booked\n007;1,5;01.02.2027\n8;1,255;02.02.2027\n"}
    )
    status = run(with_day({"name": "payments"} | node, saved("payments")))
    assert (tmp_path / "saved.csv").read_text() == "account,amount,booked\n007,1.50,2027-02-01\n"
    assert status.nodes[0].rejects == 1


@shows(node="files.md#writing", listing="files.md#writing 2")
def test_a_partitioned_folder(node, listing, run, tmp_path):
    write_files(tmp_path, {"orders.csv": "id,day\n1,2027-01-01\n2,2027-01-02\n"})
    run({"nodes": [ORDERS, {"name": "save", "from": ["orders"]} | node]})
    files = sorted(str(file.relative_to(tmp_path)) for file in tmp_path.glob("out/**/*") if file.is_file())
    for file, shown in zip(files, listing.split(), strict=True):
        assert fnmatch(file, shown.replace("3f2a…", "*"))
    assert [pq.read_table(tmp_path / file)["id"].to_pylist() for file in files[1:]] == [[1], [2]]


@shows(nodes="parallelism.md#parallelism")
def test_partitions(nodes, run, tmp_path):
    (tmp_path / "calls").mkdir()
    for name in "ab":
        calls = pa.table({"customer": ["ann", "bob"] * 10, "seconds": [-1, 0, *[2, 3] * 9]})
        pq.write_table(calls, tmp_path / f"calls/{name}.parquet")
    run({"nodes": nodes})
    assert sorted((tmp_path / "out/totals.csv").read_text().split()) == ["ann,36", "bob,54", "customer,seconds"]


@shows(nodes="nodes.md#extra-python-packages 2")
def test_pandas(nodes, run, tmp_path):
    write_files(tmp_path, {"orders.csv": "customer,amount\nann,1\nbob,2\nann,3\n"})
    run({"nodes": [ORDERS, *nodes, saved("totals")]})
    totals = [sorted(line.split(",")) for line in (tmp_path / "saved.csv").read_text().split()]
    assert totals == [["amount", "customer"], ["4", "ann"], ["2", "bob"]]


@shows(nodes="merge.md#delta-tables", earlier="merge.md#reading")
def test_merging_and_reading_an_earlier_version(nodes, earlier, run, hook, tmp_path):
    for orders in ("1,5\n2,2000\n", "1,3000\n2,2000\n3,4000\n"):
        write_files(tmp_path, {"orders.csv": f"id,amount\n{orders}"})
        run({"nodes": [ORDERS, *nodes]}, {"ORDERS_WEBHOOK": hook.url})
    assert [row["id"] for row in hook.rows()] == [2, 3]
    run({"nodes": [*earlier, saved("before")]})
    assert sorted((tmp_path / "saved.csv").read_text().split()) == ["1,5", "2,2000", "id,amount"]


@shows(spec="notify.md#webhooks", body="notify.md#requests")
def test_a_webhook(spec, body, run, hook, tmp_path):
    write_files(tmp_path, {"orders.csv": "id,amount\n7,19.90\n"})
    stored = {"name": "stored", "from": ["orders"], "merge": {"path": "orders", "keys": ["id"]}}
    run(with_day(ORDERS, stored, *spec["nodes"]), {"WEBHOOK_URL": hook.url, "WEBHOOK_TOKEN": "Bearer word"})
    [request] = hook.requests
    assert (request.headers["X-Day"], request.headers["Authorization"]) == ("2027-01-01", "Bearer word")
    assert request.body == json.loads(body, parse_float=Decimal)


@shows(graph="postgresql.md#postgresql")
def test_postgresql(graph, run, postgres):
    postgres.sql("CREATE DATABASE manual")
    postgres.sql("""\\c manual
        CREATE SCHEMA reports;
        CREATE TABLE invoices (day date, customer text, amount numeric(9, 2));
        INSERT INTO invoices VALUES ('2027-01-01', 'ann', 1.25), ('2027-01-01', 'ann', 2), ('2027-01-02', 'bob', 4);
    """)
    run(graph["spec"], {"BILLING": postgres.url.removesuffix("postgres") + "manual"})
    assert postgres.sql("\\c manual\nTABLE reports.daily") == "2027-01-01|ann|3.25"


@shows(graph="s3.md#s3", message="s3.md#keys-and-endpoint")
def test_s3(graph, message, run, buckets):
    buckets.client.put_object(Bucket="landing", Key="calls/a.csv.gz", Body=compress(b"id\n1\n2\n"))
    run(graph["spec"], buckets.env)
    written = buckets.client.get_object(Bucket="lake", Key="calls.parquet")["Body"].read()
    assert pq.read_table(pa.BufferReader(written)).to_pydict() == {"id": [1, 2]}
    assert message in run(graph["spec"], buckets.env | {"AWS_SECRET_ACCESS_KEY": "mistyped"}, phase="Failed").message


@shows(nodes="incremental.md#incremental-reads", pointer="incremental.md#the-pointer")
def test_incremental_reads(nodes, pointer, run, buckets, tmp_path):
    for account in ("007", "008"):
        buckets.client.put_object(Bucket="landing", Key=f"calls/{account}.csv", Body=f"account,amount\n{account},1\n")
        run({"nodes": [*nodes, saved("drops")]}, buckets.env)
        assert (tmp_path / "saved.csv").read_text() == f"account,amount\n{account},1.00\n"
    file = tmp_path / pointer.replace("NAMESPACE/GRAPH/NODE", "local/orders/drops")
    assert json.loads(file.read_text())["version"] == 1


@shows(status="monitoring.md#edges-and-logs-in-a-runs-status")
def test_an_edge_has_the_fields_of_the_status(status):
    [edge] = status["edges"]
    assert EdgeStatus.model_validate(edge).model_dump(by_alias=True) == edge
