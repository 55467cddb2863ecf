"""However a read is split, it gives the rows of its files, in order and in the types that all of them decide."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphfarm_drone import formats
from graphfarm_drone.stage import StepError
from graphfarm_drone.stage.steps import Step
from graphfarm_drone.stage.surveys import Verdicts, survey
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.splitting import WHOLE, Partition
from graphfarm_nodes.types.read import Read
from tests.nodes.graphs import RunGraph, failure, writer
from tests.nodes.stages import Pipe
from tests.nodes.tables import Table

ROWS = 3000  # more than the sample from which types are proposed
LINES = "".join(f"{id},n{id}\n" for id in range(ROWS))


@pytest.fixture
def workspace(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Workspace:
    return Workspace.open(tmp_path, tmp_path_factory.mktemp("temp"))


def shares(workspace: Workspace, path: str, count: int, demand: Demand = EVERYTHING, **settings: Any) -> list[Any]:
    read = Read(path=path, **settings)
    selects = [formats.try_share(read, demand, Partition(number, count), workspace) for number in range(count)]
    return [select and workspace.db.sql(select).fetchall() for select in selects]


def read(run_graph: RunGraph, data: Path, **settings: Any) -> Any:
    nodes = [{"name": "rows", "parallelism": 3, "read": settings}, writer("rows"), writer("rows.rejects")]
    return run_graph({"nodes": nodes, "threads": 2}, data)


@pytest.mark.parametrize("count", [2, 3, 7, 40])
@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("id,name\n1,a\n22,b\n333,c\n", {}),
        ("\ufeffid,name\r\n1,a\r\n22,b\r\n333,c", {}),
        ('Title\n\nid,name\n1,"a"\n\n22,b\nid,name\n333,c\n', {}),
        ("1,a\n22,b\n333,c\nthe end\n", {"header": False, "footer": 1}),
        ('{"id":1,"name":"a"}\n{"id":22,"name":"b"}\n{"id":333,"name":"c"}\n', {"format": "jsonl"}),
    ],
)
def test_text_is_cut_between_lines(text: str, settings: dict[str, Any], count: int, workspace: Workspace) -> None:
    (workspace.data / "a.csv").write_text(text, newline="")
    found = shares(workspace, "a.csv", count, **settings)
    assert [row for share in found for row in share] == [(1, "a"), (22, "b"), (333, "c")]
    assert max(map(len, found)) < 3 or count == 2


@pytest.mark.parametrize("demand", [EVERYTHING, Demand.of(["id"]), Demand.of([])])
@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_cut_within_quotes_is_noticed(count: int, demand: Demand, workspace: Workspace) -> None:
    (workspace.data / "a.csv").write_text('id,name\n1,"' + "2,b\n" * 30 + '3,c"\n')
    assert shares(workspace, "a.csv", count, demand)[0] is None


def test_a_share_that_may_hold_the_amounts_of_a_spoilt_column_is_not_trusted(workspace: Workspace) -> None:
    (workspace.data / "a.csv").write_text("id,amount\n1,see note\n" + "2,1.50\n" * 30)
    assert None in shares(workspace, "a.csv", 2, Demand(None, frozenset({"amount"})))


def test_text_files_are_shared_by_size(run_graph: RunGraph, tmp_path: Path) -> None:
    for name, lines in {"a": "-1,first\n", "b": LINES, "c": "", "d": "-2,last\n"}.items():
        (tmp_path / f"{name}.csv").write_text(f"id,name\n{lines}")

    status = read(run_graph, tmp_path, path="*.csv", filenameColumn="file")

    middle = [(str(id), f"n{id}", "b.csv") for id in range(ROWS)]
    assert Table.load(tmp_path / "out/rows.parquet") == Table(
        {"id": "BIGINT", "name": "VARCHAR", "file": "VARCHAR"},
        [("-1", "first", "a.csv"), *middle, ("-2", "last", "d.csv")],
    )
    assert next((node.name, node.rows) for node in status.nodes) == ("rows", ROWS + 2)


def test_a_late_value_decides_the_type_in_every_partition(run_graph: RunGraph, tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text(f"id,name\n{LINES}007,bond\nragged\n")

    status = read(run_graph, tmp_path, path="a.csv", maxRejects=1)

    rows = [*((str(id), f"n{id}") for id in range(ROWS)), ("007", "bond")]
    assert Table.load(tmp_path / "out/rows.parquet") == Table({"id": "VARCHAR", "name": "VARCHAR"}, rows)
    assert [row[:2] for row in Table.load(tmp_path / "out/rows.rejects.parquet").rows] == [("a.csv", str(ROWS + 3))]
    assert status.nodes[0].rejects == 1


def test_an_error_names_the_line_of_the_whole_file(run_graph: RunGraph, tmp_path: Path) -> None:
    (tmp_path / "a.csv").write_text(f"id,name\n{LINES}1.5,half\n")
    node, message = failure(read(run_graph, tmp_path, path="a.csv", types={"id": "BIGINT"}))
    assert (node, message.partition(":")[0]) == ("rows", f"a.csv, line {ROWS + 2}, column 'id'")


@pytest.mark.parametrize("column", ["id", "file_row_number"])
@pytest.mark.parametrize("count", [2, 5, 40])
def test_parquet_is_shared_by_rows_in_the_types_of_all_files(count: int, column: str, workspace: Workspace) -> None:
    for name, (ids, datatype) in {
        "a": (range(10), pa.int8()),
        "b": (range(10, 13), pa.int8()),
        "c": (range(0), pa.int8()),
        "d": (range(13, 30), pa.int64()),
    }.items():
        pq.write_table(pa.table({column: pa.array(ids, datatype)}), workspace.data / f"{name}.parquet", 4)

    settings = Read(path="*.parquet")
    scans = (formats.scan(settings, EVERYTHING, ["out"], workspace, Partition(at, count)) for at in range(count))
    found = [workspace.db.sql(scan.ports["out"]).to_arrow_table() for scan in scans]

    assert pa.concat_tables(found) == pa.table({column: range(30)})
    assert {len(share) for share in found} <= {30 // count, 30 // count + 1}


def test_a_file_that_changes_between_partitions_fails_the_read(workspace: Workspace) -> None:
    (path := workspace.data / "a.csv").write_text("id\n1\n")
    settings = Read(path="a.csv")
    query = survey(Step("rows", settings, [], EVERYTHING, {}, WHOLE), settings, ["verdict"], workspace)
    verdict = workspace.db.sql(query.ports["verdict"]).to_arrow_table()
    verdicts = Verdicts("rows", settings, Pipe(verdict.schema, verdict.to_batches()))
    verdicts.require_same_files(workspace)

    path.write_text("id\n1\n2\n")

    with pytest.raises(StepError, match="changed while its partitions were reading it"):
        verdicts.require_same_files(workspace)
