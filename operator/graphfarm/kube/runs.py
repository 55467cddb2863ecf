"""The RunStore of a cluster: the status of GraphRuns."""

import asyncio
import logging
from collections import defaultdict
from datetime import datetime

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.kube import conditions, metrics
from graphfarm.kube.api import RUNS, Api, Object, RefusedError
from graphfarm.kube.mirror import Key, Mirror
from graphfarm.scheduler.facts import Job
from graphfarm_proto.control_pb2 import Result

_RETRY_AFTER = 5.0
_log = logging.getLogger(__name__)


def phase_of(run: Object) -> Phase:
    return Phase(run.get("status", {}).get("phase", Phase.QUEUED))


def created_at(found: Object) -> float:
    return datetime.fromisoformat(found["metadata"]["creationTimestamp"]).timestamp()


def graph_key(run: Object) -> Key:
    return run["metadata"]["namespace"], run["spec"]["graph"]


class Runs:
    def __init__(self, api: Api, mirror: Mirror) -> None:
        self._api, self.mirror = api, mirror
        self.snapshots: dict[str, str] = {}  # of the runs that the scheduler has
        self._by_graph: defaultdict[Key, dict[str, Object]] = defaultdict(dict)
        mirror.listeners.append(self._observe)

    def of_graph(self, graph: Key) -> list[Object]:
        """Oldest first and, within a second, as they were first seen."""
        return sorted(self._by_graph.get(graph, {}).values(), key=lambda run: run["metadata"]["creationTimestamp"])

    def find(self, job: Job) -> Object | None:
        run = self.mirror.objects.get((job.namespace, job.name))
        return run if run and run["metadata"]["uid"] == job.uid else None

    async def save(self, job: Job, status: GraphRunStatus) -> None:
        if status.ledger:
            ledger = status.ledger.model_copy(update={"snapshot": self.snapshots[job.uid]})
            status = status.model_copy(update={"ledger": ledger})
        while run := self.find(job):
            try:
                return await self.write(run, status)
            except RefusedError as error:
                _log.error("Could not store the status of %s/%s: %s", job.namespace, job.name, error)
                await asyncio.sleep(_RETRY_AFTER)
        return None

    async def write(self, run: Object, status: GraphRunStatus) -> None:
        body = conditions.stamped(status, run, status.phase, conditions.of_phase(status.phase))
        if body != run.get("status") and not phase_of(run).is_final:
            if not (written := await self._api.set_status(RUNS, run, body)):
                self.mirror.bury(run)
                return
            self.mirror.see(written)
            if status.phase != run.get("status", {}).get("phase"):
                _log.info("Run %s/%s is %s", run["metadata"]["namespace"], run["metadata"]["name"], status.phase)
                metrics.note_turn(graph_key(run), created_at(run), phase_of(run), status)

    def note(self, job: Job, result: Result) -> None:
        metrics.note_result(job, result)

    def forget(self, uid: str) -> None:
        del self.snapshots[uid]

    def _observe(self, run: Object, is_gone: bool) -> None:
        runs = self._by_graph[graph_key(run)]
        runs[run["metadata"]["uid"]] = run
        if is_gone:
            del runs[run["metadata"]["uid"]]
        if not runs:
            del self._by_graph[graph_key(run)]
        if phase_of(run).is_final:  # thousands may be kept, and only their summary is needed
            run["status"] = {
                key: value for key, value in run["status"].items() if key not in ("nodes", "log", "ledger")
            }
