import inspect
from pathlib import Path

import pytest
import yaml
from mypy import api as mypy

import graphfarm as gf
from graphfarm.api.graph import GraphSpec, NodeFields
from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm.compose.signatures import GraphFields
from graphfarm_nodes.registry import NODE_TYPES
from tests.compose.samples import AWKWARD_TEXTS, ROOT
from tools import python_api


def test_the_signatures_match_the_models():
    assert python_api.TARGET.read_text() == python_api.generated(), "run `make generate`"


def test_every_field_is_reachable():
    assert {*GraphFields.__annotations__, "nodes", "parameters", "inputs", "outputs"} == set(GraphSpec.model_fields)
    assert set(NodeFields.model_fields) - set(inspect.signature(gf.Graph.python).parameters) == {"from_"}
    assert not set(NODE_TYPES) & set(vars(gf.Graph)), "a method of Graph hides a node type"
    assert all(getattr(gf, name).__name__ == name for name in gf.__all__)


def test_a_graph_becomes_the_manifest_that_one_would_write():
    graph = gf.Graph(
        "calls", parameters={"day": None, "rows": "5"}, volume={"claimName": "data"}, max_concurrent_runs=2
    )
    calls = graph.read(Path("calls") / "${day}.csv", types={"call_id": "VARCHAR"}, max_rejects=1, skip=None)
    match = graph.xref(calls, graph.read("invoices.parquet"), keys=("call_id",), name="match", keep=True)
    saved = graph.write(graph.head(match.left, gf.Placeholder("rows")), "out", format="csv", partition_by=["day"])
    graph.exec(command=["true"], after=[saved], drone={"nodeSelector": {"disk_kind": "ssd"}})
    assert graph.manifest() == yaml.safe_load("""
        apiVersion: graphfarm.dev/v1alpha1
        kind: Graph
        metadata: {name: calls}
        spec:
          trigger: OnApply
          volume: {claimName: data}
          maxConcurrentRuns: 2
          parameters: [{name: day}, {name: rows, default: "5"}]
          nodes:
            - {name: read-1, read: {path: "calls/${day}.csv", types: {call_id: VARCHAR}, maxRejects: 1}}
            - {name: read-2, read: {path: invoices.parquet}}
            - {name: match, from: [read-1, read-2], xref: {keys: [call_id]}, keep: true}
            - {name: head-1, from: [match.left], head: {rows: "${rows}"}}
            - {name: write-1, from: [head-1], write: {path: out, format: csv, partitionBy: [day]}}
            - {name: exec-1, exec: {command: ["true"]}, after: [write-1], drone: {nodeSelector: {disk_kind: ssd}}}
    """)


@pytest.mark.parametrize("loader", [KubectlLoader, yaml.SafeLoader])
def test_text_stays_text_in_yaml(loader):
    graph = gf.Graph("no")
    graph.exec(command=AWKWARD_TEXTS, types={"on": "INT", "<<": "INT"}, name="y")
    assert yaml.load(graph.to_yaml(), loader) == graph.manifest()


MISTAKES = {
    "filter has no setting 'wher'; did you mean 'where'?": lambda g, rows: g.filter(rows, wher="true"),
    "filter.where): this field is required": lambda g, rows: g.filter(rows),
    "filter.where): expected a str": lambda g, rows: g.filter(rows, where=5),
    "head.rows): expected a whole number": lambda g, rows: g.head(rows, rows="ten"),
    "syntax error": lambda g, rows: g.filter(rows, "amount >"),
    "unknown parameter 'dya'": lambda g, rows: g.filter(rows, "day = $dya"),
    "join takes 2 inputs, but it is given 1": lambda g, rows: g.join(rows, keys=["id"]),
    "there is no table 'row'; did you mean 'rows'?": lambda g, rows: g.sql(rows, query="FROM row"),
    "the name 'Rows' is already taken": lambda g, rows: g.head(rows, 1, name="Rows"),
    "'a.b' is not a name": lambda g, rows: g.head(rows, 1, name="a.b"),
    "has no port 'reject'; did you mean 'rejects'?": lambda g, rows: rows["reject"],
    "not a str; give settings by keyword": lambda g, rows: g.sql(rows, "FROM rows"),
    "is in another Graph": lambda g, rows: gf.Graph().head(rows, 1),
    "after takes a list of nodes": lambda g, rows: g.head(rows, 1, after=rows),
    "can hold only text": lambda g, rows: g.select(rows, columns={"id"}),
    "it cannot run in partitions": lambda g, rows: g.sql(query="SELECT 1", parallelism=2),
    "the Graph needs one": lambda g, rows: g.read("drops", incremental=True),
    "did you mean 'claimName'?": lambda g, rows: gf.Graph(volume={"claim_name": "data"}),
    "did you mean 'threads'?": lambda g, rows: gf.Graph(thread=2),
    "'My Graph' is not a name": lambda g, rows: gf.Graph("My Graph"),
    "has no nodes": lambda g, rows: gf.Graph().to_yaml(),
    "there is no default, for: day": lambda g, rows: g.run(),
    "parameters.day: expected a str": lambda g, rows: g.run(parameters={"day": 1}),
    "there is no folder": lambda g, rows: g.run(data="/nowhere"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_raises_at_its_line_and_adds_nothing(message):
    graph = gf.Graph(parameters={"day": None})
    rows = graph.read("rows.csv", name="rows")
    before = graph.manifest()
    with pytest.raises(gf.GraphError) as raised:
        MISTAKES[message](graph, rows)
    assert message in str(raised.value)
    assert graph.manifest() == before


def test_a_sink_has_no_output_and_a_path_has_one_writer():
    graph = gf.Graph()
    saved = graph.write(rows := graph.read("rows.csv"), "out.csv")
    with pytest.raises(gf.GraphError, match="list it under after"):
        graph.head(saved, 1)
    graph.write(rows, "out.csv")
    with pytest.raises(gf.GraphError, match="'write-1' also writes"):
        graph.manifest()


def test_mypy_rejects_the_wrong_lines_and_no_others(tmp_path):
    lines = [
        "import graphfarm as gf",
        "graph = gf.Graph('a', threads=2, drone={'env': [{'name': 'A', 'value': 'b'}]})",
        "rows = graph.read('rows.csv', max_rejects=gf.Placeholder('most'))",
        "[kept] = graph.run(graph.xref(rows, rows.rejects, ['id']).left)",
        "graph.write(kept, 'out.csv', after=[rows])",
        "graph.read('rows.csv', max_reject=1)  # wrong",
        "graph.head(rows, rows='ten')  # wrong",
        "graph.join(rows, rows, type='outer')  # wrong",
        "graph.head(rows.reject, 1)  # wrong",
        "graph.head(graph.write(rows, 'out.csv'), 1)  # wrong",
        "gf.Graph(volume={'claim': 'data'})  # wrong",
        "gf.Graph(fuse='no')  # wrong",
        "gf.Grahp()  # wrong",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    # Only the API itself is followed, which takes a fraction of the time.
    (config := tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\nmypy_path = {ROOT / 'operator'}\nno_site_packages = True\nfollow_imports = skip\n"
        "[mypy-graphfarm,graphfarm.compose.*]\nfollow_imports = silent\n"
    )
    report, _, _ = mypy.run([f"--config-file={config}", "--cache-dir=/dev/null", str(script)])
    blamed = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert blamed == {number for number, line in enumerate(lines, 1) if line.endswith("# wrong")}, report
