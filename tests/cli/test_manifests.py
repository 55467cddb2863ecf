import json

import pytest

GOOD = """
  nodes:
    - name: calls
      read: {path: calls.csv}
    - name: long
      from: [calls]
      filter: {where: seconds > 60}
    - name: save
      from: [long]
      write: {path: long.csv}
    - name: save-short
      from: [long.rejects]
      write: {path: short.csv}
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("where:", "wehre:", "job.yaml:10: node 'long' (spec.nodes[1].filter.wehre): unknown field 'wehre'; did you"),
        (
            "[long.rejects]",
            "[long.reject]",
            "job.yaml:15: node 'save-short' (spec.nodes[3].from[0]): 'long' has no port",
        ),
        ("      from: [calls]", "\tfrom: [calls]", "not tabs"),
        ("from: [calls]", "on: [calls]", "job.yaml:9: the key 'on' is not text"),
        ("      from: [calls]", "      from: [calls]\n      from: []", "job.yaml:10: the key 'from' is given twice"),
        ("kind: Graph", "kind: graph", "did you mean 'Graph'"),
        ("v1alpha1", "v1", "did you mean 'graphfarm.dev/v1alpha1'"),
        ("name: job", "name: My_Job", "job.yaml:3: metadata.name: 'My_Job' is not a name"),
    ],
)
def test_a_problem_comes_with_its_file_and_line(graphfarm, manifest, tmp_path, old, new, said):
    file = tmp_path / manifest(GOOD)
    file.write_text(file.read_text().replace(old, new))
    done = graphfarm("validate", file.name)
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_reads_as_windows_saves_it_and_beside_other_resources(graphfarm, manifest, tmp_path, encoding):
    file = tmp_path / manifest(GOOD)
    text = f"---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: other}}\n---\n{file.read_text()}\n---\n"
    file.write_text(text, encoding, newline="\r\n")
    assert graphfarm("validate", file.name).stdout == "Graph 'job' is valid\n"


def test_a_problem_in_a_composite_is_placed_in_its_own_file(graphfarm, manifest):
    inner = manifest("  inputs: [rows]\n  nodes:\n    - {name: some, from: [row], head: {rows: 1}}", "inner")
    outer = manifest(
        "  nodes:\n    - {name: a, sql: {query: SELECT 1}}\n    - {name: b, from: [a], use: {graph: inner}}"
    )
    assert "inner.yaml:7: node 'b/some'" in graphfarm("run", outer, inner).stderr


def test_plan_shows_stages_in_each_format(graphfarm, manifest):
    file = manifest(GOOD)
    assert "stage calls (read), long (filter)" in graphfarm("plan", file).stdout
    stages = json.loads(graphfarm("plan", file, "--format", "json").stdout)["stages"]
    assert [[node["name"] for node in stage["nodes"]] for stage in stages] == [
        ["calls", "long"],
        ["save"],
        ["save-short"],
    ]
    assert 'n1 ==>|"rejects"| n3' in graphfarm("plan", file, "--format", "mermaid").stdout
