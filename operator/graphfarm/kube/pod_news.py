"""What a pod's status means to the scheduler. It only tells of drones that die or never start."""

import json

from graphfarm.kube.api import Object
from graphfarm.kube.pods import BOOKING, CONTAINER
from graphfarm.scheduler.events import DroneFound, DroneGone, DroneLeaving, DroneRefused, DroneStuck
from graphfarm.scheduler.facts import Pool

News = DroneGone | DroneLeaving | DroneRefused | DroneStuck

_ON_ITS_WAY = ("ContainerCreating", "PodInitializing")
_CLAIM_PROBLEMS = ("persistentvolumeclaim", "unbound")


def has_ended(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def pool_name(namespace: str, farm: str, spec_digest: str) -> str:
    return f"{namespace}/{farm}/{spec_digest}"


def found(pod: Object) -> DroneFound | None:
    """Anybody can write a booking, so nothing in it may reach beyond the pod's own namespace."""
    metadata, namespace = pod["metadata"], pod["metadata"]["namespace"]
    try:
        booking = {key: str(value) for key, value in json.loads(metadata["annotations"][BOOKING]).items()}
        claims = frozenset(f"{namespace}/{claim.rpartition('/')[2]}" for claim in booking["claims"].split())
        return DroneFound(
            name=metadata["name"],
            namespace=namespace,
            farm=booking["farm"],
            server=booking["server"],
            kind=booking["kind"],
            pool=Pool(pool_name(namespace, booking["farm"], booking["pool"].replace("/", "")), claims=claims),
            run=booking["run"],
            may_connect=pod["status"]["phase"] == "Running" and "deletionTimestamp" not in metadata,
        )
    except (KeyError, ValueError, AttributeError):
        return None


def news_of(pod: Object, *, is_gone: bool) -> list[News]:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    conditions = {condition["type"]: condition for condition in status.get("conditions", ())}
    news: list[News] = []
    if "deletionTimestamp" in pod["metadata"] or is_gone:
        why = conditions.get("DisruptionTarget", {}).get("message")
        news.append(DroneLeaving(name, f"drone {name} was deleted" + (f" ({why})" if why else "")))
    elif status.get("reason", "").startswith("OutOf"):  # the kubelet has counted otherwise than the scheduler
        news.append(DroneRefused(name, status.get("message", ""), by_server=True))
    elif (scheduling := conditions.get("PodScheduled", {})).get("reason") == "Unschedulable":
        why = scheduling["message"].partition(" preemption:")[0].partition(" no new claims")[0]
        is_stuck = any(problem in why for problem in _CLAIM_PROBLEMS)
        news.append(DroneStuck(name, why) if is_stuck else DroneRefused(name, why, by_server=True))
    else:
        containers = (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
        for waiting in filter(None, (container["state"].get("waiting") for container in containers)):
            if waiting.get("reason") not in _ON_ITS_WAY:
                news.append(DroneStuck(name, f"{waiting.get('reason')}: {waiting.get('message', '')}"))
    return [*news, _end(pod)] if is_gone or has_ended(pod) else news


def _end(pod: Object) -> DroneGone:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    containers = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    end: Object = next(filter(None, (container["state"].get("terminated") for container in containers)), {})
    if end.get("reason") == "OOMKilled":
        [drone] = [container for container in pod["spec"]["containers"] if container["name"] == CONTAINER]
        limit = drone["resources"].get("limits", {}).get("memory", "none")
        why = f"it ran out of memory: the drone reached its limit of {limit} (drone.resources.limits.memory)"
        return DroneGone(name, why, is_tasks_fault=True)
    last_words = "".join(end.get("message", "").strip().splitlines()[-1:])
    why = status.get("message") or f"status {end.get('exitCode')} {last_words}".strip()
    return DroneGone(name, f"drone {name} ended: {why}")
