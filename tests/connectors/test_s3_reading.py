"""A read from S3 gives what the same files give on a volume, and fetches no more than it needs."""

import gzip
import random
import subprocess
import sys

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from graphfarm_drone.s3 import columnar, fetching
from graphfarm_drone.s3.bucket import at_once
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.splitting import Partition
from tests.connectors.buckets import relay
from tests.nodes.graphs import failure

ROWS = 6000
TEXTS = {
    "in/a.csv": "Report\n\nid;amount\n007;1,50\n",
    "in/a/z.csv": "id;amount\n1;2,25\n",
    "in/a-b.csv": "id;amount\n2;3,00\n",
    "in/ü +%[1].csv": "id;amount\n3;4,00\n",
    "in/day=2027-01-02/c.jsonl": '{"id": "x", "extra": 1.10}\n',
    "in/empty.csv": "",
    "in/_SUCCESS": "x",
    "in/.hidden/d.csv": "no\n1\n",
    "inner.csv": "id,n\n1,2\n3\n",
    "broken.parquet": "not Parquet",
}


def outcome(remote, path, **settings):
    try:
        result = remote.read(path, **settings)
        return repr((result.types, result.rows, result.rejects)).replace(f"{remote.url}/", "")
    except NodeError as error:
        return str(error).replace(f"{remote.url}/", "")


def test_files_folders_globs_and_messages_are_as_on_a_volume(remote):
    for name, text in TEXTS.items():
        (remote.data / name).parent.mkdir(parents=True, exist_ok=True)
        (remote.data / name).write_text(text)
    (remote.data / "in/b.csv.gz").write_bytes(gzip.compress(b"ID;amount\n4;5,00\n"))
    (book := openpyxl.Workbook()).active.append(["id", "when"])
    book.active.append(["y", "2027-01-31"])
    book.save(remote.data / "in/e.xlsx")
    (remote.data / "typed").mkdir()
    odd = "SELECT 1 AS id, '00000000-0000-0000-0000-000000000001'::UUID AS u, INTERVAL 1 MONTH AS i, '[1]'::JSON AS j"
    duckdb.execute(f"COPY ({odd}) TO '{remote.data}/typed/a.parquet'")
    pq.write_table(pa.table({"id": [2**40]}), remote.data / "typed/b.parquet")
    with pa.ipc.new_file(remote.data / "typed/c.arrow", pa.schema({"id": pa.int8()})) as writer:
        writer.write_table(pa.table({"id": pa.array([3], pa.int8())}))
    remote.mirror()
    remote.save("in/folder/", "")

    assert remote.read("in/*.csv*").column("id") == ["2", "007", "4", "3"]
    paths = ["in", "in/", "in/*.csv", "in/**/*.csv", "**/z.csv", "i?/a*", "in/[ab].*", "in/day=*", "in/ü +%[1].csv"]
    for path in [*paths, "typed", "typed/*.parquet", "iner.csv", "in/*.tsv", "inner.csv", "in/empty.csv", "*"]:
        found = outcome(remote, path, filenameColumn="file")
        assert found == outcome(remote, path, on_volume=True, filenameColumn="file"), path
    assert outcome(remote, "inner.csv", maxRejects=1) == outcome(remote, "inner.csv", on_volume=True, maxRejects=1)
    with pytest.raises(NodeError, match=f"^{remote.url}/broken.parquet is damaged or is not a Parquet file"):
        remote.read("broken.parquet")


def test_a_prefix_may_hold_more_than_one_page_of_objects(remote):
    at_once(lambda number: remote.save(f"many/{number:04}.csv", f"n\n{number}\n"), range(1010))
    assert remote.read("many").column("n") == list(range(1010))


@pytest.fixture
def wide(remote):
    """Three objects of four row groups each. `noise` is nearly all of their bytes."""
    noise = random.Random(1).randbytes
    for number in range(3):
        ids = range(number * ROWS, (number + 1) * ROWS)
        columns = {"pair": [{"a": 1, "b": [2]}] * ROWS, "noise": [noise(500) for _ in ids], "id": ids}
        pq.write_table(pa.table(columns), remote.data / f"{number}.parquet", ROWS // 4, use_dictionary=False)
    remote.mirror()
    return sum(path.stat().st_size for path in remote.data.iterdir())


@pytest.mark.parametrize("room", [2**29, 2**17])
def test_parquet_fetches_only_the_used_columns_and_its_own_rows(remote, wide, monkeypatch, room):
    monkeypatch.setattr(columnar, "MOST_ON_DISK", room)
    with relay(remote.server, monkeypatch) as sizes:
        assert remote.read("*.parquet", Demand.of(["id"])).column("id") == list(range(3 * ROWS))
        assert sum(sizes) < wide / 8
        sizes.clear()
        shares = [remote.read("*.parquet", partition=Partition(number, 5)).rows for number in range(5)]
        assert sum(sizes) < 1.5 * wide
    expected = pq.read_table(remote.data).to_pylist()
    assert [row for share in shares for row in share] == [tuple(row.values()) for row in expected]


def test_large_parquet_is_on_disk_one_window_at_a_time_and_can_be_read_twice(remote, wide, monkeypatch):
    monkeypatch.setattr(columnar, "MOST_ON_DISK", 2**21)
    on_disk = []

    def fetch(pieces, workspace):
        fetching.fetch(pieces, workspace)
        on_disk.append(sum(path.stat().st_blocks * 512 for path in workspace.temp.glob("*/*")))

    monkeypatch.setattr(columnar, "fetch", fetch)
    result = remote.read("*.parquet", types={"id": "INTEGER"})
    assert result.column("id") == result.column("id") == list(range(3 * ROWS))
    assert max(on_disk) < wide / 3


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_an_object_that_is_replaced_in_mid_read_fails_the_read(remote, monkeypatch, name):
    def content(letter):
        duckdb.execute(f"COPY (SELECT md5('{letter}' || range) AS x FROM range(9000)) TO '{remote.data / name}'")
        return (remote.data / name).read_bytes()

    def replace_after_first_piece(request):
        if b"Range:" in request and (ranges.append(request) or len(ranges) == 2):
            remote.save(name, new)

    remote.save(name, content("a"))
    ranges, new = [], content("b")
    monkeypatch.setattr(fetching, "_MOST_AT_ONCE", 2**16)
    with (
        relay(remote.server, monkeypatch, replace_after_first_piece),
        pytest.raises(NodeError, match=f"cannot read '{remote.url}/{name}': it was replaced while it was being read"),
    ):
        remote.read(name)


def test_a_dropped_connection_is_no_short_file(remote, monkeypatch):
    remote.save("a.csv", "n\n" + "1\n" * 200_000)
    with relay(remote.server, monkeypatch, most=100_000), pytest.raises(NodeError, match="was lost"):
        remote.read("a.csv")


def test_graphs_read_and_write_in_partitions_and_name_the_node_that_fails(remote, run_graph):
    remote.save("a.csv", "n\n" + "".join(f"{number}\n" for number in range(5000)))
    drone = {"env": [{"name": name, "value": value} for name, value in remote.server.env.items()]}

    def copy(source, target):
        read = {"name": "rows", "read": {"path": f"{remote.url}/{source}"}, "parallelism": 2}
        save = {"name": "save", "from": ["rows"], "write": {"path": f"{remote.url}/{target}"}}
        return run_graph({"nodes": [read, save], "drone": drone}, remote.data)

    assert [copy("a.csv", "b.parquet").phase, copy("b.parquet", "c.csv").phase] == ["Succeeded"] * 2
    assert remote.content("c.csv") == remote.content("a.csv")
    assert failure(copy("d.csv", "c.csv"))[0] == "rows"
    assert (remote.names(), remote.uploads()) == (["a.csv", "b.parquet", "c.csv"], [])
    assert not list(remote.data.iterdir())


def test_a_drone_starts_without_any_of_it():
    code = "import sys, graphfarm_drone.preload; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "graphfarm_drone.formats.reading" in modules
    assert not {"botocore", "boto3", "graphfarm_drone.s3", "pyarrow.fs"} & set(modules)
