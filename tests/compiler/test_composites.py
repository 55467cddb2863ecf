import pytest

from graphfarm.api.problems import ManifestError
from graphfarm.compiler import compile_graph
from graphfarm.compiler.expansion import MissingGraphError
from tests.compiler.manifests import plan, spec, stages

TOP = """
inputs: [rows]
parameters: [{name: most}]
outputs: [{name: out, from: first}]
nodes:
  - {name: sorted, from: [rows], sort: {by: [score]}}
  - {name: first, from: [sorted], head: {rows: '${most}'}}
"""
USER = """
nodes:
  - {name: a, read: {path: a.csv}}
  - {name: gate, sql: {query: SELECT 1}}
  - {name: best, from: [a], use: {graph: top, parameters: {most: '3'}}%s}
  - {name: out, from: [best], write: {path: out.csv}}
"""


def test_a_composite_is_compiled_away() -> None:
    assert stages(plan(USER % "", {"top": TOP})) == ["gate", "a best/sorted best/first out"]


def test_inner_nodes_inherit() -> None:
    compiled = plan(USER % ", retries: 4, after: [gate]", {"top": TOP})

    inner = [compiled.by_name[name] for name in ("best/sorted", "best/first")]
    assert [(stage.retries, stage.after) for stage in inner] == [(4, [compiled.by_name["gate"]])] * 2


def test_a_composite_can_be_checked_by_itself() -> None:
    assert stages(compile_graph(spec(TOP), None, {})) == ["sorted first"]


def test_an_error_names_the_path_to_the_inner_node_and_its_graph() -> None:
    with pytest.raises(ManifestError) as refusal:
        plan(USER % "", {"top": TOP.replace("[sorted]", "[srted]")})

    assert str(refusal.value) == (
        "node 'best/first' (spec.nodes[1].from[0] of Graph 'top'): unknown node 'srted'; did you mean 'sorted'?"
    )


def test_a_missing_composite_is_told_apart() -> None:
    with pytest.raises(MissingGraphError, match=r"unknown Graph 'top'; did you mean 'tops'\?"):
        plan(USER % "", {"tops": TOP})


def test_an_explosion_is_refused_without_being_expanded() -> None:
    leaf = "nodes: [{name: one, sql: {query: SELECT 1}}]"
    doubling = "nodes: [{name: a, use: {graph: g%d}}, {name: b, use: {graph: g%d}}]"
    library = {f"g{level}": doubling % (level + 1, level + 1) for level in range(30)} | {"g30": leaf}

    with pytest.raises(ManifestError, match="more than 2,000 nodes"):
        plan(library["g0"], library)
