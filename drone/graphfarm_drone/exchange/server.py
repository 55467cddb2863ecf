"""Serves a drone's spools while they grow, to those who hold the run's credentials."""

import shutil
import socket
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import grpc

from graphfarm_drone.exchange.layout import END, pauses, segment_path
from graphfarm_proto import CHANNEL_OPTIONS, END_MARK_TRAILER, FETCH
from graphfarm_proto.control_pb2 import Credentials
from graphfarm_proto.exchange_pb2 import FetchRequest

_ANNOUNCED_WITHIN = 20.0  # a reader's order may arrive before its writer's
_MOST_READERS = 4096


class SpoolServer:
    def __init__(self, folder: Path, host: str, port: int) -> None:
        self.folder = folder
        # A bound socket that does not listen keeps the port ours from one run's server to the next.
        self._placeholder = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._placeholder.bind((host, port))
        self.address = f"{f'[{host}]' if ':' in host else host}:{self._placeholder.getsockname()[1]}"
        self._server: grpc.Server | None = None
        self._changed = threading.Condition()
        self._is_unread: dict[str, bool] = {}  # of each spool that has been announced

    def open(self, credentials: Credentials) -> None:
        self.folder.mkdir()
        _, service, method = FETCH.split("/")
        fetch: grpc.RpcMethodHandler[FetchRequest, bytes]
        fetch = grpc.unary_stream_rpc_method_handler(self._fetch, request_deserializer=FetchRequest.FromString)
        handlers = [grpc.method_handlers_generic_handler(service, {method: fetch})]
        self._server = grpc.server(ThreadPoolExecutor(_MOST_READERS), handlers, options=CHANNEL_OPTIONS)
        identity = [(credentials.key, credentials.certificate)]
        self._server.add_secure_port(self.address, grpc.ssl_server_credentials(identity, credentials.authority, True))
        self._server.start()

    def close(self) -> None:
        if self._server:
            self._server.stop(None).wait()
            self._server = None
            self._is_unread.clear()
            shutil.rmtree(self.folder, ignore_errors=True)

    def announce(self, spools: Iterable[str]) -> None:
        with self._changed:
            for spool in spools:
                (self.folder / spool).mkdir(exist_ok=True)
                self._is_unread[spool] = True
            self._changed.notify_all()

    def discard(self, spool: str) -> None:
        self._is_unread[spool] = False
        shutil.rmtree(self.folder / spool, ignore_errors=True)

    def _fetch(self, request: FetchRequest, context: grpc.ServicerContext) -> Iterator[bytes]:
        with self._changed:
            self._changed.wait_for(lambda: request.spool in self._is_unread, _ANNOUNCED_WITHIN)
            if not self._is_unread.get(request.spool):
                context.abort(grpc.StatusCode.NOT_FOUND, "its drone does not have it")
            self._is_unread[request.spool] = False
        spool = self.folder / request.spool
        try:
            for segment in (segment_path(spool, number) for number in count()):
                # If the writer fails, this waits until the operator, which knows why, has stopped the region.
                for _ in pauses():
                    if (spool / END).exists() or segment.exists() or not (spool.exists() and context.is_active()):
                        break
                if not segment.exists():
                    context.set_trailing_metadata(((END_MARK_TRAILER, (spool / END).read_bytes()),))
                    return
                yield segment.read_bytes()
                segment.unlink()
        except FileNotFoundError:
            context.abort(grpc.StatusCode.ABORTED, "its drone has discarded it")
