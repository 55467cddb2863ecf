"""Watch callbacks only name what has changed. Each name is then reconciled by one task at a time."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

from graphfarm.kube.api import DeposedError

Item = TypeVar("Item", bound=Hashable)

_WORKERS = 8
_RETRY_AFTER = 5.0
_log = logging.getLogger(__name__)


class WorkQueue(Generic[Item]):
    def __init__(self, reconcile: Callable[[Item], Awaitable[None]]) -> None:
        self._reconcile = reconcile
        self._queue: asyncio.Queue[Item] = asyncio.Queue()
        self._stale: set[Item] = set()
        self._busy: set[Item] = set()

    def add(self, item: Item) -> None:
        if item not in self._stale and item not in self._busy:
            self._queue.put_nowait(item)
        self._stale.add(item)

    def add_later(self, item: Item, delay: float) -> None:
        asyncio.get_running_loop().call_later(delay, self.add, item)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(_WORKERS):
                tasks.create_task(self._work())

    async def _work(self) -> None:
        while True:
            item = await self._queue.get()
            self._stale.remove(item)
            self._busy.add(item)
            try:
                await self._reconcile(item)
            except DeposedError:
                raise
            except Exception:  # one tenant's object must not stop the others'
                _log.exception("Could not reconcile %s", item)
                self.add_later(item, _RETRY_AFTER)
            self._busy.remove(item)
            if item in self._stale:
                self._queue.put_nowait(item)
