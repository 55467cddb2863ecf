"""Reconciles Graphs: checks each, starts a run when it has changed or is due, reports on it, and prunes its history."""

import asyncio
import json
import time
from datetime import UTC, datetime

from graphfarm.api import API_VERSION, GROUP
from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import Problem
from graphfarm.api.status import GraphStatus, Phase
from graphfarm.compiler.plan import digest
from graphfarm.kube import conditions, metrics, ticks
from graphfarm.kube.api import GRAPHS, RUNS, Api, Object, RefusedError, owner_reference
from graphfarm.kube.catalog import Catalog, Verdict
from graphfarm.kube.graph_status import with_last_run, with_last_success
from graphfarm.kube.intake import Intake
from graphfarm.kube.mirror import Key, Mirror, key_of
from graphfarm.kube.pods import label_value
from graphfarm.kube.runs import Runs, graph_key, phase_of
from graphfarm.kube.work_queue import WorkQueue
from graphfarm.runtime import names

APPLIED, GRAPH = f"{GROUP}/applied", f"{GROUP}/graph"

_SAME_APPLY = 1.5  # a composite or Farm that is missing may be further down in the same file
_LONGEST_MESSAGE = 4000
_RETRY_AFTER = 10.0
_LONGEST_ALARM = 300.0  # timers do not follow a clock that is set
_REST = 0.0002  # for each of its runs, since each makes a Graph's turn longer and more frequent


class Graphs:
    def __init__(self, api: Api, mirror: Mirror, farms: Mirror, runs: Runs, catalog: Catalog, intake: Intake) -> None:
        self._api, self._mirror, self._runs, self._catalog, self._intake = api, mirror, runs, catalog, intake
        self.queue = WorkQueue(self._reconcile)
        self._checked: dict[Key, tuple[Verdict, float]] = {}  # with when
        self._alarms: dict[Key, asyncio.TimerHandle] = {}
        mirror.listeners.append(self._observe)
        runs.mirror.listeners.append(lambda run, _: self.queue.add(graph_key(run)))
        farms.listeners.append(self._observe_farm)

    def _observe(self, graph: Object, is_gone: bool) -> None:
        namespace, name = key = key_of(graph)
        self.queue.add(key)
        if is_gone or graph["metadata"]["generation"] != graph.get("status", {}).get("observedGeneration"):
            for user, (verdict, _) in self._checked.items():
                if user[0] == namespace and name in verdict.used:
                    self.queue.add(user)

    def _observe_farm(self, farm: Object, is_gone: bool) -> None:
        if is_gone or "status" not in farm:
            for key in self._checked:
                self.queue.add(key)

    async def _reconcile(self, key: Key) -> None:
        if key not in self._mirror.objects:
            self._set_alarm(key, None)
            if self._checked.pop(key, None):
                metrics.forget_graph(key)
            return
        verdict, checked_at = await self._check(key)
        spec = verdict.spec
        problem = verdict.error or (await self._catalog.farm_problem(spec.farm) if spec and not spec.inputs else None)
        if not (graph := self._mirror.objects.get(key)) or graph["spec"] != verdict.used[key[1]]:
            return  # it has changed meanwhile, and so is queued again
        if problem and (verdict.lacks_composite or not verdict.error) and time.monotonic() < checked_at + _SAME_APPLY:
            self.queue.add_later(key, _SAME_APPLY)
            return
        status = GraphStatus.model_validate(graph.get("status", {}))
        try:
            if spec and verdict.snapshot and not problem:
                status = await self._start_if_due(graph, status, spec, verdict.snapshot)
                if _can_start_itself(spec):
                    status = await self._start_if_changed(graph, status, verdict.snapshot)
        except RefusedError as error:
            problem = Problem((), f"its run could not be created: {error}")
            self.queue.add_later(key, _RETRY_AFTER)
        runs = self._runs_of(graph)
        status = with_last_success(with_last_run(status, runs, spec), runs).model_copy(
            update={"porter": self._runs.porter}
        )
        self._set_alarm(key, status.next_tick, _RETRY_AFTER if problem else 0)
        if problem:
            status = ticks.owing(status, datetime.now(UTC))
            status = status.model_copy(update={"phase": "Invalid", "message": str(problem)[:_LONGEST_MESSAGE]})
        body = conditions.stamped(
            status, graph, str(status.phase), {"Valid": not problem} | conditions.of_phase(status.phase)
        )
        if body != graph.get("status"):
            self._mirror.see(await self._api.set_status(GRAPHS, graph, body))
        if spec:
            await self._prune([run for run in runs if _owner(run) == graph["metadata"]["uid"]], spec)
        await asyncio.sleep(_REST * len(runs))

    async def _check(self, key: Key) -> tuple[Verdict, float]:
        namespace, name = str(key[0]), key[1]
        if key not in self._checked or not self._catalog.stands(namespace, self._checked[key][0]):
            verdict = await self._catalog.examine(namespace, name, None)
            self._checked[key] = verdict, time.monotonic()
        return self._checked[key]

    async def _start_if_changed(self, graph: Object, status: GraphStatus, snapshot: str) -> GraphStatus:
        metadata = graph["metadata"]
        applied = digest(
            json.dumps([graph["spec"].get(key) or None for key in ("nodes", "parameters", "volume")], sort_keys=True)
        )
        started = [run for run in self._runs_of(graph) if _owner(run) == metadata["uid"]]
        # The newest run tells, too: an earlier operator may have stopped between making it and saying so.
        unreported = [run for run in started[-1:] if run["metadata"]["name"] != status.last_run]
        if applied not in (
            status.applied,
            *(run["metadata"].get("annotations", {}).get(APPLIED) for run in unreported),
        ):
            name = names.on_apply(metadata["name"], metadata["uid"], metadata["generation"])
            await self._start(graph, name, snapshot, {APPLIED: applied}, {})
        return status.model_copy(update={"applied": applied})

    async def _start_if_due(self, graph: Object, status: GraphStatus, spec: GraphSpec, snapshot: str) -> GraphStatus:
        metadata, now = graph["metadata"], datetime.now(UTC)
        since = datetime.fromisoformat(metadata["creationTimestamp"]) if metadata["generation"] == 1 else now
        tick, status = ticks.follow(spec.schedule, status, since, now)
        if tick and spec.schedule:
            await self._start(graph, names.on_tick(metadata["name"], tick), snapshot, {}, spec.schedule.values(tick))
        return status

    async def _start(self, graph: Object, name: str, snapshot: str, notes: Object, parameters: Object) -> None:
        """An operator that stops before it has said so leaves a run of the same name, which is not made again."""
        metadata = graph["metadata"]
        if (metadata["namespace"], name) not in self._runs.mirror.objects:
            self._intake.promised[metadata["namespace"], name] = snapshot
        run = {
            "apiVersion": API_VERSION,
            "kind": "GraphRun",
            "metadata": {
                "namespace": metadata["namespace"],
                "name": name,
                "labels": {GRAPH: label_value(metadata["name"])},
                "annotations": notes,
                "ownerReferences": [owner_reference("Graph", metadata["name"], metadata["uid"])],
            },
            "spec": {"graph": metadata["name"]} | ({"parameters": parameters} if parameters else {}),
        }
        try:
            self._runs.mirror.see(await self._api.create(RUNS, run))
        except RefusedError:
            self._intake.promised.pop((metadata["namespace"], name), None)
            raise

    def _set_alarm(self, key: Key, at: str | None, soonest: float = 0) -> None:
        if alarm := self._alarms.pop(key, None):
            alarm.cancel()
        if at:
            delay = min(max(datetime.fromisoformat(at).timestamp() - time.time(), soonest), _LONGEST_ALARM)
            self._alarms[key] = asyncio.get_running_loop().call_later(delay, self.queue.add, key)

    def _runs_of(self, graph: Object) -> list[Object]:
        """Without those of a deleted Graph of the same name, and those that only verify another."""
        runs = (run for run in self._runs.of_graph(key_of(graph)) if "verify" not in run["spec"])
        return [run for run in runs if _owner(run) in (None, graph["metadata"]["uid"])]

    async def _prune(self, runs: list[Object], spec: GraphSpec) -> None:
        finished = [run for run in reversed(runs) if phase_of(run).is_final]
        succeeded = [run for run in finished if phase_of(run) is Phase.SUCCEEDED]
        failed = [run for run in finished if phase_of(run) is not Phase.SUCCEEDED]
        for run in succeeded[spec.history.succeeded :] + failed[spec.history.failed :]:
            await self._api.delete(RUNS, run)
            self._runs.mirror.bury(run)


def _owner(run: Object) -> str | None:
    owners = run["metadata"].get("ownerReferences", ())
    return next((owner["uid"] for owner in owners if owner["kind"] == "Graph"), None)


def _can_start_itself(spec: GraphSpec) -> bool:
    return spec.runs_on_apply and all(parameter.default is not None for parameter in spec.parameters)
