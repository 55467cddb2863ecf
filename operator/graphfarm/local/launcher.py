"""A Launcher of processes."""

import asyncio
import hmac
import json
import os
import secrets
import shutil
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from graphfarm.local.processes import Process, Processes
from graphfarm.runtime.interfaces import Post
from graphfarm.scheduler.actions import Launch
from graphfarm.scheduler.events import DroneGone
from graphfarm.scheduler.facts import Job
from graphfarm_proto import SCRATCH
from graphfarm_proto.control_pb2 import Storage, Welcome

_OWNER_PREFIX = f"local-{socket.gethostname()}-"


class ProcessLauncher:
    def __init__(self, processes: Processes, authority: str, post: Post, on_output: Callable[[str], None]) -> None:
        self._processes, self._authority, self._post, self._on_output = processes, authority, post, on_output
        self._drones: dict[str, tuple[Process, str]] = {}  # with its token
        self.operator = ""  # its address, once it listens

    def launch(self, order: Launch) -> None:
        process, token = self._processes.take(), secrets.token_hex()
        self._drones[order.drone] = process, token
        (token_file := Path(self._processes.folder, order.drone)).write_text(token)
        link = {"operator": self.operator, "authority": self._authority, "drone": order.drone, "patience": 0}
        assert process.stdin
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(link | {"token_file": str(token_file)}).encode())
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._relay_output, args=(process,), daemon=True).start()
        threading.Thread(target=self._await_end, args=(order.drone, process, loop), daemon=True).start()

    def assign(self, drone: str, job: Job | None) -> None:
        """Processes carry no labels."""

    def stop(self, drone: str) -> None:
        if drone in self._drones:
            self._drones[drone][0].terminate()

    def furnish(self, job: Job, kind: str) -> Welcome:
        drone = job.pools[kind].drone
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        return Welcome(
            storage=Storage(data=job.volume, owner=this_owner(), is_local=True),
            memory_limit=drone.memory_bytes or memory // 2,
            spool_limit=drone.spool_bytes,
            environment={variable.name: variable.value for variable in drone.env if variable.value is not None},
        )

    async def verify(self, drone: str, token: str) -> bool:
        return drone in self._drones and hmac.compare_digest(token.encode(), self._drones[drone][1].encode())

    def _relay_output(self, process: Process) -> None:
        assert process.stdout
        with process.stdout:
            for line in process.stdout:
                self._on_output(line.decode(errors="replace").removesuffix("\n"))

    def _await_end(self, drone: str, process: Process, loop: asyncio.AbstractEventLoop) -> None:
        """Its standard error closes when it has ended, with its fork server and workers."""
        assert process.stderr
        with process.stderr:
            last_words = b"".join(deque(process.stderr, maxlen=1)).decode(errors="replace").strip()
        with suppress(RuntimeError):  # the loop has closed, and nobody waits for the news
            loop.call_soon_threadsafe(self._bury, drone, last_words)

    def _bury(self, drone: str, last_words: str) -> None:
        process, _ = self._drones.pop(drone)
        self._processes.end(process)
        self._post(DroneGone(drone, f"a drone's process ended with status {process.returncode} ({last_words})"))


def this_owner() -> str:
    return f"{_OWNER_PREFIX}{os.getpid()}"


def orphans_in(folder: Path) -> Iterator[Path]:
    """Its entries that are named after an owner which has ended."""
    for entry in folder.glob(f"{_OWNER_PREFIX}*"):
        try:
            os.kill(int(entry.name.removeprefix(_OWNER_PREFIX)), 0)
        except ProcessLookupError:
            yield entry
        except (PermissionError, ValueError):  # another user's, or another host's
            pass


def sweep_after_killed_runs(data: Path) -> None:
    for folder in orphans_in(data / SCRATCH):
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()
