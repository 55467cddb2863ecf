"""Stores each run's status: at once when work waits for it, and otherwise a little later and in turn."""

import asyncio
import time
from collections.abc import Mapping

from graphfarm.runtime.interfaces import Post, RunStore
from graphfarm.runtime.report import report
from graphfarm.scheduler.events import RunStored
from graphfarm.scheduler.state import Run

_MOST_LAZY_WRITES = 4  # at once, so that a long queue does not hold up the runs at work


class Recorder:
    def __init__(self, runs: Mapping[str, Run], store: RunStore, post: Post, delay: float) -> None:
        self._runs, self._store, self._post, self._delay = runs, store, post, delay
        self._urgent: dict[str, None] = {}
        self._lazy: dict[str, float] = {}  # when each is due, the earliest first
        self._writing: dict[str, bool] = {}  # with whether the write is lazy
        self._changed = asyncio.Event()

    def request(self, uid: str, *, is_urgent: bool) -> None:
        if is_urgent:
            self._urgent[uid] = None
        if is_urgent or not self._lazy:
            self._changed.set()
        self._lazy.setdefault(uid, time.monotonic() + self._delay)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._changed.clear()
                chosen, pause = [uid for uid in self._urgent if uid not in self._writing], None
                most = len(chosen) + _MOST_LAZY_WRITES - sum(self._writing.values())
                for uid, due in self._lazy.items():
                    if len(chosen) >= most:
                        break
                    if due > time.monotonic():
                        pause = due - time.monotonic()
                        break
                    if uid not in self._writing and uid not in self._urgent:
                        chosen.append(uid)
                for uid in chosen:
                    self._writing[uid] = uid not in self._urgent
                    tasks.create_task(self._write(uid))
                timer = asyncio.get_running_loop().call_later(pause or self._delay * 100, self._changed.set)
                await self._changed.wait()
                timer.cancel()

    async def _write(self, uid: str) -> None:
        self._urgent.pop(uid, None)
        del self._lazy[uid]
        if run := self._runs.get(uid):
            revision = run.progress.revision
            await self._store.save(run.job, report(run))
            self._post(RunStored(uid, revision))
        del self._writing[uid]
        self._changed.set()
