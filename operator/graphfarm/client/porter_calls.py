"""Gives orders to the porter, through `exec`. Starting one takes far longer than an order, so each is used again."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from weakref import WeakKeyDictionary

import websocket
from kubernetes.stream import ws_client

from graphfarm.client import porter
from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.client.connection import refusal
from graphfarm.client.porter_pod import BUSY, DATA, running_pods

_LOAD = "import sys; exec(sys.stdin.buffer.read(int(sys.argv.pop(1))))"
_LOST = (EOFError, ConnectionError, TimeoutError, websocket.WebSocketException)
_SILENCE = 120
_ATTEMPTS = 50


class _Call:
    """Unlike the Kubernetes client's own, it holds no more of the output than has been asked for."""

    def __init__(self, cluster: Cluster, pod: str) -> None:
        source = inspect.getsource(porter).encode()
        command = ["python", "-I", "-c", _LOAD, str(len(source)), DATA, BUSY]
        query = [("container", "porter"), ("stdin", "true"), ("stdout", "true"), *(("command", x) for x in command)]
        url, headers = cluster.connection.signed(cluster.path("pods", pod, "exec"), query)
        self._socket = ws_client.create_websocket(
            cluster.connection.configuration, ws_client.get_websocket_url(url), headers
        )
        self._socket.settimeout(_SILENCE)
        self._unread = bytearray()
        self.channel = porter.Channel(self._read, self._write)
        self._write(source)

    def close(self) -> None:
        self._socket.shutdown()

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            kind, message = self._socket.recv_data()
            if kind == websocket.ABNF.OPCODE_CLOSE:
                raise EOFError
            if message[:1] == bytes([ws_client.STDOUT_CHANNEL]):
                self._unread += message[1:]
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _write(self, data: bytes) -> None:
        self._socket.send_binary(bytes([ws_client.STDIN_CHANNEL]) + data)


_idle: WeakKeyDictionary[Cluster, defaultdict[str, list[_Call]]] = WeakKeyDictionary()


@contextmanager
def ordering(cluster: Cluster, claim: str, like: Object | None = None, **order: object) -> Iterator[porter.Channel]:
    """The channel on which the porter carries out this order. Raises ClusterError."""
    idle = _idle.setdefault(cluster, defaultdict(list))[claim]
    call = _accepted(cluster, claim, like, order, idle)
    try:
        yield call.channel
    except BaseException as error:
        call.close()
        if isinstance(error, _LOST):
            raise ClusterError(f"the connection to the pod that mounts '{claim}' was lost; try again") from None
        if isinstance(error, porter.PorterError | OSError):
            raise ClusterError(porter.explain(error)) from None
        raise
    idle.append(call)


def _accepted(cluster: Cluster, claim: str, like: Object | None, order: Object, idle: list[_Call]) -> _Call:
    """Until the porter has accepted an order, its pod is free to end."""
    pods, problem = islice(running_pods(cluster, claim, like), _ATTEMPTS), ""
    while (call := _take(idle)) or (pod := next(pods, None)):
        try:
            call = call or _Call(cluster, str(pod))
            call.channel.say(**order)
            call.channel.hear()
            return call
        except (*_LOST, OSError) as error:
            if isinstance(error, websocket.WebSocketBadStatusException) and error.status_code in (401, 403):
                raise refusal(error.status_code, error.resp_body or b"") from None
            problem = str(error).partition(" -+-+- ")[0] or "it has hung up"
            if call:
                call.close()
    raise ClusterError(f"the pod that mounts '{claim}' does not answer: {problem}")


def _take(idle: list[_Call]) -> _Call | None:
    try:
        return idle.pop()
    except IndexError:
        return None
