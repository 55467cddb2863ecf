"""Much data: through one edge, through little memory, and through partitions."""

import os
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import pyarrow as pa

from benchmarks.against_peers import generate
from benchmarks.contenders import run_here
from benchmarks.measuring import Scoreboard, verdict
from graphfarm.runtime.trust import Trust
from graphfarm_proto import DRONE_HOST
from tests.cluster.graphs import graph, node, node_of, numbers, query, save

MEGABYTES = 4096
_BATCH = "pa.record_batch({'x': pa.repeat(pa.scalar(7, pa.int64()), 2**17)})"
_GIVE = f"import pyarrow as pa\ndef process():\n    batch = {_BATCH}\n    yield from (batch for _ in range({{count}}))"
_TAKE = "def process(batches):\n    return {'rows': [sum(map(len, batches))]}"
_PASS = "def process(batches):\n    yield from batches"
_BURN = """
import pyarrow as pa
def process(batches):
    for batch in batches:
        yield pa.table({"sum": [sum(sum(range(id % 2000)) for id in batch["id"].to_pylist())]})
"""


def _give(count):
    return {"code": _GIVE.replace("{count}", str(count))}


def edges(kubectl, rounds):
    space, board = kubectl.space, Scoreboard(f"{MEGABYTES:,} MiB through one edge")
    first, second = ({"nodeSelector": {"kubernetes.io/hostname": name}} for name in space.cluster.servers[:2])

    def edge(count, transport):
        nodes = [
            node("give", python=_give(count), drone=first),
            node("take", "give", python={"code": _TAKE}, drone=second),
        ]
        return graph("edge", *nodes, save("take", drone=second), transport=transport, farm=kubectl.keep_warm())

    kubectl.time_graph(Scoreboard("warm-up"), "", edge(1, "Stream"))
    for _ in range(rounds):
        with _tls_sender() as receive, board.timing("TLS socket"):
            receive()
        with board.timing("Arrow file"):
            _write_and_read(space.data / "limit.arrow")
        for transport in ("Stream", "Volume"):
            for name, count in ((transport, MEGABYTES), (f"{transport}, empty", 1)):
                kubectl.time_graph(board, name, edge(count, transport))
                assert query("*", space.data / "take.parquet") == [(count * 2**17,)]
    board.show()
    for transport, limit in (("Stream", "TLS socket"), ("Volume", "Arrow file")):
        ours = board[transport] - board[f"{transport}, empty"]
        verdict(
            f"{transport} at {MEGABYTES * 2**20 / ours / 1e9:.2f} GB/s, over {limit}",
            board[limit] / ours,
            at_least=0.75,
        )


def pipeline(kubectl, _):
    kubectl.cool_down()
    for megabytes in (MEGABYTES, 4 * MEGABYTES):
        _pipeline(kubectl.space.data, megabytes)


def _pipeline(data, megabytes):
    nodes = [node("give", python=_give(megabytes)), node("pass", "give", python={"code": _PASS})]
    manifest = graph("pipeline", *nodes, node("take", "pass", python={"code": _TAKE}), save("take"))
    done, sizes = threading.Event(), [0]

    def watch_disk():
        while not done.wait(0.02):
            with suppress(FileNotFoundError):
                sizes.append(sum(file.stat().st_size for file in Path(gettempdir()).glob("graphfarm-*/*/spools/*/*")))

    threading.Thread(target=watch_disk, daemon=True).start()
    run_here(manifest, data, "--threads=4")
    done.set()
    assert query("*", data / "take.parquet") == [(megabytes * 2**17,)]
    print(f"\nA straight pipeline of {megabytes:,} MiB, by graphfarm run")
    verdict(
        f"peak temporary disk, {max(sizes) / 2**20:.0f} MiB, in percent",
        100 * max(sizes) / (megabytes * 2**20),
        at_most=5,
    )


def scale(kubectl, _):
    board, data = Scoreboard("Join and sort lineitem, in drones of 1 GiB"), kubectl.space.data
    for size in (1, 10):
        generate(data / f"scale-{size}", size, ["parquet"], "--tables=lineitem,orders")
        nodes = [node(table, read={"path": f"scale-{size}/{table}.parquet"}) for table in ("lineitem", "orders")]
        nodes += [
            node("joined", "lineitem", "orders", join={"keys": ["l_orderkey = o_orderkey"]}),
            node(
                "some", "joined", select={"columns": ["l_orderkey", "l_linenumber", "l_extendedprice", "o_orderdate"]}
            ),
            node("sorted", "some", sort={"by": ["l_extendedprice"]}),
            save("sorted"),
        ]
        drone = {"resources": {"limits": {"memory": "1Gi"}}}
        status = kubectl.time_graph(
            board, f"scale {size}", graph("scale", *nodes, drone=drone), farm=kubectl.cool_down()
        )
        assert [(node_of(status, "save-sorted")["rows"],)] == query("count(*)", data / f"scale-{size}/lineitem.parquet")
    board.show()
    verdict("scale 10 / scale 1", board["scale 10"] / board["scale 1"], at_most=13)


def partitions(kubectl, rounds, rows=1_000_000):
    board, data = Scoreboard("A CPU-bound Python node, by graphfarm run"), kubectl.space.data
    kubectl.cool_down()
    for _ in range(rounds):
        for count in (1, 2):
            with board.timing(f"the bare loop in {count}"), get_context("fork").Pool(count) as pool:
                pool.map(_burn, [rows // count] * count)
            burn = node("burn", "ids", python={"code": _BURN}, parallelism=count)
            with board.timing(f"parallelism {count}"):
                run_here(graph("burn", numbers("ids", rows), burn, save("burn")), data)
            assert query("sum(sum)", data / "burn.parquet") == [
                (sum(n * (n - 1) // 2 for n in range(2000)) * rows // 2000,)
            ]
    board.show()
    verdict("speed-up", board["parallelism 1"] / board["parallelism 2"], at_least=1.8)
    print(f"  -> the bare loop's: {board['the bare loop in 1'] / board['the bare loop in 2']:.3g}")


def _burn(rows):
    return sum(sum(range(id % 2000)) for id in range(rows))


def _write_and_read(file):
    batch = pa.record_batch({"x": pa.repeat(pa.scalar(7, pa.int64()), 2**17)})
    with pa.ipc.new_stream(str(file), batch.schema) as writer:
        for _ in range(MEGABYTES):
            writer.write_batch(batch)
    with pa.OSFile(str(file)) as source:
        assert sum(map(len, pa.ipc.open_stream(source))) == MEGABYTES * len(batch)
    file.unlink()


@contextmanager
def _tls_sender():
    """Another process sends as many bytes over loopback, when the function that this gives is called."""
    credentials = Trust(os.urandom(32)).run_credentials("benchmark")
    with TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        (identity := Path(folder, "identity.pem")).write_bytes(credentials.certificate + credentials.key)
        (sender := get_context("spawn").Process(target=_send, args=(listener, identity))).start()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=credentials.authority.decode())
        with context.wrap_socket(socket.create_connection(listener.getsockname()), server_hostname=DRONE_HOST) as line:

            def receive(buffer=bytearray(2**20)):  # noqa: B008
                line.send(b"!")
                assert sum(iter(lambda: line.recv_into(buffer), 0)) == MEGABYTES * 2**20

            yield receive
        sender.join()


def _send(listener, identity):
    context, megabyte = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), bytes(2**20)
    context.load_cert_chain(identity)
    with context.wrap_socket(listener.accept()[0], server_side=True) as line:
        line.recv(1)
        for _ in range(MEGABYTES):
            line.sendall(megabyte)
