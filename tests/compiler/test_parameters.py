from typing import Any

import pytest

from graphfarm.api.problems import ManifestError
from graphfarm.compiler import compile_graph
from tests.compiler.manifests import plan, spec

GRAPH = """
parameters: [{name: p}, {name: q, default: usual}]
nodes:
  - {name: a, read: {path: a.csv}}
  - {name: b, %s}
"""


@pytest.mark.parametrize(
    ("node", "value", "filled"),
    [
        ("read: {path: '${q}/${p}$${p}.csv'}", "${q}", {"path": "usual/${q}${p}.csv"}),
        ("from: [a], head: {rows: '${p}'}", "12", {"rows": 12}),
        ("from: [a], filter: {where: é = $p OR x = $p}", "it's", {"where": "é = ('it''s') OR x = ('it''s')"}),
        ("from: [a], filter: {where: '\"$p\" = $q -- $p'}", "", {"where": "\"$p\" = ('usual') -- $p"}),
        ("from: [a, a], join: {keys: ['${p}'], type: '${p}'}", "left", {"keys": ["left"], "type": "left"}),
        ("python: {code: '${p} $p'}", "x", {"code": "${p} $p"}),
    ],
)
def test_filling(node: str, value: str, filled: dict[str, Any]) -> None:
    assert plan(GRAPH % node, p=value).steps[-1].type.model_dump(exclude_unset=True) == filled


@pytest.mark.parametrize("value", ["../x", "a/../../x", "/etc/x", ".."])
def test_a_parameter_cannot_lead_a_path_out_of_its_folder(value: str) -> None:
    with pytest.raises(ManifestError, match="may not lead out of its folder"):
        plan(GRAPH % "read: {path: '${p}/calls.csv'}", p=value)


def test_a_graph_is_checked_before_its_values_are_known() -> None:
    assert len(compile_graph(spec(GRAPH % "from: [a], head: {rows: '${p}'}"), None, {}).steps) == 2
    with pytest.raises(ManifestError, match="unknown parameter 'r'"):
        compile_graph(spec(GRAPH % "from: [a], head: {rows: '${r}'}"), None, {})


def test_a_run_must_give_the_required_values_and_no_others() -> None:
    graph = GRAPH % "from: [a], head: {rows: 1}"

    with pytest.raises(ManifestError, match="no value is given, and there is no default, for: p"):
        plan(graph)
    with pytest.raises(ManifestError, match=r"unknown parameter 'qq'; did you mean 'q'\?"):
        plan(graph, p="1", qq="2")


def test_a_path_does_not_take_a_parameter_as_sql_does() -> None:
    with pytest.raises(ManifestError, match=r"in a path, write the parameter as \$\{p\}"):
        plan(GRAPH % "read: {path: '$p.csv'}", p="x")
