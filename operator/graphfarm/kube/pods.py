"""A drone's pod. It passes Pod Security `restricted`, and holds no token for the API server."""

import json
from collections.abc import Iterator

from graphfarm.api import GROUP
from graphfarm.api.drone import Drone, Mount
from graphfarm.compiler.plan import digest
from graphfarm.kube.api import Object
from graphfarm.kube.config import EXCHANGE_PORT, Config
from graphfarm.scheduler.actions import Launch
from graphfarm.scheduler.facts import Job
from graphfarm_nodes.base import Guest
from graphfarm_proto.control_pb2 import Secrets, Storage, Welcome

FARM, RUN, BOOKING = f"{GROUP}/farm", f"{GROUP}/run", f"{GROUP}/booking"
COMPONENT = "app.kubernetes.io/component"
SELECTOR = f"{COMPONENT}=drone,{FARM}"
AUDIENCE = GROUP
DATA = "/data"
CONTAINER = "drone"

_WORK, _TOKEN, _GUEST = "/tmp", "/graphfarm/token", "/graphfarm/guest"
_PATIENCE = 900  # how long a drone outlives the operator
_LOCKED_DOWN = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def label_value(name: str) -> str:
    return name if len(name) <= 63 else f"{name[:54]}-{digest(name)[:8]}"


def build_pod(order: Launch, config: Config, operator: str, authority: str) -> Object:
    job, pool = order.job, order.job.pools[order.kind]
    drone, guest = pool.drone, job.plan.kinds[order.kind].guest
    settings = drone.model_dump(exclude_defaults=True)
    link = {"operator": operator, "authority": authority, "drone": order.drone, "patience": _PATIENCE}
    volumes: list[tuple[str, Object]] = [
        (_WORK, {"emptyDir": {}}),
        (_TOKEN, {"projected": {"sources": [{"serviceAccountToken": {"audience": AUDIENCE, "path": "token"}}]}}),
        *([(_GUEST, {"emptyDir": {}})] if guest else []),
        *((mount.path, _volume_source(mount)) for mount in mounts(job, drone)),
    ]
    # A claim that is mounted twice must be one volume, or the kubelet waits for ever.
    names = {path: f"volume-{digest(source if 'emptyDir' not in source else path)}" for path, source in volumes}
    read_only = {mount.path for mount in drone.mounts if mount.read_only}
    mounted = {path: {"name": name, "mountPath": path, "readOnly": path in read_only} for path, name in names.items()}
    common: Object = {key: settings[key] for key in ("image", "resources", "env", "envFrom") if key in settings}
    common |= {"imagePullPolicy": config.image_pull_policy, "terminationMessagePolicy": "FallbackToLogsOnError"}
    container = common | {
        "name": CONTAINER,
        "command": ["python", "-P", "-m", "graphfarm_drone"],
        "args": [_WORK, "$(GRAPHFARM_HOST)", str(EXCHANGE_PORT), json.dumps(link | {"token_file": f"{_TOKEN}/token"})],
        "env": [
            *settings.get("env", ()),
            {"name": "GRAPHFARM_HOST", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            *([{"name": "GRAPHFARM_GUEST", "value": _GUEST}] if guest else []),
        ],
        "ports": [{"name": "exchange", "containerPort": EXCHANGE_PORT}],
        "volumeMounts": list(mounted.values()),
        "securityContext": _LOCKED_DOWN | {"readOnlyRootFilesystem": True},
    }
    pin = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [order.server]}]}
    booking = {"farm": job.farm, "server": order.server, "kind": order.kind, "run": job.uid}
    booking |= {"pool": pool.name.rpartition("/")[2], "claims": " ".join(pool.claims)}
    return {
        "metadata": {
            "namespace": job.namespace,
            "name": order.drone,
            "labels": {COMPONENT: "drone", FARM: label_value(job.farm), RUN: label_value(job.name)},
            "annotations": {BOOKING: json.dumps(booking), "kubectl.kubernetes.io/default-container": CONTAINER},
        },
        "spec": {
            **{
                key: settings.get(key)
                for key in ("serviceAccountName", "imagePullSecrets", "tolerations", "nodeSelector")
            },
            "schedulingGates": [{"name": f"{GROUP}/booked"}],
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [pin]}}
            },
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 5,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "securityContext": config.security_context,
            "initContainers": list(_guest_containers(guest, common, mounted)) if guest else [],
            "containers": [container],
            "volumes": list({names[path]: {"name": names[path]} | source for path, source in volumes}.values()),
        },
    }


def furnishing(job: Job, drone: Drone, owner: str) -> Welcome:
    """What a drone must be told about its own pod."""
    durable = [mount.path for mount in mounts(job, drone) if mount.claim_name and not mount.read_only]
    return Welcome(
        storage=Storage(data=DATA, owner=owner, durable=durable),
        secrets=Secrets(
            variables=[each.name for each in drone.env if each.value_from and each.value_from.secret_key_ref],
            in_any_variable=any(source.secret_ref for source in drone.env_from),
            folders=[mount.path for mount in drone.mounts if mount.secret],
        ),
        memory_limit=drone.memory_bytes,
        spool_limit=drone.spool_bytes,
    )


def mounts(job: Job, drone: Drone) -> list[Mount]:
    return [*([Mount.model_validate({"path": DATA, "claimName": job.volume})] if job.volume else []), *drone.mounts]


def _volume_source(mount: Mount) -> Object:
    if mount.claim_name:
        return {"persistentVolumeClaim": {"claimName": mount.claim_name}}
    return {"secret": {"secretName": mount.secret}} if mount.secret else {"configMap": {"name": mount.config_map}}


def _guest_containers(guest: Guest, common: Object, mounted: dict[str, Object]) -> Iterator[Object]:
    """The guest is a sidecar, so that it ends with the drone."""
    yield common | {
        "name": "prepare-guest",
        "command": ["python", "-P", "-m", "graphfarm_drone.guest", _GUEST],
        "volumeMounts": [mounted[_GUEST]],
        "securityContext": _LOCKED_DOWN,
    }
    yield common | {
        "name": "guest",
        "image": guest.image,
        "imagePullPolicy": None,
        "restartPolicy": "Always",
        "command": [f"{_GUEST}/ld.so", "--library-path", _GUEST, f"{_GUEST}/sh", f"{_GUEST}/loop.sh"],
        "volumeMounts": [mount for path, mount in mounted.items() if path not in (_WORK, _TOKEN)],
        "securityContext": _LOCKED_DOWN | {"runAsUser": guest.user},
    }
