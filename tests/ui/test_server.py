import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
import urllib3

from graphfarm.files.errors import WrongInput
from graphfarm.ui import serve
from graphfarm.ui.rows import as_text
from tests.cluster.graphs import graph, node, numbers, save
from tests.program import GRAPHFARM
from tests.ui.browser import started
from tests.ui.builders import pipeline, run_of, save_manifest
from tests.waiting import eventually


def get(address, **headers):
    return urllib3.request("GET", address, headers=headers, retries=False)


def test_the_command_opens_a_browser_without_showing_other_users_the_secret(tmp_path):
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$1" > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/opened'
    )
    browser.chmod(0o755)
    command = [GRAPHFARM, "ui", save_manifest(tmp_path / "job.yaml", pipeline()), "--open"]
    with started(command, env=os.environ | {"BROWSER": str(browser), "KUBECONFIG": str(tmp_path / "none")}) as address:
        eventually((tmp_path / "opened").exists, every=0.02)
        signpost = Path(urlsplit((tmp_path / "opened").read_text().strip()).path)
        assert address.startswith("http://127.0.0.1:") and len(urlsplit(address).path) > 20
        assert address in signpost.read_text() and signpost.stat().st_mode & 0o077 == 0
        assert get(f"{address}api/graphs").json()["graphs"] == [{"name": "job", "file": "job.yaml", "nodes": 5}]
        assert b"there is no kubeconfig" in get(f"{address}api/runs").data
    assert not signpost.exists()


def test_a_silent_cluster_holds_up_neither_the_files_nor_ctrl_c(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        clusters = [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{silent.getsockname()[1]}"}}]
        contexts = [{"name": "c", "context": {"cluster": "c"}}]
        config = save_manifest(
            tmp_path / "config", {"clusters": clusters, "contexts": contexts, "current-context": "c"}
        )
        command = [GRAPHFARM, "ui", save_manifest(tmp_path / "job.yaml", pipeline()), "--no-open"]
        silent.settimeout(60)
        with started(command, env=os.environ | {"KUBECONFIG": str(config)}) as address:
            asking = pool.submit(get, f"{address}api/runs")
            connection, _ = silent.accept()
            assert get(f"{address}api/graphs").status == 200
            assert not asking.done()
        connection.close()


def test_a_port_in_use_is_refused_in_words():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(WrongInput, match="in use; choose another"):
        serve([], data=None, port=taken.getsockname()[1], open_browser=False, connect=sys.exit)


def test_it_answers_only_its_own_page(ui, cluster):
    address = ui()
    root, port = address.removesuffix("/secret/"), urlsplit(address).port
    for path in ("", "main.js", "api/runs"):
        for host in (f"rebound.example:{port}", f"127.0.0.1.example:{port}"):
            assert get(address + path, Host=host).status == 403
        for origin in ("https://other.example", "null", f"http://127.0.0.1:{port + 1}"):
            assert get(address + path, Origin=origin).status == 403
        for prefix in ("/", "/secre/", "/secrets/", "/%C3%A9/"):
            refused = get(root + prefix + path)
            assert refused.status == 403 and b"secret" not in refused.data
    assert not cluster.connections
    assert get(f"{address}%2e%2e/server.py").status != 200
    assert urllib3.request("POST", f"{address}api/runs").status == 405
    assert get(f"{address}api/run").data == b"the address needs run"
    assert get(address, Host="localhost:8000", Origin="http://localhost:8000").status == 200
    headers = get(address).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"] and "unsafe" not in str(headers)
    assert headers["Referrer-Policy"] == "no-referrer" and "Access-Control-Allow-Origin" not in headers


def test_only_the_users_nodes_and_edges_are_drawn(ui, tmp_path):
    part = graph(
        "part", node("top", "rows", head={"rows": 3}), inputs=["rows"], outputs=[{"name": "out", "from": "top"}]
    )
    job = graph(
        "job",
        node("source", read={"path": "${day}.csv"}, parallelism=2, keep=True),
        node("ranked", "source", sort={"by": ["id"]}, parallelism=2, transport="Volume"),
        node("best", "ranked", use={"graph": "part"}),
        save("best"),
        numbers("last", 1, after=["save-best"]),
        parameters=[{"name": "day"}],
    )
    address = ui(save_manifest(tmp_path / "job.yaml", part, job))

    def edges(name):
        return [
            (each["from"], each["to"], each["kind"]) for each in get(f"{address}api/graph?graph={name}").json()["edges"]
        ]

    assert [each["name"] for each in get(f"{address}api/graphs").json()["graphs"]] == ["job", "part"]
    assert edges("part") == [("rows", "top", "input")]
    assert edges("job")[0][:2] == ("source", "ranked")
    assert edges("job")[1:] == [
        ("ranked", "best/top", "Volume"),
        ("best/top", "save-best", "fused"),
        ("save-best", "last", "after"),
    ]
    source = get(f"{address}api/graph?graph=job").json()["nodes"][0]
    assert source["settings"] == "read:\n  path: ${day}.csv\nparallelism: 2\nkeep: true\n"


def test_a_file_that_goes_and_comes_back_is_followed(ui, tmp_path):
    address = ui(file := save_manifest(tmp_path / "job.yaml", pipeline())) + "api/graph?graph=job"
    assert get(address).json()["problem"] is None
    moved = file.rename(tmp_path / "job.yaml~")
    during = get(address).json()
    assert during["problem"] == f"{file}: No such file or directory" and len(during["nodes"]) == 5
    moved.rename(file)
    assert get(address).json()["problem"] is None


def test_the_list_leaves_out_checks_and_opens_on_a_failure_that_stands(ui, cluster):
    address = ui() + "api/runs"
    check = run_of(pipeline(), "check", "Failed")
    check["spec"]["verify"] = "job-1"
    cluster.put(run_of(pipeline(), "job-1", "Failed"), run_of(pipeline(), "job-2", "Running"), check)
    listing = get(address).json()
    assert ([run["name"] for run in listing["runs"]], listing["first"]) == (["job-2", "job-1"], "job-1")
    cluster.put(run_of(pipeline(), "job-2", "Succeeded"))
    assert get(address).json()["first"] == "job-2"


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (2**64 - 1, pa.uint64(), "18446744073709551615"),
        (Decimal("9" * 50 + ".50"), pa.decimal256(60, 2), "9" * 50 + ".50"),
        (0.1 + 0.2, pa.float64(), "0.30000000000000004"),
        (float("nan"), pa.float64(), "nan"),
        (1, pa.timestamp("ns"), "1970-01-01 00:00:00.000000001"),
        (0, pa.timestamp("us", "Asia/Tokyo"), "1970-01-01 00:00:00+00"),
        (b"\xff", pa.binary(), r"\xFF"),
        ("x" * 3000, pa.string(), "x" * 2000 + "…"),
        (None, pa.null(), None),
    ],
    ids=lambda each: str(each)[:20],
)
def test_values_become_exact_text(value, kind, text):
    assert as_text(pa.table({"value": pa.array([value], kind)}))["rows"] == [[text]]
