"""The RunStore of a cluster: the status of GraphRuns."""

import asyncio
import logging
from collections import defaultdict

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.kube import conditions
from graphfarm.kube.api import RUNS, Api, Object, RefusedError
from graphfarm.kube.chronicle import Chronicle
from graphfarm.kube.metrics import seconds
from graphfarm.kube.mirror import Key, Mirror
from graphfarm.scheduler.facts import Job
from graphfarm_proto.control_pb2 import Result

_RETRY_AFTER = 5.0
_log = logging.getLogger(__name__)


def phase_of(run: Object) -> Phase:
    return Phase(run.get("status", {}).get("phase", Phase.QUEUED))


def created_at(found: Object) -> float:
    return seconds(found["metadata"]["creationTimestamp"])


def graph_key(run: Object) -> Key:
    return run["metadata"]["namespace"], run["spec"]["graph"]


class Runs:
    def __init__(self, api: Api, mirror: Mirror, chronicle: Chronicle, porter: Object | None = None) -> None:
        self.porter = porter
        self._api, self.mirror, self._chronicle = api, mirror, chronicle
        self.snapshots: dict[str, str] = {}  # of the runs that the scheduler has
        self._by_graph: defaultdict[Key, dict[str, Object]] = defaultdict(dict)
        self._uids: set[str] = set()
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
                fields = {"namespace": job.namespace, "graph": job.graph, "run": job.name}
                _log.error("Could not store the status of %s/%s: %s", job.namespace, job.name, error, extra=fields)
                await asyncio.sleep(_RETRY_AFTER)
        return None

    async def write(self, run: Object, status: GraphRunStatus) -> None:
        status = status.model_copy(update={"porter": self.porter})
        body = conditions.stamped(status, run, status.phase, conditions.of_phase(status.phase))
        if body != run.get("status") and not phase_of(run).is_final:
            if not (written := await self._api.set_status(RUNS, run, body)):
                self.mirror.bury(run)
                return
            self.mirror.see(written)
            self._chronicle.note_status(run, status)

    def note(self, job: Job, result: Result) -> None:
        self._chronicle.note_result(job, result)

    def exists(self, uid: str) -> bool:
        return uid in self._uids

    def forget(self, uid: str) -> None:
        del self.snapshots[uid]

    def _observe(self, run: Object, is_gone: bool) -> None:
        runs = self._by_graph[graph_key(run)]
        runs[run["metadata"]["uid"]] = run
        self._uids.add(run["metadata"]["uid"])
        if is_gone:
            self._uids.remove(run["metadata"]["uid"])
            del runs[run["metadata"]["uid"]]
        if not runs:
            del self._by_graph[graph_key(run)]
        if phase_of(run).is_final:  # thousands may be kept, and only their summary is needed
            run["status"] = {
                key: value for key, value in run["status"].items() if key not in ("nodes", "edges", "log", "ledger")
            }
