"""`notify`, against a server on loopback."""

import socket
import subprocess
import sys
import time
from base64 import b64encode
from decimal import Decimal
from email.utils import formatdate
from types import SimpleNamespace

import pytest
import urllib3

from graphfarm.api.problems import ManifestError
from graphfarm_drone.sinks import open_sink
from graphfarm_drone.site import Site
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.notify import Notify
from graphfarm_proto.control_pb2 import Storage
from tests.cluster.graphs import node, save
from tests.nodes.graphs import failure
from tests.servers.webhook import HANG_UP, webhook_server


@pytest.fixture
def hook():
    with webhook_server() as server:
        yield server


@pytest.fixture
def post(run_graph, tmp_path):
    def post(settings, query="SELECT 1 AS id", env=None, **parameters):
        nodes = [node("rows", sql={"query": query}), node("tell", "rows", notify=settings), save("rows")]
        drone = {"env": [{"name": name, "value": value} for name, value in (env or {}).items()]}
        spec = {"nodes": nodes, "drone": drone, "parameters": [{"name": name} for name in parameters]}
        return run_graph(spec, tmp_path, parameters)

    return post


@pytest.fixture
def staged(tmp_path):
    """A sink in this process, ready to commit."""

    def staged(url, query="SELECT 1 AS id", run="first", origin=""):
        site = Site(Storage(data=str(tmp_path), owner="tests", is_local=True, origin=origin), run)
        sink = open_sink("tell", Notify(url=url), "1", Workspace.open(tmp_path, tmp_path, site=site))
        sink.stage(Relation("rows", f"({query})", sink.workspace.columns(query)))
        return sink

    return staged


@pytest.fixture
def waits(monkeypatch):
    """What urllib3 would have slept, on a clock that stands still."""
    waits, now = [], int(time.time())
    monkeypatch.setattr(urllib3.util.retry, "time", SimpleNamespace(sleep=waits.append, time=lambda: now))
    return waits


def test_values_arrive_exactly(post, hook):
    query = """SELECT 12345678901234567890.123456789 AS money, 1::HUGEINT << 100 AS big, 'é"\n' AS text, NULL AS gap,
        DATE '2027-01-02' AS day, 'nan'::DOUBLE AS nan, {'a': [12345678901234567890.1]} AS nested"""

    assert post({"url": hook.url}, query).phase == "Succeeded"

    [request] = hook.requests
    row = {"money": Decimal("12345678901234567890.123456789"), "big": 2**100, "text": 'é"\n', "gap": None}
    row |= {"day": "2027-01-02", "nan": "nan", "nested": {"a": [Decimal("12345678901234567890.1")]}}
    assert request.body == {"graph": "test", "node": "tell", "batch": 1, "batches": 1, "rows": [row]}
    assert request.headers["Content-Type"] == "application/json"


def test_a_nested_nan_is_json_too(post, hook):
    post({"url": hook.url}, "SELECT ['nan'::DOUBLE, '-inf', 1.5] AS list, ['NaN \" Infinity'] AS texts")

    assert hook.rows() == [{"list": ["nan", "-inf", Decimal("1.5")], "texts": ['NaN " Infinity']}]


def test_no_rows_no_request(post, hook):
    assert post({"url": hook.url}, "SELECT 1 AS id WHERE false").phase == "Succeeded"
    assert hook.requests == []


def test_batches_are_bounded(post, hook):
    post({"url": hook.url}, "SELECT range AS id, repeat('x', if(id < 2000, 0, 400000)) AS text FROM range(2005)")

    assert [len(request.body["rows"]) for request in hook.requests] == [1000, 1000, 2, 2, 1]
    assert [row["id"] for row in hook.rows()] == list(range(2005))
    assert "row 1 is over 1 MiB" in post({"url": hook.url}, "SELECT repeat('x', 1 << 20) AS text").message


def test_a_repeated_commit_resumes(post, hook):
    hook.answers += [200, 400]

    assert post({"url": hook.url}, "FROM range(2500)").phase == "Succeeded"

    assert [request.body["batch"] for request in hook.requests] == [1, 2, 2, 3]
    assert hook.requests[1].key == hook.requests[2].key


def test_a_key_stands_for_one_batch_of_one_night(staged, hook):
    staged(hook.url, "FROM range(2)").commit()
    staged(hook.url, "FROM range(2) ORDER BY 1 DESC", "retry", origin="first").commit()
    staged(hook.url, "FROM range(3)", "other rows", origin="first").commit()
    staged(hook.url, "FROM range(2)", "next night").commit()
    staged(hook.url, "SELECT 1 FROM range(2000)", "twin batches").commit()

    first, retry, *others = [request.key for request in hook.requests]
    assert first == retry
    assert len({first, *others}) == 5


def test_it_backs_off_and_honours_retry_after(staged, hook, waits):
    date = formatdate(urllib3.util.retry.time.time() + 40, usegmt=True)
    hook.answers += [(429, {"Retry-After": after}) for after in (7, date, 10**6, "soon")] + [HANG_UP]

    assert staged(hook.url).commit() == "1 row in 1 request"

    assert waits == [7, 40, 300, 4, 8]
    assert len({request.key for request in hook.requests}) == 1


@pytest.mark.parametrize(("status", "requests"), [(500, 6), (404, 1), ((413, {"Retry-After": 1}), 1)])
def test_it_gives_up(staged, hook, waits, status, requests):
    hook.status = status

    with pytest.raises(NodeError, match=f"batch 1 of 1 to {hook.url}: it answers"):
        staged(hook.url).commit()

    assert len(hook.requests) == requests


def test_a_server_that_is_down(staged, waits):
    with socket.socket() as closed, pytest.raises(NodeError, match=r"1:\d+: it takes no connection$"):
        closed.bind(("127.0.0.1", 0))
        staged(f"http://127.0.0.1:{closed.getsockname()[1]}/token").commit()


def test_a_redirect_is_not_followed(post, hook):
    with webhook_server() as other:
        hook.status = 307, {"Location": other.url}

        assert "redirect is not followed" in post({"url": hook.url, "headers": {"X-Key": "k"}}).message

        assert other.requests == []


def test_secrets_reach_only_the_server(post, hook):
    url = hook.url.replace("//", "//ann:s3cret%21@") + "/s3cret?key=s3cret"
    env, headers = {"HOOK": f"{url}\n", "TOKEN": "s3cret é"}, {"headersEnv": {"X-Key": "TOKEN"}}

    statuses = [post({"urlEnv": "HOOK"} | headers, env=env), post({"url": url} | headers, env=env)]
    hook.status = 401
    statuses += [post({"urlEnv": "HOOK"} | headers, env=env), post({"url": url} | headers, env=env)]

    assert [status.phase for status in statuses] == ["Succeeded"] * 2 + ["Failed"] * 2
    assert not any("s3cret" in status.model_dump_json() for status in statuses)
    assert {
        (request.path, request.headers["Authorization"], request.headers["X-Key"].encode("latin-1").decode())
        for request in hook.requests
    } == {("/s3cret?key=s3cret", f"Basic {b64encode(b'ann:s3cret!').decode()}", "s3cret é")}


def test_a_missing_variable_fails_before_any_commit(post, hook, tmp_path):
    for settings in ({"urlEnv": "UNSET"}, {"url": hook.url, "headersEnv": {"X-Key": "UNSET"}}):
        assert "variable UNSET is not set" in failure(post(settings))[1]
    assert not (tmp_path / "rows.parquet").exists()


def test_parameters_stay_text(post, hook):
    post({"url": hook.url + "/a/${p}?q=${p}", "headers": {"X-Day": "is ${p}"}}, p="../b?c&d=%41 #")

    [request] = hook.requests
    assert request.path == "/a/{0}?q={0}".format("..%2Fb%3Fc%26d%3D%2541%20%23")
    assert request.headers["X-Day"] == "is ../b?c&d=%41 #"
    with pytest.raises(ManifestError, match="line break"):
        post({"url": hook.url, "headers": {"X-Day": "${p}"}}, p="a\r\nX-Other: b")
    with pytest.raises(ManifestError, match="among its folders"):
        post({"url": hook.url + "/a/${p}/b"}, p="..")


def test_other_graphs_import_no_connector():
    code = "import sys, graphfarm_drone.worker, graphfarm.cli.run; print({'deltalake', 'urllib3'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
