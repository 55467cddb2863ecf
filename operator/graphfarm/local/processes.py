"""Drone processes. This module imports little, so that the first drone can start while the rest is loading."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryDirectory, mkdtemp
from types import TracebackType
from typing import Self

Process = subprocess.Popen[bytes]


class Processes:
    """On leaving, no process and no file of theirs is left."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="graphfarm-", ignore_cleanup_errors=True)
        self._live: set[Process] = set()
        self.taken = 0
        self._spare: Process | None = self._spawn()

    def take(self) -> Process:
        """It waits for its link on standard input."""
        self.taken += 1
        spare, self._spare = self._spare, None
        return spare or self._spawn()

    def end(self, process: Process) -> None:
        if process in self._live:
            self._live.remove(process)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def end_all(self) -> None:
        for process in list(self._live):
            self.end(process)

    @property
    def folder(self) -> str:
        return self._folder.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.end_all()
        self._folder.cleanup()

    def _spawn(self) -> Process:
        work = mkdtemp(prefix="", dir=self.folder)
        command = [sys.executable, "-P", "-m", "graphfarm_drone", work, "127.0.0.1", "0"]
        pipe = subprocess.PIPE
        # In a session of its own it does not see Ctrl-C, and so can still clean up after the run.
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=work, start_new_session=True)
        self._live.add(process)
        return process
