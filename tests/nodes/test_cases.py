"""Runs the cases in `cases/`, one file for each node type, in every mode. Nodes that shuffle also run in partitions.

A file has `tables`, which its cases can name under `from`, and `cases`. A case has a name, `nodes`, and optionally
`tables`, `files`, `parameters` and a `library` of its own. It expects one of these:

    rows, unordered    for each `node` or `node.port`, a table: in that order, or in any
    fails              the node that the run blames, and under `says` what its message contains
    refused            what the compiler says
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import repeat
from pathlib import Path
from typing import Any

import pytest
import yaml

from graphfarm.api.problems import ManifestError
from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm_nodes.registry import NODE_TYPES
from tests.nodes.graphs import MODES, RunGraph, failure, partitioned, reader, writer
from tests.nodes.tables import Table

FILES = {path.stem: yaml.load(path.read_text(), KubectlLoader) for path in Path(__file__).parent.glob("cases/*.yaml")}
CASES = {
    f"{name}: {case['case']}": case | {"tables": file.get("tables", {}) | case.get("tables", {})}
    for name, file in sorted(FILES.items())
    for case in file["cases"]
}


def modes_of(name: str) -> list[str]:
    """The cases that set parallelism have stages enough without `fuse: false`."""
    match name.partition(":")[0]:
        case "parallelism":
            return ["fused", "volume"]
        case "aggregate" | "diff" | "distinct" | "join" | "lookup" | "sort" | "xref":
            return [*MODES, "partitioned"]
    return list(MODES)


def expecting(*keys: str, modes: Callable[[str], list[str]] = modes_of) -> Any:
    cases = {name: case for name, case in CASES.items() if case.keys() & set(keys)}
    return pytest.mark.parametrize(
        ("case", "mode"),
        [pytest.param(case, mode, id=f"{name}-{mode}") for name, case in cases.items() for mode in modes(name)],
    )


def run(case: dict[str, Any], mode: str, run_graph: RunGraph, data: Path) -> Any:
    sources = {source for node in case["nodes"] for source in node.get("from", ())}
    tables = [name for name in case["tables"] if name in sources]
    for name in tables:
        Table.parse(case["tables"][name]).save(data / f"{name}.parquet")
    for name, text in case.get("files", {}).items():
        (data / name).write_text(text)
    results = case.get("rows", {}) | case.get("unordered", {})
    parameters = case.get("parameters", {})
    nodes = partitioned(case["nodes"], repeat(2)) if mode == "partitioned" else case["nodes"]
    spec = MODES.get(mode, {}) | {
        "parameters": [{"name": name} for name in parameters],
        "nodes": [*map(reader, tables), *nodes, *map(writer, results)],
    }
    return run_graph(spec, data, parameters, case.get("library"))


@expecting("rows", "unordered")
def test_result(case: dict[str, Any], mode: str, run_graph: RunGraph, tmp_path: Path) -> None:
    status = run(case, mode, run_graph, tmp_path)

    assert status.phase == "Succeeded", status.message
    for key, arrange in (("rows", list), ("unordered", Counter)):
        for source, text in case.get(key, {}).items():
            expected, actual = Table.parse(text), Table.load(tmp_path / f"out/{source}.parquet")
            assert list(actual.columns) == list(expected.columns)
            assert {
                name: wanted and actual.columns[name] for name, wanted in expected.columns.items()
            } == expected.columns
            assert arrange(actual.rows) == arrange(expected.rows)


@expecting("fails")
def test_failure(case: dict[str, Any], mode: str, run_graph: RunGraph, tmp_path: Path) -> None:
    node, message = failure(run(case, mode, run_graph, tmp_path))

    assert node == case["fails"]
    for text in case["says"]:
        assert text in message
    assert not re.search(r"_gf_\w", message)
    assert "Traceback" not in message
    assert not list(tmp_path.glob("out/*"))


@expecting("refused", modes=lambda name: ["fused"])
def test_refusal(case: dict[str, Any], mode: str, run_graph: RunGraph, tmp_path: Path) -> None:
    with pytest.raises(ManifestError) as refusal:
        run(case, mode, run_graph, tmp_path)

    assert case["refused"] in str(refusal.value)


def test_every_case_expects_something() -> None:
    assert [name for name, case in CASES.items() if not case.keys() & {"rows", "unordered", "fails", "refused"}] == []


def test_every_type_has_cases() -> None:
    assert NODE_TYPES.keys() - FILES.keys() == {"read", "write", "merge", "notify"}  # see formats and connectors
