"""What a task prints: passed on line by line under its name, without secrets, and kept in case it fails."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from graphfarm_proto.control_pb2 import Secrets

_TAIL = 4000
_LONGEST_LINE = 2**16
_SHORTEST_SECRET = 4  # hiding every "1" would make logs unreadable, and protect nothing
# Variables of the image and the kubelet, which no Secret has set.
_PLAIN = ("PATH", "HOME", "HOSTNAME", "LANG", "TMPDIR", "GPG_KEY", "PYTHON", "GRPC_", "GRAPHFARM_", "KUBERNETES_")


class TaskLog:
    def __init__(self, stage: str, secrets: Sequence[str], run: str = "") -> None:
        """A warm drone's log holds many runs, which the start of each one's UID tells apart."""
        self._prefix, self._secrets = f"{run[:8]} [{stage}] ".lstrip(), secrets
        self._unfinished = b""
        self.tail = ""

    def write(self, chunk: bytes) -> None:
        lines, _, self._unfinished = (self._unfinished + chunk).rpartition(b"\n")
        self._emit(lines)
        if len(self._unfinished) > _LONGEST_LINE:
            self.close()

    def close(self) -> None:
        self._emit(self._unfinished)
        self._unfinished = b""

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text

    def _emit(self, lines: bytes) -> None:
        if lines:
            text = self.redact(lines.decode(errors="replace"))
            self.tail = f"{self.tail}{text}\n"[-_TAIL:]
            sys.stdout.write("".join(f"{self._prefix}{line}\n" for line in text.split("\n")))
            sys.stdout.flush()


def secret_values(secrets: Secrets) -> list[str]:
    """Line by line, the longest first."""
    names = [name for name in os.environ if secrets.in_any_variable and not name.startswith(_PLAIN)]
    values = [os.environ.get(name, "") for name in (*names, *secrets.variables)]
    files = (file for folder in secrets.folders for file in Path(folder).glob("*") if file.is_file())
    values += [file.read_text(errors="replace") for file in files]
    lines = {line.strip() for value in values for line in value.splitlines()}
    return sorted((line for line in lines if len(line) >= _SHORTEST_SECRET), key=len, reverse=True)
