"""An HTTP server that records what is posted to it, and answers as it is told."""

import json
import threading
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = 0  # in place of a status: close the connection without an answer


@dataclass(frozen=True)
class Request:
    path: str
    headers: Message
    raw: bytes
    status: int  # that it was answered with

    @property
    def body(self):
        return json.loads(self.raw, parse_float=Decimal, parse_constant=_refuse)

    @property
    def key(self):
        return self.headers["Idempotency-Key"]


class Webhook(ThreadingHTTPServer):
    def __init__(self, address):
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.requests = []
        self.answers = deque()  # for the next requests: a status, or a status and headers
        self.status = 200  # for all others

    def rows(self):
        """Of the requests that it has acknowledged."""
        return [row for request in self.requests if request.status // 100 == 2 for row in request.body["rows"]]


@contextmanager
def webhook_server(address="127.0.0.1"):
    with Webhook(address) as server:
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.answers.popleft() if self.server.answers else self.server.status
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        self.server.requests.append(Request(self.path, self.headers, raw, status))
        if status == HANG_UP:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in (headers | {"Content-Length": 0}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def _refuse(word):
    raise ValueError(f"{word} is not JSON")
