"""A folder in S3 beside one on a volume, and a relay that watches and breaks the traffic to it."""

import socket
import threading
from contextlib import contextmanager, suppress
from itertools import count
from socketserver import BaseRequestHandler, ThreadingTCPServer
from tempfile import mkdtemp
from urllib.parse import urlsplit

import pytest

from graphfarm_drone.formats import scan
from graphfarm_drone.s3.bucket import at_once
from graphfarm_drone.sinks import open_sink
from graphfarm_drone.site import Site
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import EVERYTHING
from graphfarm_nodes.query import Relation
from graphfarm_nodes.splitting import WHOLE
from graphfarm_nodes.types.read import Read
from graphfarm_nodes.types.write import Write
from graphfarm_proto.control_pb2 import Storage
from tests.formats.folder import Result


class Remote:
    """Each call is a task of its own, as on a drone."""

    def __init__(self, server, root):
        self.server, self.root, self.url, self.data = server, root, server.new_folder(), root / "data"
        self.prefix, self._attempts = f"{self.url.rpartition('/')[2]}/", count()
        self.data.mkdir(exist_ok=True)

    def save(self, name, content):
        self.server.client.put_object(Bucket=self.server.bucket, Key=self.prefix + name, Body=content)

    def remove(self, name):
        self.server.client.delete_object(Bucket=self.server.bucket, Key=self.prefix + name)

    def mirror(self):
        """Uploads the data folder."""
        files = (path for path in self.data.rglob("*") if path.is_file())
        at_once(lambda path: self.save(str(path.relative_to(self.data)), path.read_bytes()), files)

    def content(self, name):
        return self.server.client.get_object(Bucket=self.server.bucket, Key=self.prefix + name)["Body"].read()

    def names(self):
        page = self.server.client.list_objects_v2(Bucket=self.server.bucket, Prefix=self.prefix)
        return sorted(found["Key"].removeprefix(self.prefix) for found in page.get("Contents", ()) if found["Size"])

    def uploads(self):
        page = self.server.client.list_multipart_uploads(Bucket=self.server.bucket, Prefix=self.prefix)
        return page.get("Uploads", [])

    def workspace(self, run="run"):
        site = Site(Storage(data=str(self.data), owner="owner"), run)
        return Workspace.open(self.data, self.root / mkdtemp(dir=self.root), site=site)

    def read(self, path, demand=EVERYTHING, partition=WHOLE, on_volume=False, **settings):
        read, workspace = Read(path=path if on_volume else f"{self.url}/{path}", **settings), self.workspace()
        return Result(workspace, dict(scan(read, demand, ["out", "rejects"], workspace, partition).ports))

    def sink(self, path, attempt="", run="run", **settings):
        return open_sink("save", Write(path=f"{self.url}/{path}", **settings), attempt, self.workspace(run))

    def stage(self, path, select, run="run", **settings):
        """Returns a function that gives the sink of a later task."""
        sink = self.sink(path, attempt := str(next(self._attempts)), run, **settings)
        sink.stage(Relation("rows", f"({select})", sink.workspace.columns(select)))
        return lambda: self.sink(path, attempt, run, **settings)

    def write(self, path, select, **settings):
        sink = self.stage(path, select, **settings)
        receipt = sink().commit()
        sink().sweep([])
        return receipt


@pytest.fixture
def remote(s3, tmp_path, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    return Remote(s3, tmp_path)


@contextmanager
def relay(server, monkeypatch, on_request=lambda data: None, most=2**62):
    """Gives the sizes of what the server sends. It hangs up on a connection that has carried `most` bytes one way."""
    sizes, endpoint = [], urlsplit(server.env["AWS_ENDPOINT_URL"])

    def carry(source, target, note):
        left = most
        with suppress(OSError):
            while (data := source.recv(2**16)) and (left := left - len(data)) > 0:
                note(data)
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    class Handler(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((endpoint.hostname, endpoint.port)) as upstream:
                threading.Thread(target=carry, args=(self.request, upstream, on_request), daemon=True).start()
                carry(upstream, self.request, lambda data: sizes.append(len(data)))

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener, monkeypatch.context() as patch:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        patch.setenv("AWS_ENDPOINT_URL_S3", f"http://127.0.0.1:{listener.server_address[1]}")
        try:
            yield sizes
        finally:
            listener.shutdown()
