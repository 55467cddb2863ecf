"""A real PostgreSQL server, which asks for a password over TCP. Tests look into it with psql, through its socket."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pytest

USER, PASSWORD = "postgres", "s3cret/pa55@word"
_ACCOUNT = "postgres"  # that Debian's package makes; the server refuses to run as root


@dataclass(frozen=True)
class Postgres:
    host: str
    port: int
    folder: Path

    @property
    def url(self):
        return self.url_of(USER, PASSWORD)

    def url_of(self, user, password):
        return f"postgresql://{user}:{quote(password, safe='')}@{self.host}:{self.port}/postgres"

    @property
    def psql(self):
        options = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-h", self.folder, "-p", str(self.port), "-U", USER, "postgres"]
        return [binaries() / "psql", *options]

    def sql(self, statements):
        """What psql prints: a line for each row, with bars between its values."""
        done = subprocess.run(self.psql, input=statements, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def rows(self, query):
        """Tuples of values as the server spells them, with None for null."""
        found = self.sql(f"SELECT (SELECT json_agg(value) FROM json_each_text(to_json(q))) FROM ({query}) q")
        return [tuple(json.loads(line)) for line in found.splitlines()]


def binaries():
    """The folder of the server's programs, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def postgres_server(host="127.0.0.1", prefix=()):
    """`prefix` is a command that the server is started through, such as one that enters the network of `host`."""
    with TemporaryDirectory(prefix="postgres-") as name:
        folder, as_owner = Path(name), []
        (folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:
            shutil.chown(folder, _ACCOUNT)
            as_owner = ["setpriv", "--reuid", _ACCOUNT, "--regid", _ACCOUNT, "--clear-groups"]

        def run(program, *arguments, through=()):
            command = [*through, *as_owner, binaries() / program, "-D", folder / "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", USER, "--pwfile", folder / "password", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        (folder / "data/pg_hba.conf").write_text("local all all trust\nhost all all all scram-sha-256\n")
        server = Postgres(host, _free_port(), folder)
        options = f"-h {host} -p {server.port} -k {folder} -c fsync=off -c timezone=UTC"
        run("pg_ctl", "start", "-l", folder / "log", "-o", options, through=prefix)
        try:
            yield server
        finally:
            run("pg_ctl", "stop", "-m", "immediate", through=prefix)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    if not binaries():
        pytest.skip("there is no PostgreSQL server; install Debian's postgresql")
    with postgres_server() as server:
        yield server
