"""What version 0.1.0 has stored, spelt out. Every later release must open it: add cases, and change none."""

import json
import os

from graphfarm.api.status import GraphRunStatus
from graphfarm.compiler.snapshots import thaw

SNAPSHOT = "eJyrVsrKT1KyUqhWystPSS0GsqKBzMTcVCBLKVFJR0GpuDAHLF9YmlpUCRINdvVxdQ5RMFSqrY2trQUAf6QTcA=="
PART = "graphfarm-0123456789abcdef0123456789abcdef.csv"


def copy(run_graph, data, **read):
    nodes = [{"name": "rows", "read": read}, {"name": "save", "from": ["rows"], "write": {"path": "out.csv"}}]
    status = run_graph({"nodes": nodes}, data)
    assert status.phase == "Succeeded", status.message
    return (data / "out.csv").read_text()


def save(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def test_a_pointer(run_graph, tmp_path):
    save(tmp_path / "in/old.csv", "id\n1\n")
    save(tmp_path / "in/new.csv", "id\n2\n")
    os.utime(tmp_path / "in/old.csv", ns=(0, 1_700_000_000_000_000_000))
    pointer = {"version": 1, "files": {"in": {"in/old.csv": "5 1700000000000000000"}}, "columns": {"id": "BIGINT"}}
    save(tmp_path / ".graphfarm-state/local/test/rows.files.json", json.dumps(pointer))

    assert copy(run_graph, tmp_path, path="in", incremental=True) == "id\n2\n"


def test_a_partitioned_folder(run_graph, tmp_path):
    save(tmp_path / "in/code=007" / PART, "id\n1\n")
    save(tmp_path / "in/code=007" / PART.replace("0123", "9999"), "id\n2\n")
    manifest = {"part": PART, "columns": ["code", "id"], "keys": {"code": "VARCHAR"}, "version": 1}
    save(tmp_path / "in/.graphfarm.json", json.dumps(manifest))

    assert copy(run_graph, tmp_path, path="in") == "code,id\n007,1\n"


def test_a_runs_status():
    output = {"name": "a.out", "target": "kept/a.out.arrow", "isKept": True, "rows": 1, "receipt": "5 bytes"}
    region = {"name": "a", "attempt": 1767225600000, "state": "Done", "seals": {"a": 7}}
    ledger = {"format": 1, "snapshot": SNAPSHOT, "regions": [region], "lineage": {"kept": "kept", "origin": "first"}}

    status = GraphRunStatus.model_validate({"phase": "Succeeded", "outputs": [output], "ledger": ledger})

    assert (status.kept("a").target, status.ledger.lineage.origin) == ("kept/a.out.arrow", "first")
    assert [(each.state, each.seals) for each in status.ledger.regions] == [("Done", {"a": 7})]
    assert [step.type.model_dump() for step in thaw(SNAPSHOT, "job", frozenset())[1].steps] == [{"query": "SELECT 1"}]
