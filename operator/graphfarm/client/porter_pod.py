"""The pod that mounts a claim for the user. It is a Job's, so that it goes by itself once it has been idle."""

import time
from collections.abc import Iterator
from itertools import count

from graphfarm.api import API_VERSION, GROUP
from graphfarm.api.drone import Drone
from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.compiler.plan import digest

DATA, BUSY = "/data", "/tmp/busy"

_LABEL = f"{GROUP}/porter"
_PATIENCE = 120
_PATIENCE_WITH_OPERATOR = 15
_LONGEST_LIFE = 24 * 3600
# Seconds, by the claim's access mode. While the pod lives, it ties drones to its server or keeps them out altogether.
_IDLE = {"ReadWriteMany": 60, "ReadOnlyMany": 60, "ReadWriteOnce": 5, "ReadWriteOncePod": 2}
_PLACING = ("serviceAccountName", "imagePullSecrets", "tolerations", "nodeSelector")
_HOPELESS = ("ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError")
_WAIT = f"""
import contextlib, fcntl, os, signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
busy = open("{BUSY}", "a")
os.utime("{BUSY}", (time.time() + 2,) * 2)  # its client has yet to see that it runs
while not time.sleep(0.5):
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(busy, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if time.time() - os.path.getmtime("{BUSY}") > float(sys.argv[1]):
            os._exit(0)
        fcntl.flock(busy, fcntl.LOCK_UN)
"""


def access_modes(cluster: Cluster, claim: str) -> list[str]:
    if not (found := cluster.find("persistentvolumeclaims", claim)):
        raise ClusterError(f"there is no claim '{claim}' in the namespace '{cluster.namespace}'", 404)
    return list(found["spec"]["accessModes"])


def running_pods(cluster: Cluster, claim: str, like: Object | None) -> Iterator[str]:
    """Gives a pod again and again, since one may end just as it is called. `like` is a run's Graph and status."""
    name, deadline = f"graphfarm-porter-{digest(claim)[:10]}", time.monotonic() + _PATIENCE
    for turn in count(1):
        pods = cluster.list_all("pods", labelSelector=f"{_LABEL}={name}")
        live = [pod for pod in pods if _is_live(pod) and "deletionTimestamp" not in pod["metadata"]]
        if live and live[0]["status"]["phase"] == "Running":
            yield live[0]["metadata"]["name"]
        elif not (job := cluster.find("jobs", name)):
            _unless_raced(cluster, "POST", cluster.path("jobs"), _job(cluster, name, claim, like))
        elif (is_late := time.monotonic() > deadline) or turn % 10 == 0:
            problem, is_hopeless = _problem(cluster, job, live)
            if is_late or is_hopeless:
                options = {"propagationPolicy": "Background", "preconditions": {"uid": job["metadata"]["uid"]}}
                _unless_raced(cluster, "DELETE", cluster.path("jobs", name), options)
                raise ClusterError(f"the pod that mounts '{claim}' does not start: {problem}")
        time.sleep(0.1)


def _unless_raced(cluster: Cluster, method: str, path: str, body: Object) -> None:
    try:
        cluster.connection.call(method, path, body)
    except ClusterError as error:
        if error.status not in (404, 409) or "namespaces" in str(error):
            raise


def _is_live(pod: Object) -> bool:
    return pod["status"]["phase"] not in ("Succeeded", "Failed")


def _problem(cluster: Cluster, job: Object, pods: list[Object]) -> tuple[str, bool]:
    """With whether waiting is of no use."""
    for container in pods[0]["status"].get("containerStatuses", ()) if pods else ():
        if (waiting := container["state"].get("waiting", {})).get("reason") in _HOPELESS:
            return f"{waiting['reason']}: {waiting.get('message', '')}", True
    about = f"involvedObject.uid={(pods[0] if pods else job)['metadata']['uid']},type=Warning"
    for warning in cluster.list_all("events", fieldSelector=about)[-1:]:
        return warning["message"], warning["reason"] == "FailedCreate" and "service account" not in warning["message"]
    return f"it has been waiting for {_PATIENCE} s", False


def _job(cluster: Cluster, name: str, claim: str, like: Object | None) -> Object:
    modes, graph = access_modes(cluster, claim), like or _model(cluster, claim)
    labels, chart = {"app.kubernetes.io/component": "porter", _LABEL: name}, dict(graph["status"]["porter"])
    security = chart.pop("securityContext")
    own = Drone.model_validate({key: value for key, value in graph["spec"].get("drone", {}).items() if key in _PLACING})
    drone = own.over(Drone.model_validate(chart)).model_dump(exclude_defaults=True)
    container = {
        "name": "porter",
        "image": chart["image"],
        "command": ["python", "-I", "-S", "-c", _WAIT, str(max(_IDLE[mode] for mode in modes))],
        "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"memory": "1Gi"}},
        "volumeMounts": [{"name": "data", "mountPath": DATA}, {"name": "work", "mountPath": "/tmp"}],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    pod = {
        **{key: drone.get(key) for key in _PLACING},
        "affinity": None if is_shared(modes) else _beside_its_users(cluster, claim),
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": security,
        "containers": [container],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}, {"name": "work", "emptyDir": {}}],
    }
    lifetime = {"backoffLimit": 0, "ttlSecondsAfterFinished": 0, "activeDeadlineSeconds": _LONGEST_LIFE}
    template = {"metadata": {"labels": labels}, "spec": pod}
    return {"metadata": {"name": name, "labels": labels}, "spec": lifetime | {"template": template}}


def is_shared(modes: list[str]) -> bool:
    return any(mode.endswith("Many") for mode in modes)


def _beside_its_users(cluster: Cluster, claim: str) -> Object | None:
    for pod in filter(_is_live, cluster.list_all("pods")):
        claims = [each.get("persistentVolumeClaim", {}).get("claimName") for each in pod["spec"].get("volumes", ())]
        if claim in claims and (server := pod["spec"].get("nodeName")):
            pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [server]}]}
            return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [pin]}}}
    return None


def _model(cluster: Cluster, claim: str) -> Object:
    """A Graph of this claim. Only a Graph's status tells a namespace's user the image, so one is made if need be."""
    for graph in cluster.list_all("graphs"):
        if graph["spec"].get("volume", {}).get("claimName") == claim and "porter" in graph.get("status", {}):
            return graph
    spec = {"trigger": "Manual", "nodes": [{"name": "none", "sql": {"query": "SELECT 1"}}]}
    probe = {"apiVersion": API_VERSION, "kind": "Graph", "metadata": {"generateName": "porter-"}, "spec": spec}
    name, deadline = cluster.create("graphs", probe)["metadata"]["name"], time.monotonic() + _PATIENCE_WITH_OPERATOR
    try:
        while "porter" not in (graph := cluster.get_graph(name)).get("status", {}):
            if time.monotonic() > deadline:
                raise ClusterError("graphfarm's operator does not answer; see whether its pods are running")
            time.sleep(0.05)
        return graph
    finally:
        cluster.delete("graphs", name)
