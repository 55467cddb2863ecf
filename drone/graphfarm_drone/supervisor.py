"""Carries out the operator's orders, and remembers what a new operator would need to know."""

import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from graphfarm_drone.exchange.server import SpoolServer
from graphfarm_drone.log import TaskLog, secret_values
from graphfarm_drone.runner import Runner
from graphfarm_drone.scratch import Scratch
from graphfarm_proto.control_pb2 import Heartbeat, Hello, Order, Report, Result, Task, TaskId, Welcome


class Supervisor:
    def __init__(self, work: Path, host: str, port: int) -> None:
        self._work = work
        self._spools = SpoolServer(work / "spools", host, port)
        self._welcome = Welcome()
        self._secrets: list[str] = []
        self._lock = threading.Lock()  # over the fields below, so that a result is in a Hello or else follows it
        self._report: Callable[[Report], None] = lambda _: None
        self._running: TaskId | None = None
        self._results: list[Result] = []
        self._runner: Runner | None = None
        self._is_aborted = False
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[object] = self._thread.submit(self._ready_runner)

    def greet(self, hello: Hello, report: Callable[[Report], None]) -> None:
        with self._lock:
            hello.address, hello.run, hello.ticket = self._spools.address, self._welcome.run, self._welcome.ticket
            hello.MergeFrom(Hello(running=self._running, results=self._results))
            report(Report(hello=hello))
            self._report = report

    def obey(self, order: Order) -> None:
        match order.WhichOneof("order"):
            case "welcome" if order.welcome.run != self._welcome.run:
                self.rest()
                self._welcome, self._secrets = order.welcome, secret_values(order.welcome.secrets)
                self._spools.open(order.welcome.credentials)
            case "task":
                spools = (spool for output in order.task.outputs for spool in output.spools)
                self._spools.announce(spool.name for spool in spools if not spool.on_volume)
                self._running, self._is_aborted = order.task.id, False
                self._job = self._thread.submit(self._run, order.task)
            case "abort" if order.abort == self._running:
                self._abort()
            case "discard":
                for spool in order.discard.spools:
                    if spool.on_volume:
                        shutil.rmtree(Scratch(self._welcome.storage, self._welcome.run).spool(spool.name), True)
                    else:
                        self._spools.discard(spool.name)
            case "rest":
                self.rest()

    def rest(self) -> None:
        if self._running:
            self._abort()
        self._spools.close()
        self._welcome, self._results = Welcome(), []

    def kill_worker(self) -> None:
        self._is_aborted = True
        if self._runner:
            self._runner.kill()

    def _abort(self) -> None:
        self.kill_worker()
        self._job.result()

    def _ready_runner(self) -> Runner:
        if not (self._runner and self._runner.is_usable):
            self._runner = Runner(self._spools.folder, self._work / "temp")
        return self._runner

    def _run(self, task: Task) -> None:
        def on_beat(beat: Heartbeat) -> None:
            self._report(Report(heartbeat=beat))

        try:
            runner = self._ready_runner()
            if self._is_aborted:
                runner.kill()
            log = TaskLog(task.id.stage, self._secrets, "" if self._welcome.storage.is_local else self._welcome.run)
            result = runner.run(self._welcome, task, log, on_beat)
        except (OSError, EOFError) as error:
            result = Result(id=task.id, outcome=Result.LOST, message=f"its drone could not start a worker: {error}")
        if self._is_aborted:
            result = Result(id=task.id, outcome=Result.ABORTED)
        verb, outcome = TaskId.Verb.Name(task.id.verb), Result.Outcome.Name(result.outcome)
        facts = f"rows={result.rows} seconds={result.seconds:.3f} fetched_bytes={result.fetched_bytes}"
        print(f"{verb} {task.id.stage}: {outcome} {facts} {result.message}", file=sys.stderr)
        with self._lock:
            self._running = None
            self._results.append(result)
            self._report(Report(result=result))
        self._thread.submit(self._ready_runner)
