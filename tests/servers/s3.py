"""A real S3 server: SeaweedFS, whose `weed` must be on PATH."""

import json
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import boto3
import psutil
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.waiting import eventually

_PARTS = ("s3", "master", "volume", "filer")
_BUCKET = "data"


@dataclass(frozen=True)
class S3Server:
    env: dict[str, str]
    client: Any
    bucket: str = _BUCKET

    def new_folder(self):
        """A URL of its own for a test, without a slash at its end."""
        return f"s3://{self.bucket}/{secrets.token_hex(4)}"


@contextmanager
def s3_server(address="127.0.0.1", prefix=()):
    """`prefix` is a command that the server is started through, such as one that enters the network of `address`.

    `client` then reaches it through a relay on loopback, while `env` names `address`.
    """
    with starting_s3_server(address, prefix) as when_ready:
        yield when_ready()


@contextmanager
def starting_s3_server(address="127.0.0.1", prefix=()):
    """Gives a function that waits for it. That takes up to 15 seconds, for which SeaweedFS holds back writes."""
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    listeners = [f"{part}.port{kind}" for part in _PARTS for kind in ("", ".grpc")]
    relay_port, *numbers = _free_ports(1 + len(listeners))
    ports = dict(zip(listeners, numbers, strict=True))
    env = {
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://{address}:{ports['s3.port']}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    client = boto3.Session(key, secret, region_name=env["AWS_REGION"]).client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{relay_port}" if prefix else env["AWS_ENDPOINT_URL"],
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    user = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="s3-")))
        (folder / "users.json").write_text(json.dumps({"identities": [user]}))
        options = {
            **ports,
            "dir": folder,
            "ip": address,
            "ip.bind": address,
            "s3": "true",
            "s3.ip.bind": address,
            "s3.config": folder / "users.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": folder / "s3.sock",
            "filer.localSocket": folder / "filer.sock",
            "master.telemetry": "false",
            "master.peers": "none",  # so that it holds no election
            "volume.max": 100,
            "volume.minFreeSpace": 0,
        }
        for part in _PARTS:  # no option moves these
            for number in numbers:
                stack.callback(Path(f"/tmp/seaweedfs-{part}-grpc-{number}.sock").unlink, missing_ok=True)
        command = [*prefix, "weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        server = stack.enter_context(_running(command, folder / "log"))
        if prefix:
            relay = ["socat", f"TCP-LISTEN:{relay_port},bind=127.0.0.1,fork,nodelay", f"UNIX:{folder / 's3.sock'}"]
            stack.enter_context(_running(relay, folder / "relay.log"))

        def when_ready():
            eventually(lambda: server.poll() is not None or _stores(client), every=0.05)
            assert server.poll() is None, (folder / "log").read_text()
            return S3Server(env, client)

        yield when_ready


@contextmanager
def _running(command, log):
    with log.open("w") as output:
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (*process.children(recursive=True), process):
                each.kill()
        process.wait()


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _stores(client):
    with suppress(BotoCoreError, ClientError):
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket=_BUCKET)
        for _ in range(2):  # the very first is not held back
            client.put_object(Bucket=_BUCKET, Key="ready", Body=b"ready")
        return client.delete_object(Bucket=_BUCKET, Key="ready")
    return False
