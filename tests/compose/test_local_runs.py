import asyncio
import gc
import linecache
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import graphfarm as gf
from tests.compose.samples import BLOCKS, ROOT
from tests.waiting import eventually

GATE = """
import pathlib, time
def process():
    pathlib.Path("started").touch()
    while not pathlib.Path("open").exists():
        time.sleep(0.01)
    return {"id": [1]}
"""


def constant(value, name="same"):
    graph = gf.Graph(name)
    return graph.run(graph.sql(query=f"SELECT {value} AS id"))


def plus_one(reference):
    graph = gf.Graph()
    [result] = graph.submit(graph.derive(reference, ["id + 1 AS id"]))
    return result


def ids(reference):
    return reference.resolve(timeout=60)["id"].to_pylist()


def test_the_manual_runs_as_cells_of_a_notebook(data, monkeypatch):
    monkeypatch.setitem(vars(gf), "Cluster", lambda namespace: gf.Local())  # the cluster's tests use a real one
    names, after = {"__name__": "__main__"}, []

    async def run_cells():
        for number, block in enumerate(BLOCKS):
            cell = f"<cell {number}>"
            linecache.cache[cell] = len(block), None, block.splitlines(keepends=True), cell
            exec(compile(block, cell, "exec"), names)
            after.append(names.copy())

    asyncio.run(run_cells())
    first, top, composite, function, chain, failure = after
    assert sorted(first["table"].to_pylist(), key=str) == [
        {"customer": "ann", "total": 40},
        {"customer": "bob", "total": 25},
    ]
    assert (data / "out/small.csv").read_text() == "id,customer,amount\n1,ann,10\n"
    assert ids(top["graph"].run(top["top"])[top["top"]]) == [3, 2]
    assert (ids(composite["large"]), ids(composite["small"])) == ([3], [1, 2])
    assert function["gross"].resolve()["gross"].to_pylist() == [20, 50, 80]
    assert chain["table"].to_pylist() == [{"total": 75}]
    assert failure["failed"] == "all-small"


def test_the_example(data, capsys):
    runpy.run_path(str(ROOT / "examples/python/chain.py"))
    minutes = [sum(-(-seconds // 60) for seconds in range(customer, 1000, 3)) for customer in range(3)]
    assert capsys.readouterr().out.splitlines() == [f"customer {at}: {due} minutes" for at, due in enumerate(minutes)]


def test_runs_of_one_name_from_many_threads_keep_their_own_rows_and_share_drones(data):
    constant(0)
    drones = psutil.Process().children()
    with ThreadPoolExecutor() as pool:
        references = [reference for [reference] in pool.map(constant, range(4))]
    assert [ids(each) for each in references] == [[0], [1], [2], [3]]
    assert ids(plus_one(references[0])) == [1]
    assert set(drones) & set(psutil.Process().children())  # one that is still starting when its run ends is stopped


def test_kept_outputs_go_with_their_last_reference(data):
    [deleted], [dropped] = constant(1), constant(2)
    deleted.run.delete()
    for use in (ids, plus_one):
        with pytest.raises(gf.GraphError, match="has been deleted"):
            use(deleted)
    assert len(list(data.rglob("*.arrow"))) == 1
    del dropped
    eventually(lambda: gc.collect() >= 0 and os.listdir(data) == ["orders.csv"], every=0.02)  # noqa: PTH208


def test_a_reference_feeds_a_graph_before_it_is_ready(data):
    graph = gf.Graph()
    [first] = graph.submit(graph.python(code=GATE), to=gf.Local())
    last, cancelled = plus_one(plus_one(first)), plus_one(first)
    with pytest.raises(TimeoutError):
        last.resolve(timeout=0.01)
    cancelled.run.cancel()
    with pytest.raises(gf.RunError, match=f"run '{cancelled.run.name}': It was cancelled"):
        ids(plus_one(cancelled))
    (data / "open").touch()
    assert ids(last) == [3]


def test_the_first_failure_travels_down_a_chain(data):
    def divide():
        print("about to divide")
        return {"id": [1 / 0]}

    graph = gf.Graph()
    [first] = graph.submit(graph.python(function=divide, name="culprit"), to=gf.Local())
    with pytest.raises(gf.RunError) as raised:
        ids(plus_one(plus_one(first)))
    assert (raised.value.run, raised.value.node) == (first.run.name, "culprit")
    assert raised.value.message.startswith("ZeroDivisionError")
    assert "about to divide" in raised.value.log


def test_a_reference_is_read_only_where_it_is(data):
    [reference], graph = constant(1), gf.Graph()
    with pytest.raises(gf.GraphError, match="syntax error"):
        graph.filter(reference, "id >")
    top = graph.head(reference, 1)
    assert graph.manifest()["spec"]["nodes"] == [
        {"name": "read-1", "read": {"run": reference.run.name, "output": "sql-1"}},
        {"name": "head-1", "from": ["read-1"], "head": {"rows": 1}},
    ]
    with pytest.raises(gf.GraphError, match="cannot run on Local"):
        graph.run(data=data.parent)
    with pytest.raises(gf.GraphError, match="does not keep 'head-1'"):
        reference.run[top]


def start_script(data, text):
    (data / "script.py").write_text(f"import os, sys, graphfarm as gf\n{text}")
    return psutil.Popen([sys.executable, "script.py"], stderr=subprocess.PIPE, text=True)


def working_drones(script, data):
    eventually(lambda: (data / "started").exists() or script.poll() is not None, every=0.02)
    drones = script.children(recursive=True)
    assert drones, script.stderr.read()
    return drones


def are_gone(processes):
    return all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(processes, timeout=0.02)[1])


def test_a_script_finishes_its_runs_before_it_exits_and_leaves_nothing(data):
    text = f"""
assert "pydantic" not in sys.modules
graph = gf.Graph()
graph.write(rows := graph.python(code={GATE!r}), "out.csv")
graph.submit(rows, to=gf.Local())
os.environ["LATE"] = "set after the first run"
graph = gf.Graph()
graph.python(code="import os\\ndef process(): raise ValueError(os.environ['LATE'])")
graph.submit(to=gf.Local())
assert "kubernetes" not in sys.modules
"""
    with start_script(data, text) as script:
        drones = working_drones(script, data)
        (data / "open").touch()
        assert "ValueError: set after the first run" in script.communicate(timeout=60)[1]
    assert (data / "out.csv").read_text() == "id\n1\n"
    assert {path.name for path in data.iterdir()} == {"orders.csv", "script.py", "started", "open", "out.csv"}
    eventually(lambda: are_gone(drones))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_script_that_is_stopped_leaves_no_process_and_the_next_run_no_file(data, number):
    text = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
graph = gf.Graph()
graph.run(graph.python(code={GATE!r}))
"""
    with start_script(data, text) as script:
        drones = working_drones(script, data)
        script.send_signal(number)
        script.communicate(timeout=60)
    eventually(lambda: are_gone(drones), every=0.02)
    constant(1).delete()
    assert not list(data.glob(".*"))
