"""A Launcher of pods. One task looks after each drone, so that the calls about it stay in order."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from graphfarm.kube import pod_news
from graphfarm.kube.api import EVENTS, PODS, Api, Object, RefusedError, Resource, owner_reference
from graphfarm.kube.config import Config
from graphfarm.kube.mirror import Mirror
from graphfarm.kube.pods import AUDIENCE, RUN, build_pod, furnishing, label_value
from graphfarm.kube.presence import Presence
from graphfarm.kube.runs import Runs
from graphfarm.runtime.interfaces import Post
from graphfarm.runtime.trust import Trust
from graphfarm.scheduler.actions import Launch
from graphfarm.scheduler.events import DroneGone, DroneRefused, DroneStuck
from graphfarm.scheduler.facts import Job
from graphfarm_proto.control_pb2 import Welcome

REVIEWS = Resource("authentication.k8s.io/v1", "tokenreviews")

_LOOK_AGAIN = 2.0  # at a pod that does not start
_RELABEL_EVERY = 0.5  # a warm drone may serve many runs a second


@dataclass(eq=False)
class _Drone:
    name: str
    namespace: str
    farm: str
    job: Job | None
    pod: Object | None = None
    is_unwanted: bool = False
    is_gone: bool = False
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class PodLauncher:
    def __init__(
        self, api: Api, config: Config, trust: Trust, presence: Presence, post: Post, tasks: asyncio.TaskGroup
    ) -> None:
        self._api, self._config, self._trust, self._presence = api, config, trust, presence
        self._post, self._tasks = post, tasks
        self._drones: dict[str, _Drone] = {}

    def follow(self, pods: Mirror, runs: Runs, farms: Mirror) -> None:
        self._pods, self._runs, self._farms = pods, runs, farms
        pods.listeners.append(self._observe)

    def launch(self, order: Launch) -> None:
        drone = self._drones[order.drone] = _Drone(order.drone, order.job.namespace, order.job.farm, order.job)
        self._tasks.create_task(self._raise(drone, order))

    def assign(self, drone: str, job: Job | None) -> None:
        if known := self._drones.get(drone):
            known.job = job
            known.changed.set()

    def stop(self, drone: str) -> None:
        if known := self._drones.get(drone):
            known.is_unwanted = True
            known.changed.set()

    def furnish(self, job: Job, kind: str) -> Welcome:
        return furnishing(job, job.pools[kind].drone, owner=f"{job.namespace}.{self._trust.fingerprint}")

    async def verify(self, drone: str, token: str) -> bool:
        known = self._drones.get(drone)
        if not (token and known and known.pod):
            return False
        review = await self._api.call("POST", REVIEWS.path(), {"spec": {"token": token, "audiences": [AUDIENCE]}})
        status = review["status"]
        pod_uids = status.get("user", {}).get("extra", {}).get("authentication.kubernetes.io/pod-uid")
        is_valid = status.get("authenticated") and AUDIENCE in status.get("audiences", ())
        return bool(is_valid and pod_uids == [known.pod["metadata"]["uid"]] and not known.is_unwanted)

    def _observe(self, pod: Object, is_gone: bool) -> None:
        name, namespace = pod["metadata"]["name"], pod["metadata"]["namespace"]
        if name not in self._drones and not is_gone and (found := pod_news.found(pod)):
            self._drones[name] = _Drone(name, namespace, found.farm, None, pod)
            self._tasks.create_task(self._tend(self._drones[name], is_adopted=True))
            self._post(found)
        if (drone := self._drones.get(name)) and drone.namespace == namespace:
            drone.pod = pod
            for news in () if drone.is_gone else pod_news.news_of(pod, is_gone=is_gone):
                self._post(news)
            drone.is_gone |= is_gone or pod_news.has_ended(pod)
            if drone.is_gone:
                drone.changed.set()
            if is_gone:
                del self._drones[name]

    async def _raise(self, drone: _Drone, order: Launch) -> None:
        """Behind a gate, a pod from an operator that has just been deposed never starts."""
        pod = build_pod(order, self._config, self._presence.target, self._trust.authority)
        reason = "it was not needed"
        while not (drone.pod or drone.is_unwanted):
            pod["metadata"]["ownerReferences"] = self._owners(drone)
            try:
                self._pods.see(await self._api.create(PODS, pod))
                break
            except RefusedError as error:
                reason = str(error)
                if error.status in (400, 404, 422) or "being terminated" in reason:
                    break
                is_full = "exceeded quota" in reason or error.status == 409
                self._post(DroneRefused(drone.name, reason, False) if is_full else DroneStuck(drone.name, reason))
                await _wait(drone, _LOOK_AGAIN)
        if not drone.pod:
            del self._drones[drone.name]
            self._post(DroneGone(drone.name, reason))
            return
        if not drone.is_unwanted:
            await self._change(drone, {"spec": {"schedulingGates": None}})
        await self._tend(drone, is_adopted=False)

    async def _tend(self, drone: _Drone, *, is_adopted: bool) -> None:
        if is_adopted:  # until the scheduler has said whom it works for
            await _wait(drone, None)
        while drone.pod and not (drone.is_unwanted or drone.is_gone):
            run, owners = label_value(drone.job.name) if drone.job else None, self._owners(drone)
            metadata = drone.pod["metadata"]
            if (metadata["labels"].get(RUN), metadata.get("ownerReferences", [])) != (run, owners):
                await self._change(drone, {"metadata": {"labels": {RUN: run}, "ownerReferences": owners}})
                await asyncio.sleep(_RELABEL_EVERY)
            if not await _wait(drone, _LOOK_AGAIN if drone.pod["status"]["phase"] == "Pending" else None):
                await self._look_for_warnings(drone, drone.pod)
        while drone.pod:
            try:
                await self._api.delete(PODS, drone.pod)
                return
            except RefusedError:  # by a webhook, say
                await asyncio.sleep(_LOOK_AGAIN)

    async def _change(self, drone: _Drone, changes: Object) -> None:
        assert drone.pod
        try:
            self._pods.see(await self._api.patch(PODS, drone.pod, changes))
        except RefusedError as error:
            self._post(DroneStuck(drone.name, str(error)))

    async def _look_for_warnings(self, drone: _Drone, pod: Object) -> None:
        """Only an Event tells of a volume that cannot be mounted."""
        if pod["status"]["phase"] == "Pending" and not pod_news.news_of(pod, is_gone=False):
            about = f"involvedObject.uid={pod['metadata']['uid']},type=Warning"
            for warning in (await self._api.list_all(EVENTS.path(drone.namespace), fieldSelector=about))[0][-1:]:
                self._post(DroneStuck(drone.name, warning["message"]))

    def _owners(self, drone: _Drone) -> list[Object]:
        """So that it goes with its run, or if it is kept warm with its Farm, even when no operator is there."""
        job, farm = drone.job, self._farms.objects.get((None, drone.farm))
        owners = []
        if job and self._runs.find(job):  # if that has been deleted, it has come to sweep up
            owners.append(owner_reference("GraphRun", job.name, job.uid))
        if farm and farm["spec"].get("keepWarm", "0s") != "0s":
            owners.append(owner_reference("Farm", drone.farm, farm["metadata"]["uid"]))
        return owners


async def _wait(drone: _Drone, seconds: float | None) -> bool:
    """Whether it changed within that time."""
    with suppress(TimeoutError):
        await asyncio.wait_for(drone.changed.wait(), seconds)
    has_changed = drone.changed.is_set()
    drone.changed.clear()
    return has_changed
