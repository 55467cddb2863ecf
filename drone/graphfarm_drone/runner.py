"""The supervisor's side of a worker: hands it a task, relays its output, and says what became of it."""

import os
import shutil
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path

from graphfarm_drone.forks import CONTEXT, work
from graphfarm_drone.log import TaskLog
from graphfarm_proto.control_pb2 import Heartbeat, Result, Task, Welcome

_MEMORY_EVENTS = (Path("/sys/fs/cgroup/memory.events"), Path("/sys/fs/cgroup/memory/memory.oom_control"))
_MOST_MESSAGE = 4000


class Runner:
    """One worker. It is replaced after user code, an abort and most failures."""

    def __init__(self, spools: Path, temp: Path) -> None:
        shutil.rmtree(temp, ignore_errors=True)
        temp.mkdir()
        self._orders, theirs = CONTEXT.Pipe()
        self._output, their_output = CONTEXT.Pipe(duplex=False)
        self._process = CONTEXT.Process(target=work, args=(theirs, their_output, spools, temp))
        self._process.start()
        theirs.close()
        their_output.close()
        os.set_blocking(self._output.fileno(), False)
        self._killing = threading.Lock()
        self.is_spent = False

    @property
    def is_usable(self) -> bool:
        return not self.is_spent and self._process.is_alive()

    def run(self, welcome: Welcome, task: Task, log: TaskLog, on_beat: Callable[[Heartbeat], None]) -> Result:
        kills = _memory_kills()
        try:
            self._orders.send((welcome.SerializeToString(), task.SerializeToString()))
            while isinstance(answer := self._receive(log), bytes):
                on_beat(Heartbeat.FromString(answer))
            result, is_clean = Result.FromString(answer[0]), answer[1]
        except (EOFError, OSError):
            self._process.join(1)
            result, is_clean = Result(id=task.id, outcome=Result.FAILED, message=self._cause_of_death()), False
        if not is_clean:
            self.kill()
        self._relay(log)
        log.close()
        if result.outcome == Result.FAILED:
            result.log = log.tail
            if _memory_kills() > kills:
                limit = f"its limit of {welcome.memory_limit // 2**20} MiB" if welcome.memory_limit else "its server's"
                result.message = f"it ran out of memory: the drone reached {limit} (drone.resources.limits.memory)"
        result.message = log.redact(result.message)[:_MOST_MESSAGE]
        return result

    def kill(self) -> None:
        """With whatever it has started."""
        with self._killing:
            if not self.is_spent and self._process.pid:
                self.is_spent = True
                self._process.kill()
                with suppress(ProcessLookupError):
                    os.killpg(self._process.pid, signal.SIGKILL)

    def _receive(self, log: TaskLog) -> bytes | tuple[bytes, bool]:
        sources = [self._orders, self._output, self._process.sentinel]
        while self._orders not in (ready := wait(sources)):  # type: ignore[arg-type]
            if self._process.sentinel in ready:  # a child of its own may keep the pipes open
                raise EOFError
            if not self._relay(log):
                sources.remove(self._output)
        answer: bytes | tuple[bytes, bool] = self._orders.recv()
        return answer

    def _relay(self, log: TaskLog) -> bool:
        """Returns whether more may come."""
        try:
            log.write(chunk := os.read(self._output.fileno(), 2**20))
        except BlockingIOError:
            return True
        return bool(chunk)

    def _cause_of_death(self) -> str:
        code = self._process.exitcode or 0
        how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
        return f"it crashed: its process {how}"


def _memory_kills() -> int:
    lines = (line.split() for path in _MEMORY_EVENTS if path.exists() for line in path.read_text().splitlines())
    return sum(int(count) for name, count in lines if name == "oom_kill")
