import pytest

from graphfarm_nodes.demand import Demand
from tests.compiler.manifests import plan, stages

CHAIN = """
nodes:
  - {name: a, read: {path: a.csv}}
  - {name: b, from: [a], %s}
  - {name: c, from: [b], write: {path: c.csv}}
"""
HEAD = "head: {rows: 1}"


def test_a_tree_is_one_stage_whatever_the_order_of_its_nodes() -> None:
    compiled = plan("""
        nodes:
          - {name: out, from: [both], write: {path: out.csv}}
          - {name: both, from: [a, b], join: {keys: [id]}}
          - {name: b, read: {path: b.csv}}
          - {name: a, read: {path: a.csv}}
    """)

    assert stages(compiled) == ["a b both out"]
    assert compiled.edges == []


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (HEAD, ["a b c"]),
        ("python: {function: 'm:f'}", ["a", "b", "c"]),
        ("exec: {command: [cat]}", ["a", "b", "c"]),
        (f"{HEAD}, retries: 0", ["a", "b", "c"]),
        (f"{HEAD}, timeout: 1m", ["a", "b", "c"]),
        (f"{HEAD}, drone: {{image: other}}", ["a", "b", "c"]),
        (f"{HEAD}, transport: Volume", ["a b", "c"]),
    ],
)
def test_what_cuts_a_chain(middle: str, expected: list[str]) -> None:
    assert stages(plan(CHAIN % middle)) == expected


def test_fuse_false() -> None:
    assert stages(plan(CHAIN % HEAD + "fuse: false")) == ["a", "b", "c"]


def test_a_node_that_is_read_twice_ends_its_stage() -> None:
    compiled = plan("""
        nodes:
          - {name: a, read: {path: a.csv}}
          - {name: split, from: [a], filter: {where: id > 0}}
          - {name: both, from: [split, split.rejects], union: {}}
    """)

    assert stages(compiled) == ["a split", "both"]
    assert [(edge.port, edge.step, edge.position) for edge in compiled.edges] == [
        ("out", "both", 0),
        ("rejects", "both", 1),
    ]


def test_a_node_overrides_the_graph() -> None:
    own = "retries: 0, timeout: 1m, drone: {env: [{name: B, value: node}]}"
    graph = "retries: 2\ntimeout: 1h\ndrone: {image: base, env: [{name: A, value: graph}, {name: B, value: graph}]}"

    a, b, c = plan(CHAIN % f"{HEAD}, {own}" + graph).stages

    assert [(stage.retries, stage.timeout) for stage in (a, b)] == [(2, 3600), (0, 60)]
    assert b.kind.drone.image == "base"
    assert {variable.name: variable.value for variable in b.kind.drone.env} == {"A": "graph", "B": "node"}
    assert a.kind.name == c.kind.name != b.kind.name


def test_a_foreign_image_needs_its_own_kind_of_drone() -> None:
    compiled = plan(CHAIN % "exec: {command: [cat], image: busybox, runAsUser: 1000}")

    assert [kind.guest for kind in compiled.kinds.values()] == [None, ("busybox", 1000)]


@pytest.mark.parametrize(
    ("middle", "columns", "interpreted"),
    [
        (HEAD, {"x"}, set()),
        ("filter: {where: Price > 0 AND note IS NULL}", {"x", "price", "note"}, {"price"}),
        ("derive: {columns: [a + 1 AS b, upper(c) AS x]}", {"x", "a", "c"}, {"a"}),
        ("aggregate: {by: [k AS x], columns: [sum(v) AS total]}", {"k", "v"}, {"v"}),
        ("sort: {by: [day]}", {"x", "day"}, {"day"}),
        ("sort: {by: ['2']}", None, set()),
        ("select: {columns: ['*']}", None, set()),
        ("distinct: {}", None, set()),
        ("sql: {query: SELECT a AS x FROM a}", None, set()),
        ("python: {function: 'm:f'}", None, set()),
    ],
)
def test_demand_reaches_the_reader(middle: str, columns: set[str] | None, interpreted: set[str]) -> None:
    compiled = plan((CHAIN % middle).replace("write: {path: c.csv}", "select: {columns: [x]}"))

    expected = Demand(None if columns is None else frozenset(columns), frozenset(interpreted))
    assert compiled.stages[0].demands["a"] == expected


@pytest.mark.parametrize(("fuse", "count"), [("true", 20), ("false", 2000)])
def test_the_longest_chain(fuse: str, count: int) -> None:
    links = "".join(f"- {{name: n{n}, from: [n{n - 1}], filter: {{where: id > {n}}}}}\n" for n in range(1999, 0, -1))

    compiled = plan(f"fuse: {fuse}\nnodes:\n{links}- {{name: n0, read: {{path: a.csv}}}}")

    assert [step.name for step in compiled.steps] == [f"n{n}" for n in range(2000)]
    assert len(compiled.stages) == count
