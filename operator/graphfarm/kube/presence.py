"""How drones find the active operator, and know it for the right one."""

import secrets
from base64 import b64decode, b64encode

from graphfarm.kube.api import SECRETS, SERVICES, Api, Resource, owner_reference
from graphfarm.kube.config import CONTROL_PORT, Config
from graphfarm.runtime.trust import Trust

SLICES = Resource("discovery.k8s.io/v1", "endpointslices")


async def load_trust(api: Api, config: Config) -> Trust:
    """The first operator makes the secret."""
    data = {"secret": b64encode(secrets.token_bytes()).decode()}
    stored = await api.create(SECRETS, {"metadata": {"namespace": config.namespace, "name": config.name}, "data": data})
    assert stored
    return Trust(b64decode(stored["data"]["secret"]))


async def announce(api: Api, config: Config, pod_ip: str) -> str:
    """Points the Service, which has no selector, at this pod alone. Returns the Service's address."""
    service = await api.call("GET", SERVICES.path(config.namespace, config.name))
    endpoints = {"endpoints": [{"addresses": [pod_ip], "conditions": {"ready": True}}]}
    metadata = {
        "namespace": config.namespace,
        "name": config.name,
        "labels": {"kubernetes.io/service-name": config.name, "endpointslice.kubernetes.io/managed-by": "graphfarm"},
        "ownerReferences": [owner_reference("Service", config.name, service["metadata"]["uid"], "v1")],
    }
    ports = [{"name": "control", "port": CONTROL_PORT}]
    body = {"metadata": metadata, "addressType": "IPv6" if ":" in pod_ip else "IPv4", "ports": ports} | endpoints
    if found := await api.create(SLICES, body):
        await api.patch(SLICES, found, endpoints)
    return with_port(service["spec"]["clusterIP"], CONTROL_PORT)


def with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
