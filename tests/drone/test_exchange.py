import secrets
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from graphfarm.runtime.trust import Trust
from graphfarm_drone.exchange import writer as writer_module
from graphfarm_drone.exchange.reader import BrokenSpoolError, SpoolReader, from_drone, from_folder
from graphfarm_drone.exchange.server import SpoolServer
from graphfarm_drone.exchange.writer import Budget, Pace, SpoolWriter
from graphfarm_drone.stage import Gather
from graphfarm_nodes.errors import NodeError
from graphfarm_proto.control_pb2 import Credentials

MEGABYTE = pa.record_batch({"id": pa.array(range(2**17), pa.int64())})
TRUST = Trust(secrets.token_bytes())
OURS = TRUST.run_credentials("ours")


@pytest.fixture
def server(tmp_path):
    server = SpoolServer(tmp_path / "spools", "127.0.0.1", 0)
    server.open(OURS)
    server.announce(["a", "b"])
    yield server
    server.close()


def write(server, batches, readers="a", limit=0, end=True, on_rows=lambda rows: None):
    writer = SpoolWriter([server.folder / name for name in readers], [], Budget(server.folder, limit))
    writer.begin(batches[0].schema)
    on_rows(0)
    for batch in batches:
        writer.write(batch)
        on_rows(len(batch))
    if end:
        writer.end()


def fetch(server, name="a", credentials=OURS):
    return SpoolReader("source", from_drone(server.address, name, credentials)).open()


def read_here(server, name="a"):
    return SpoolReader("source", from_folder(server.folder / name, consume=True)).open()


def segments(server):
    return sorted(server.folder.glob("*/*.arrows"))


def test_each_reader_gets_all_and_a_segment_goes_with_the_last(server):
    batches = [pa.record_batch({"text": ["small", "x" * 10_000_000, None]})] * 2
    write(server, batches, readers="ab")
    assert fetch(server).read_all() == pa.Table.from_batches(batches)
    assert segments(server)
    assert read_here(server, "b").read_all() == pa.Table.from_batches(batches)
    assert not segments(server)


def test_a_stream_without_its_end_mark_is_refused(server):
    write(server, [MEGABYTE] * 2, end=False)
    with pytest.raises(BrokenSpoolError, match="no end mark"):
        read_here(server).read_all()


def test_a_stream_that_is_cut_off_is_refused(server):
    write(server, [MEGABYTE] * 2, end=False)
    reader = fetch(server)
    reader.read_next_batch()
    server.close()
    with pytest.raises(BrokenSpoolError, match="'source' broke off"):
        reader.read_all()


@pytest.mark.parametrize("read", [fetch, read_here])
@pytest.mark.parametrize("damage", ["flip", "drop"])
def test_a_damaged_spool_is_refused(server, read, damage):
    write(server, [MEGABYTE] * 2)
    last = segments(server)[-1]
    if damage == "drop":
        last.unlink()
    else:
        content = bytearray(last.read_bytes())
        content[-100] ^= 1
        last.write_bytes(content)
    with pytest.raises(BrokenSpoolError, match="does not match its end mark"):
        read(server).read_all()


def test_a_drone_of_another_run_gets_no_records(server):
    write(server, [MEGABYTE])
    theirs = TRUST.run_credentials("theirs")
    willing = Credentials(authority=OURS.authority, certificate=theirs.certificate, key=theirs.key)
    for credentials in (theirs, willing):
        with pytest.raises(BrokenSpoolError):
            fetch(server, credentials=credentials)
    from_another_operator = Trust(TRUST._secret).run_credentials("ours")
    assert len(fetch(server, credentials=from_another_operator).read_all()) == len(MEGABYTE)


def test_a_writer_waits_for_a_reader_that_advances(server, monkeypatch):
    monkeypatch.setattr(writer_module, "_LEAST_STALL", 600)
    backlogs = []

    def note_backlog(rows):
        if not rows:  # the schema, which a reader that has started takes at once
            segments(server)[0].rename(server.folder / "schema")
        backlogs.append(len(segments(server)))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write, server, [MEGABYTE] * 100, on_rows=note_backlog)
        while not writing.done():
            if len(waiting := segments(server)) > 15:
                waiting[0].unlink()
        writing.result()
    assert (len(backlogs), max(backlogs) <= 18) == (101, True)


def test_a_writer_goes_on_when_its_reader_is_stuck(server):
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write, server, [MEGABYTE] * 100)
        reader = fetch(server)
        writing.result(timeout=60)
    assert len(reader.read_all()) == 100 * len(MEGABYTE)


def test_a_slow_partition_does_not_hold_up_the_rows_of_one_that_has_not_started(server, monkeypatch):
    monkeypatch.setattr(writer_module, "_LEAST_STALL", 600)
    budget, pace = Budget(server.folder, 0), Pace()
    writers = [SpoolWriter([server.folder / name], [], budget, pace) for name in "ab"]
    for writer in writers:
        writer.begin(MEGABYTE.schema)
    segments(server)[0].unlink()  # the reader of `a` has started
    for writer in writers * 30:
        writer.write(MEGABYTE)
    assert len(list(server.folder.glob("b/*.arrows"))) == 1 + 30


def test_partitions_in_any_order_are_read_while_one_is_silent(server):
    silent = SpoolWriter([server.folder / "a"], [], Budget(server.folder, 0))
    silent.begin(MEGABYTE.schema)
    write(server, [MEGABYTE] * 3, readers="b")
    inlets = [SpoolReader("source", from_drone(server.address, name, OURS)) for name in "ab"]
    reader = Gather("source", inlets, in_order=False).open()
    assert [reader.read_next_batch() for _ in range(3)] == [MEGABYTE] * 3
    silent.write(MEGABYTE)
    silent.end()
    assert list(reader) == [MEGABYTE]


def test_a_full_spool_says_so(server, monkeypatch):
    monkeypatch.setattr(writer_module, "_FULL_FOR", 0.01)
    with pytest.raises(NodeError, match=r"spool is full.*spoolLimit allows 5,000,000"):
        write(server, [MEGABYTE] * 10, readers="ab", limit=5_000_000)
    assert len(segments(server)) == 2 * 5
