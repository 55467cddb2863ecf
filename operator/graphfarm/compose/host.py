"""The one local farm of a program. It has a thread and an event loop of its own, so that any caller will do."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.compose.errors import GraphError
from graphfarm.local.farm import LocalFarm, open_farm
from graphfarm.local.processes import Processes

_THREAD = "graphfarm"

_lock = threading.Lock()
_current: "_Host | None" = None


@dataclass(eq=False)
class Order:
    name: str
    conduct: Callable[[LocalFarm, asyncio.Event], Awaitable[GraphRunStatus]] | None
    ending: Future[GraphRunStatus] = field(default_factory=Future)
    is_cancelled: asyncio.Event = field(default_factory=asyncio.Event)
    loop: asyncio.AbstractEventLoop = field(init=False)

    def cancel(self) -> None:
        with suppress(RuntimeError):  # the loop has closed, after all its runs
            self.loop.call_soon_threadsafe(self.is_cancelled.set)


def place(order: Order, threads: int) -> None:
    """A farm that is too small, or whose drones have an outdated environment, finishes its runs and is replaced."""
    global _current
    if _current and _current.process != os.getpid():
        raise GraphError("gRPC does not survive a fork; start this process with multiprocessing's 'spawn' method")
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    with _lock:
        if _current and _current.is_open and _current.threads >= threads and _current.environment == environment:
            _current.take(order)
        else:
            _current = _Host(max(threads, os.cpu_count() or 1), environment, order, _current)


class _Host:
    def __init__(self, threads: int, environment: dict[str, str], first: Order, earlier: "_Host | None") -> None:
        self.threads, self.environment, self.process, self.is_open = threads, environment, os.getpid(), True
        self._loop, self._queue = asyncio.new_event_loop(), asyncio.Queue[Order | None]()
        self._orders: set[Order] = set()
        self.take(first)
        if earlier:
            earlier._close()
        # It is no daemon, and so Python waits for it. An `atexit` handler would come too late to start a drone.
        self._thread = threading.Thread(target=self._work, args=(earlier,), name=_THREAD, daemon=False)
        self._thread.start()
        threading.Thread(target=self._close_with_program, daemon=True).start()

    def take(self, order: Order) -> None:
        order.loop = self._loop
        self._orders.add(order)
        self._loop.call_soon_threadsafe(self._queue.put_nowait, order)

    def _close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._loop.call_soon_threadsafe(self._queue.put_nowait, None)

    def _close_with_program(self) -> None:
        threading.main_thread().join()
        if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
            for order in self._orders.copy():
                order.cancel()
        for thread in threading.enumerate():
            if thread.is_alive() and not thread.daemon and thread.name != _THREAD:
                thread.join()
        with _lock:
            self._close()
            for order in self._orders.copy():
                order.ending.add_done_callback(partial(_tell_failure, order.name))

    def _work(self, earlier: "_Host | None") -> None:
        if earlier:
            earlier._thread.join()
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve())
        except Exception as error:
            with _lock:
                self.is_open = False
            for order in self._orders:
                order.ending.set_exception(error)

    async def _serve(self) -> None:
        with Processes() as processes:
            async with open_farm(processes, self.threads, print) as farm, asyncio.TaskGroup() as tasks:
                while order := await self._queue.get():
                    tasks.create_task(self._carry_out(order, farm))

    async def _carry_out(self, order: Order, farm: LocalFarm) -> None:
        conduct, order.conduct = order.conduct, None  # or it would keep its run, and so its files, alive
        assert conduct
        try:
            order.ending.set_result(await conduct(farm, order.is_cancelled))
        except OSError as error:
            order.ending.set_result(GraphRunStatus(phase=Phase.FAILED, message=str(error)))
        self._orders.remove(order)


def _tell_failure(name: str, ending: Future[GraphRunStatus]) -> None:
    """The program has ended, and cannot be told by an exception."""
    if (status := ending.result()).phase is Phase.FAILED:
        print(f"graphfarm: run '{name}' failed: {status.message}", file=sys.stderr)
