"""Random graphs against the plain Python of `model`. Few names and values make clashes, ties and nulls common."""

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import cycle
from pathlib import Path
from typing import Any

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.nodes import model
from tests.nodes.graphs import MODES, RunGraph, partitioned, reader, writer
from tests.nodes.model import Frame
from tests.nodes.tables import Table

NAMES = ["a", "b", "c", "a_right"]
DATATYPES = ["BIGINT", "SMALLINT", "INTEGER", "DECIMAL(9,2)", "DECIMAL(24,6)", "DOUBLE"]
MOST_ROWS = 200
EXAMPLES = int(os.environ.get("GRAPHFARM_TEST_EXAMPLES", 12))


@dataclass
class Builder:
    """Each `add_` method adds a node, and what the model says of its ports."""

    draw: st.DrawFn
    nodes: list[dict[str, Any]] = field(default_factory=list)
    frames: dict[str, Frame] = field(default_factory=dict)
    tables: dict[str, Frame] = field(default_factory=dict)
    datatypes: dict[str, dict[str, str]] = field(default_factory=dict)  # of each table's columns

    def pick(self, choices: Any) -> Any:
        return self.draw(st.sampled_from(list(choices)))

    def source(self) -> tuple[str, Frame]:
        """Often one that is not read yet, so that stages fuse and columns go unused."""
        small = [name for name, frame in reversed(self.frames.items()) if len(frame.rows) <= MOST_ROWS]
        name = self.pick([name for name in small if name in self.unread()][:2] * 4 + small)
        return name, self.frames[name]

    def unread(self) -> list[str]:
        read = {source for node in self.nodes for source in node.get("from", ())}
        return [name for name in self.frames if name not in read]

    def add(self, kind: str, config: dict[str, Any], sources: list[str], **ports: Frame) -> tuple[str, Frame]:
        name = f"n{len(self.nodes)}"
        self.nodes.append({"name": name, "from": sources, kind: config})
        self.frames |= {f"{name}.{port}": frame for port, frame in ports.items()}
        return next((f"{name}.{port}", frame) for port, frame in ports.items())

    def table(self) -> None:
        columns = self.draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=3, unique=True))
        values = self.pick([[1, 2, 0, None, -1], [1, 1, 1, 1, 2, None], [None, None, None, -1]])
        row = st.fixed_dictionaries(dict.fromkeys(columns, st.sampled_from(values)))
        name = f"t{len(self.tables)}"
        self.frames[name] = self.tables[name] = Frame(columns, self.draw(st.lists(row, min_size=3, max_size=7)))
        self.datatypes[name] = {column: self.pick(DATATYPES) for column in columns}
        self.nodes.append(reader(name))

    def add_filter(self) -> None:
        name, frame = self.source()
        column, least = self.pick(frame.columns), self.pick([0, 1, 9])
        out, rejects = model.split(frame, lambda row: (value := row[column]) is not None and value >= least)
        self.add("filter", {"where": f"{column} >= {least}"}, [name], out=out, rejects=rejects)

    def add_derive(self) -> None:
        name, frame = self.source()
        columns = []
        for _ in range(self.pick([1, 2])):
            target, first, second = self.pick(NAMES), self.pick(frame.columns), self.pick(frame.columns)
            columns.append(f"coalesce({first}, 2) - {second} AS {target}")

            def value(row: model.Row, first: str = first, second: str = second) -> int | None:
                left, right = row[first], row[second]
                return None if right is None else (2 if left is None else left) - right

            frame = model.derive(frame, target, value)
        self.add("derive", {"columns": columns}, [name], out=frame)

    def add_select(self) -> None:
        name, frame = self.source()
        sources = self.draw(st.dictionaries(st.sampled_from(NAMES), st.sampled_from(frame.columns), min_size=1))
        columns = [f"{source} AS {target}" for target, source in sources.items()]
        self.add("select", {"columns": columns}, [name], out=model.select(frame, sources))

    def add_sort(self) -> tuple[str, Frame]:
        name, frame = self.source()
        signs = {column: self.pick([1, -1]) for column in self.draw(st.permutations(frame.columns))}
        return self.add("sort", {"by": _ordering(signs)}, [name], out=model.sort(frame, signs))

    def ordered(self) -> tuple[str, Frame]:
        name, frame = self.source()
        return (name, frame) if frame.is_ordered else self.add_sort()

    def add_head(self) -> None:
        (name, frame), rows = self.ordered(), self.pick([2, 5, 0])
        self.add("head", {"rows": rows}, [name], out=frame.keeping(frame.rows[:rows]))

    def add_distinct(self) -> tuple[str, Frame, str]:
        name, frame = self.ordered()
        key = self.pick(frame.columns)
        prefer = self.pick([{}, {self.pick(frame.columns): -1}])
        out, duplicates = model.distinct(frame, key, prefer)
        config = {"keys": [key], "prefer": _ordering(prefer)}
        return *self.add("distinct", config, [name], out=out, duplicates=duplicates), key

    def add_aggregate(self) -> None:
        name, frame = self.source()
        by, summed = self.pick(frame.columns), self.pick(frame.columns)
        config = {"by": [f"{by} AS a"], "columns": ["count(*) AS b", f"sum({summed}) AS c"]}
        self.add("aggregate", config, [name], out=model.aggregate(frame, by, summed))

    def add_union(self) -> None:
        names, frames = zip(*(self.source() for _ in range(self.pick([2, 3]))), strict=True)
        self.add("union", {}, list(names), out=model.union(frames))

    def add_check(self) -> None:
        name, frame = self.source()
        self.add("check", {"minRows": len(frame.rows)}, [name], out=frame)

    def add_join(self) -> None:
        (first, left), (second, right) = self.source(), self.source()
        keys = self.pick(left.columns), self.pick(right.columns)
        kind = self.pick(["inner", "left", "right", "full", "semi", "anti"])
        config = {"keys": [" = ".join(keys)], "type": kind}
        self.add("join", config, [first, second], out=model.join(left, right, keys, kind))

    def add_xref(self) -> None:
        (first, left), (second, right) = self.source(), self.source()
        keys = self.pick(left.columns), self.pick(right.columns)
        ports = {
            "match": model.join(left, right, keys, "inner"),
            "left": model.orphans(left, right, keys),
            "right": model.orphans(right, left, keys[::-1]),
        }
        self.add("xref", {"keys": [" = ".join(keys)]}, [first, second], **ports)

    def add_lookup(self) -> None:
        (first, left), (second, right, key) = self.source(), self.add_distinct()
        keys = self.pick(left.columns), key
        out = replace(model.join(left, right, keys, "left"), is_ordered=left.is_ordered)
        self.add("lookup", {"keys": [" = ".join(keys)]}, [first, second], out=out)

    def add_diff(self) -> None:
        first, left, key = self.add_distinct()
        if others := [name for name in left.columns if name != key]:
            changed = self.pick(others)
            edited = model.derive(left, changed, lambda row: row[changed] or None)
            second, right = self.add("derive", {"columns": [f"nullif({changed}, 0) AS {changed}"]}, [first], out=edited)
            ports = {"same": model.same(left, right, key), "left": model.orphans(left, right, (key, key))}
            self.add("diff", {"keys": [key]}, [first, second], **ports)


def _ordering(signs: dict[str, int]) -> list[str]:
    return [f"{column} {'ASC' if sign > 0 else 'DESC'}" for column, sign in signs.items()]


@st.composite
def graphs(draw: st.DrawFn) -> tuple[Builder, list[str]]:
    builder = Builder(draw)
    builder.table()
    builder.table()
    for _ in range(builder.pick(range(3, 8))):
        getattr(builder, builder.pick(name for name in vars(Builder) if name.startswith("add_")))()
    last, *others = reversed(builder.unread())
    return builder, [last, *(name for name in others if draw(st.booleans()))]


def _table(frame: Frame, datatypes: dict[str, str]) -> Table:
    rows = [tuple(None if row[name] is None else str(row[name]) for name in frame.columns) for row in frame.rows]
    return Table(datatypes, rows)


def _compare(graph: tuple[Builder, list[str]], spec: dict[str, Any], run_graph: RunGraph, data: Path) -> None:
    builder, results = graph
    for name, frame in builder.tables.items():
        _table(frame, builder.datatypes[name]).save(data / f"{name}.parquet")

    status = run_graph(spec | {"nodes": [*spec["nodes"], *map(writer, results)]}, data)

    assert status.phase == "Succeeded", status.message
    for name in results:
        expected, actual = builder.frames[name], Table.load(data / f"out/{name}.parquet")
        arrange = list if expected.is_ordered else Counter
        assert list(actual.columns) == expected.columns
        assert arrange(tuple(cell and Decimal(cell) for cell in row) for row in actual.rows) == arrange(
            tuple(row[column] for column in expected.columns) for row in expected.rows
        )


seeded = settings(
    max_examples=EXAMPLES, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.mark.parametrize("mode", MODES)
@seeded
@given(graph=graphs())
def test_random_graph(
    graph: tuple[Builder, list[str]], mode: str, run_graph: RunGraph, tmp_path_factory: pytest.TempPathFactory
) -> None:
    _compare(graph, MODES[mode] | {"nodes": graph[0].nodes}, run_graph, tmp_path_factory.mktemp("random"))


@seeded
@given(
    graph=graphs(),
    counts=st.lists(st.sampled_from([3, 2, 1]), min_size=1, max_size=4),
    threads=st.sampled_from([2, 1]),
    transport=st.sampled_from(["Stream", "Volume"]),
)
def test_random_graph_in_partitions(
    graph: tuple[Builder, list[str]],
    counts: list[int],
    threads: int,
    transport: str,
    run_graph: RunGraph,
    tmp_path_factory: pytest.TempPathFactory,
) -> None:
    spec = {"threads": threads, "transport": transport, "nodes": partitioned(graph[0].nodes, cycle(counts))}
    _compare(graph, spec, run_graph, tmp_path_factory.mktemp("random"))
