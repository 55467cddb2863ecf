"""The child process in which tasks run, so that a crash, a hang or a blow-up in memory costs one task alone."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from io import TextIOWrapper
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn, cast

from graphfarm_drone.exchange.meter import Pulse
from graphfarm_drone.stage import runs_user_code
from graphfarm_drone.tasks import Performer
from graphfarm_proto.control_pb2 import Result, Task, Welcome


def serve(orders: Connection, log: Connection, spools: Path, temp: Path) -> NoReturn:
    """Answers each task with heartbeats, and then its result and whether this process can take another."""
    os.setsid()
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log.fileno(), stream.fileno())
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8")  # whatever the locale
    os.environ["TMPDIR"] = tempfile.tempdir = str(temp)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")  # the kernel then spares the supervisor
    threading.Thread(target=_follow_supervisor, daemon=True).start()
    pulse = Pulse(lambda beat: orders.send(beat.SerializeToString()))
    with suppress(EOFError):
        while True:
            serialized_welcome, serialized_task = orders.recv()
            welcome, task = Welcome.FromString(serialized_welcome), Task.FromString(serialized_task)
            os.environ.update(welcome.environment)
            with pulse.task() as meter:
                result = Performer(welcome, spools, meter).perform(task)
            result.traffic.CopyFrom(meter.traffic())
            # After a failure, a thread may still be waiting for an input.
            has_inputs = any(source.spools for step in task.steps for source in step.inputs)
            is_clean = not (runs_user_code(task.steps) or (has_inputs and result.outcome != Result.DONE))
            orders.send((result.SerializeToString(), is_clean))
    os._exit(0)


def _follow_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os.killpg(0, signal.SIGKILL)
