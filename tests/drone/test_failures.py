"""What goes wrong in a task costs that task alone, and is named as what it was."""

import duckdb
import pytest

from graphfarm_drone.scratch import Scratch
from graphfarm_nodes.errors import NodeError
from graphfarm_proto.control_pb2 import Storage

ONE = {"nodes": [{"name": "one", "sql": {"query": "SELECT 1"}}]}


def python(body, **fields):
    code = f"import ctypes, os, pathlib, threading\ndef process(*inputs):\n    {body}"
    return {"name": "code", "python": {"code": code}} | fields


@pytest.mark.parametrize(
    ("body", "fields", "said"),
    [
        ("ctypes.string_at(0)", {}, "it crashed: its process was killed by SIGSEGV"),
        ("os._exit(0)", {}, "it crashed: its process exited with status 0"),
        ("threading.Event().wait()", {"timeout": "300ms"}, "it did not finish within its timeout of 0.3 s"),
    ],
)
def test_a_crash_or_hang_is_named_and_the_drone_goes_on(run_graph, tmp_path, body, fields, said):
    save = {"name": "save", "from": ["code"], "write": {"path": "out.csv"}}
    status = run_graph({"nodes": [python(body, **fields), save]}, tmp_path)
    assert (status.phase, status.message) == ("Failed", f"node 'code': {said}")
    assert not list(tmp_path.iterdir())
    assert run_graph(ONE, tmp_path).phase == "Succeeded"


def test_a_retry_neither_loses_nor_repeats_a_row(run_graph, tmp_path):
    body = (
        "for count, batch in enumerate(inputs[0]):\n"
        "        yield batch\n"
        "        if not os.path.exists('tried'):\n"
        "            pathlib.Path('tried').touch()\n"
        "            raise OSError('flaky')"
    )
    nodes = [
        {"name": "ids", "sql": {"query": "SELECT range AS id FROM range(1000000)"}},
        python(body, retries=1) | {"from": ["ids"]},
        {"name": "save", "from": ["code"], "write": {"path": "out.parquet"}},
    ]
    status = run_graph({"nodes": nodes}, tmp_path)
    assert (status.phase, status.nodes[1].attempts) == ("Succeeded", 2)
    assert duckdb.sql(f"SELECT count(*), count(DISTINCT id) FROM '{tmp_path}/out.parquet'").fetchall() == [
        (10**6, 10**6)
    ]


def test_a_run_sweeps_up_after_dead_runs_and_no_others(tmp_path):
    scratch = Scratch(Storage(data=str(tmp_path), owner="us", durable=[str(tmp_path)]), "mine")
    for folder in ("us/mine", "us/dead", "us/live", "them/dead"):
        (tmp_path / ".graphfarm" / folder).mkdir(parents=True)
    assert scratch.sweep([], ["dead"]) == {"live"}
    assert {path.parent.name + "/" + path.name for path in tmp_path.glob(".graphfarm/*/*")} == {"us/live", "them/dead"}


def test_an_output_that_would_go_with_the_pod_is_refused(tmp_path):
    scratch = Scratch(Storage(data=str(tmp_path / "data"), owner="us", durable=[str(tmp_path / "data")]), "mine")
    with pytest.raises(NodeError, match="would go with the pod"):
        scratch.staging("sink", tmp_path / "data/../elsewhere/out.csv")
