"""A write to S3 is whole or nothing, and leaves nothing behind."""

import gzip
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from urllib.parse import parse_qs

import duckdb
import pyarrow.parquet as pq
import pytest
from botocore.endpoint import Endpoint

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, validate
from graphfarm.compiler import compile_graph
from graphfarm_drone.exchange.reader import BrokenSpoolError
from graphfarm_drone.s3 import sink as sinks
from graphfarm_drone.s3.settings import storage_options
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from tests.connectors.buckets import relay

TWO = "FROM (VALUES (1, 'é'), (2, 'a/b')) AS rows(id, name)"
LARGE = "SELECT range AS id, md5(range::VARCHAR) AS text FROM range(300000)"
LATE = "SELECT if(range < 200000, range, error('late')) AS id, 'a' AS name FROM range(200001)"
BY_NAME = {"format": "parquet", "partitionBy": ["name"]}


@pytest.fixture
def no_back_off(monkeypatch):

    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0.001)


def test_every_format_comes_back(remote):
    for name in ("a.csv", "a.tsv.gz", "a.jsonl.zst", "a.parquet", "a.arrow", "a.arrows", "a.xlsx"):
        remote.write(name, TWO)
        assert remote.read(name).rows == [(1, "é"), (2, "a/b")], name
    remote.write("old.csv", TWO, encoding="cp1252")
    remote.write("wide.csv.gz", TWO, encoding="utf-16")
    assert gzip.decompress(remote.content("wide.csv.gz")).decode("utf-16") == "id,name\n1,é\n2,a/b\n"
    remote.write("none.jsonl", f"{TWO} LIMIT 0")
    assert (remote.content("old.csv"), remote.content("none.jsonl")) == (b"id,name\n1,\xe9\n2,a/b\n", b"")
    assert pq.read_table(BytesIO(remote.content("a.parquet"))).to_pydict() == {"id": [1, 2], "name": ["é", "a/b"]}


def test_nothing_shows_before_the_commit_which_can_be_repeated(remote):
    remote.save("a.csv", "old")
    sink = remote.stage("a.csv", LARGE)
    assert remote.content("a.csv") == b"old"
    assert [name for name in remote.names() if not name.startswith(".graphfarm/")] == ["a.csv"]
    receipt = sink().commit()
    duckdb.execute(f"COPY ({LARGE}) TO '{remote.data / 'a.csv'}'")
    assert remote.content("a.csv") == (remote.data / "a.csv").read_bytes()
    sink().inspect(receipt)

    remote.save("a.csv", "newer")
    assert (sink().commit(), remote.content("a.csv")) == (receipt, b"newer")
    with pytest.raises(NodeError, match="damaged or has been replaced"):
        sink().inspect(receipt)
    remote.remove("a.csv")
    with pytest.raises(NodeError, match="it is missing"):
        sink().inspect(receipt)


class CutOffError(Exception):
    pass


@pytest.mark.parametrize("settings", [{"format": "csv"}, BY_NAME], ids=["file", "folder"])
def test_a_commit_may_be_cut_off_at_any_request(remote, monkeypatch, settings):
    send, left = Endpoint.make_request, []

    def make_request(*arguments):
        if left and not left.pop():
            raise CutOffError
        return send(*arguments)

    monkeypatch.setattr(Endpoint, "make_request", make_request)
    old = [(0, "é"), (0, "é")]
    remote.write("out", "SELECT 0 AS id, 'é' AS name FROM range(2)", **settings)
    for requests in range(1, 20):
        new = [(requests, "a/b"), (requests, "é")]
        sink = remote.stage("out", f"SELECT {requests} AS id, unnest(['a/b', 'é']) AS name", **settings)
        left[:] = [False] + [True] * requests
        try:
            sink().commit()
            break
        except CutOffError:
            assert sorted(remote.read("out", format=settings["format"]).rows) in (old, new)
        sink().inspect(sink().commit())
        assert sorted(remote.read("out", format=settings["format"]).rows) == (old := new)
    left.clear()
    sink().sweep([])
    assert 2 < requests < 19
    assert (len(remote.names()), remote.uploads()) == (3 if settings is BY_NAME else 1, [])


def test_partitions_replace_only_those_of_the_write_before(remote):
    remote.write("out/name=other", TWO, format="csv", partitionBy=["id"])
    remote.save("out/readme", "mine")
    others = remote.names()
    remote.write("out", TWO, **BY_NAME)
    assert remote.read("out/name=a*").rows == [(2, "a/b")]
    receipt = remote.write("out", "SELECT 3 AS id, '007' AS name", **BY_NAME)
    assert remote.read("out/*/*.parquet").rows == [(3, "007")]
    manifest, part = sorted(set(remote.names()) - set(others))
    assert (manifest, len(remote.names())) == ("out/.graphfarm.json", len(others) + 2)
    remote.save(part, "damaged")
    with pytest.raises(NodeError, match="damaged"):
        remote.sink("out", **BY_NAME).inspect(receipt)
    with pytest.raises(NodeError, match="is a folder"):
        remote.write("out", TWO, format="csv")


@pytest.mark.parametrize("settings", [{"format": "csv"}, BY_NAME], ids=["file", "folder"])
def test_a_sweep_takes_what_failed_and_dead_runs_have_staged(remote, monkeypatch, settings):
    dead, live = (remote.stage("out", TWO, run, **settings) for run in ("dead", "live"))
    with pytest.raises(duckdb.Error, match="late"):
        remote.stage("out", LATE, **settings)
    assert remote.sink("out", **settings).sweep([]) == {"dead", "live"}
    assert remote.sink("out", **settings).sweep(["dead"]) == {"live"}
    with pytest.raises(NodeError, match="has been removed"):
        dead().commit()
    assert len(remote.uploads()) == (2 if settings is BY_NAME else 1)
    with pytest.raises(BrokenSpoolError):
        live().stage(Relation("rows", f"({TWO})", {"id": "INTEGER", "name": "VARCHAR"}))
    monkeypatch.setattr(sinks, "_ABANDONED_AFTER", -60)
    assert remote.sink("out", **settings).sweep([]) == set()
    assert (remote.names(), remote.uploads()) == ([], [])


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet", "a.arrow", "a.xlsx"])
def test_a_query_that_fails_late_publishes_nothing(remote, name):
    with pytest.raises((duckdb.Error, OSError), match="late"):
        remote.stage(name, LATE)
    with pytest.raises(NodeError, match="has been removed"):
        remote.sink(name, "0").commit()


def test_an_upload_that_was_aborted_is_not_taken_for_published(remote):
    remote.save("a.csv", "old")
    sink = remote.stage("a.csv", TWO)
    [upload] = remote.uploads()
    remote.server.client.abort_multipart_upload(
        Bucket=remote.server.bucket, Key=upload["Key"], UploadId=upload["UploadId"]
    )
    with pytest.raises(NodeError, match="has been removed"):
        sink().commit()


def test_a_dropped_connection_changes_nothing(remote, monkeypatch, no_back_off):
    remote.save("a.csv", "old")
    with (
        relay(remote.server, monkeypatch, most=2**20),
        pytest.raises(NodeError, match=f"^cannot write '{remote.url}/a.csv': the connection to the server was lost$"),
    ):
        remote.stage("a.csv", LARGE.replace("300000", "3000000"))
    remote.sink("a.csv").sweep([])
    assert (remote.names(), remote.uploads(), remote.content("a.csv")) == (["a.csv"], [], b"old")


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("AWS_ACCESS_KEY_ID", "hunter2", "the server does not know the key"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2", "the secret key is wrong"),
        ("AWS_ACCESS_KEY_ID", "hunter2\n", "AWS_ACCESS_KEY_ID has a space or a line break"),
        ("AWS_ENDPOINT_URL_S3", "http://me:hunter2@127.0.0.1:{port}", "the server cannot be reached"),
        ("AWS_ENDPOINT_URL", "127.0.0.1:{port}", "check AWS_ENDPOINT_URL"),
        ("bucket", "s3://missing", "the bucket does not exist"),
    ],
)
def test_wrong_settings_are_named_without_a_secret(remote, monkeypatch, no_back_off, variable, value, said):
    remote.write("a.csv", TWO)  # so that a client or a key which outlives its task would show
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if variable == "bucket":
            remote.url = value
        else:
            monkeypatch.setenv(variable, value.format(port=deaf.getsockname()[1]))
        for attempt in (lambda: remote.read("a.csv"), lambda: remote.write("a.csv", LARGE)):
            with pytest.raises(NodeError, match=f"^cannot (read|write) '{remote.url}/a.csv': .*{said}") as caught:
                attempt()
            assert "hunter2" not in str(caught.value)
            assert remote.server.env["AWS_SECRET_ACCESS_KEY"] not in str(caught.value)
        assert remote.sink("a.csv").sweep([]) == set()
    assert remote.content("a.csv") == "id,name\n1,é\n2,a/b\n".encode()


def test_a_web_identity_is_exchanged_for_a_key(remote, monkeypatch):
    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            [token] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])))[b"WebIdentityToken"]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                b"<Answer><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>key-for-%s</AccessKeyId>"
                b"<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z"
                b"</Expiration></Credentials></AssumeRoleWithWebIdentityResult></Answer>" % token
            )

    (token := remote.root / "token").write_text("drone")
    with HTTPServer(("127.0.0.1", 0), Tokens) as tokens:
        threading.Thread(target=tokens.handle_request, daemon=True).start()
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.setenv("AWS_REGION", "eu-north-1")
        monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::000000000000:role/drone")
        monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(token))
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", f"http://127.0.0.1:{tokens.server_port}")
        expected = {"AWS_ACCESS_KEY_ID": "key-for-drone", "AWS_SESSION_TOKEN": "t", "AWS_REGION": "eu-north-1"}
        assert storage_options().items() >= expected.items()


def compiled_path(path, value):
    spec = {"parameters": [{"name": "p"}], "nodes": [{"name": "rows", "read": {"path": path}}]}
    [stage] = compile_graph(validate(GraphSpec, spec, templates=True), {"p": value}, {}).stages
    return stage.root.type.path


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("${p}", "s3://other/a.csv"),
        ("s3:${p}", "//other/a.csv"),
        ("s3://data/in/${p}", "../secret.csv"),
        ("s3://data/in/.${p}/a.csv", "."),
        ("s3://data/${p}", "/other/a.csv"),
        ("s3://${p}-test/a.csv", "live/"),
        ("s3://${p}/a.csv", "key:secret@host"),
        ("gs://data/${p}", "a.csv"),
    ],
)
def test_a_parameter_stays_in_its_bucket_and_folder(path, value):
    assert compiled_path("s3://data-${p}/${p}/*.csv", "x") == "s3://data-x/x/*.csv"
    with pytest.raises(ManifestError):
        compiled_path(path, value)
