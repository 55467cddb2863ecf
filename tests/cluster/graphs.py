"""Builders of Graphs, and nodes that a test can watch and hold up through files on the volume."""

import duckdb

from tests.cluster.harness import resource
from tests.waiting import eventually

_GATE = """
import pathlib, time
def process(*inputs):
    with open("{name}.starts", "a") as starts:
        starts.write("x")
    batches = (batch for reader in inputs for batch in reader) if inputs else iter([{{"id": [0]}}, {{"id": [1]}}])
    yield next(batches)
    while not pathlib.Path("{name}.open").exists():
        time.sleep(0.05)
    yield from batches
"""


def graph(name, *nodes, **spec):
    return resource("Graph", name, {"volume": {"claimName": "data"}, "nodes": list(nodes)} | spec)


def run(name, graph, **spec):
    return resource("GraphRun", name, {"graph": graph} | spec)


def node(name, *inputs, **fields):
    return {"name": name, "from": list(inputs)} | fields


def numbers(name, count, **fields):
    return node(name, sql={"query": f"SELECT range AS id FROM range({count})"}, **fields)


def gate(name, *inputs, **fields):
    """Passes on its first batch, and the rest once `open_gate` is called. Without inputs, it gives the ids 0 and 1."""
    return node(name, *inputs, python={"code": _GATE.format(name=name)}, **fields)


def save(source, path=None, **fields):
    return node(f"save-{source}", source, write={"path": path or f"{source}.parquet"}, **fields)


def of_kind(label):
    return {"env": [{"name": "KIND", "value": label}]}


def starts(space, name):
    file = space.data / f"{name}.starts"
    return len(file.read_text()) if file.exists() else 0


def await_gate(space, name, count=1):
    eventually(lambda: starts(space, name) >= count, every=0.05)


def open_gate(space, *names):
    for name in names:
        (space.data / f"{name}.open").touch()


def query(sql, file):
    return duckdb.execute(f"SELECT {sql} FROM read_parquet(?)", [str(file)]).fetchall()


def node_of(status, name):
    return next(each for each in status["nodes"] if each["name"] == name)
