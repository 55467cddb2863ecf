"""What a run's status says of its edges and of its failed nodes, on real drones."""

import pyarrow as pa
import pytest

from graphfarm_drone.exchange import meter as meter_module
from graphfarm_drone.exchange.meter import Pulse
from graphfarm_drone.exchange.reader import SpoolReader, from_folder
from graphfarm_drone.exchange.writer import Budget, SpoolWriter
from graphfarm_proto.control_pb2 import Output, Spool
from tests.waiting import eventually

MEGABYTE = pa.record_batch({"id": pa.array(range(2**17), pa.int64())})


def numbers(name, count, **fields):
    return {"name": name, "sql": {"query": f"SELECT range AS id FROM range({count})"}} | fields


@pytest.mark.parametrize("transport", ["Stream", "Volume"])
def test_each_row_counts_once_on_an_edge_whatever_the_partitions(run_graph, tmp_path, transport):
    nodes = [
        numbers("all", 3000, keep=True),
        numbers("few", 10),
        {"name": "even", "from": ["all"], "filter": {"where": "id % 3 = 0"}, "parallelism": 2},
        {"name": "sorted", "from": ["even.rejects"], "sort": {"by": ["id"]}, "parallelism": 2},  # reads them twice
        {"name": "pairs", "from": ["even", "few"], "join": {"type": "cross"}, "parallelism": 3},  # copies `few`
        {"name": "both", "from": ["sorted", "few"], "xref": {"keys": ["id"]}, "parallelism": 2},
        {"name": "save", "from": ["both.left"], "write": {"path": "out.csv"}},
    ]
    status = run_graph({"nodes": nodes, "fuse": False, "transport": transport}, tmp_path)
    assert {(edge.from_, edge.to): edge.rows for edge in status.edges} == {
        ("all.out", "even"): 3000,
        ("even.rejects", "sorted"): 2000,
        ("even.out", "pairs"): 1000,
        ("few.out", "pairs"): 10,
        ("few.out", "both"): 10,
        ("sorted.out", "both"): 2000,
        ("both.left", "save"): 2000 - len([1, 2, 4, 5, 7, 8]),
    }
    assert {(edge.backlog_bytes, edge.rows_per_second) for edge in status.edges} == {(0, None)}


def test_a_task_that_is_held_up_goes_on_telling_how_far_its_readers_are(tmp_path, monkeypatch):
    monkeypatch.setattr(meter_module, "_BEAT", 0.005)
    for name in "ab":
        (tmp_path / name).mkdir()
    writer, beats = SpoolWriter([tmp_path / "a"], [tmp_path / "b"], Budget(tmp_path, 0)), []
    reader = SpoolReader("source", from_folder(tmp_path / "a", consume=True))

    def megabytes():
        traffic = beats[-1].traffic
        return [size // 2**20 for size in (traffic.written["a"].unread, traffic.written["b"].unread, traffic.read["a"])]

    with Pulse(beats.append).task() as meter:
        meter.watch_outputs([Output(port="out", spools=[Spool(name="a"), Spool(name="b", on_volume=True)])], [[writer]])
        meter.watch_inputs([Spool(name="a")], [reader])
        writer.begin(MEGABYTE.schema)
        for _ in range(3):
            writer.write(MEGABYTE)
        eventually(lambda: beats and megabytes() == [3, 3, 0], every=0.01)
        reader.open().read_next_batch()
        eventually(lambda: megabytes() == [2, 3, 1], every=0.01)
        eventually(lambda: not beats[-1].traffic.written["a"].rows_per_second, every=0.01)
    assert any(beat.traffic.written["a"].rows_per_second for beat in beats)
    assert beats[-1].rows == 3 * len(MEGABYTE)


def test_each_failed_node_has_its_own_log(run_graph, tmp_path):
    nodes = [
        {"name": name, "python": {"code": f"def process():\n    print('I am {name}')\n    raise ValueError"}}
        for name in ("one", "two")
    ]
    status = run_graph({"nodes": [*nodes, numbers("fine", 1)], "onFailure": "Continue"}, tmp_path)
    logs = {node.name: node.log and node.log.splitlines()[0] for node in status.nodes}
    assert logs == {"one": "I am one", "two": "I am two", "fine": None}
