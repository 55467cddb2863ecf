"""How drones find the active operator, and know it for the right one."""

import asyncio
import secrets
from base64 import b64decode, b64encode

from graphfarm.kube.api import PODS, SECRETS, SERVICES, Api, Resource, owner_reference
from graphfarm.kube.config import CONTROL_PORT, Config
from graphfarm.runtime.trust import Trust

SLICES = Resource("discovery.k8s.io/v1", "endpointslices")

_LOOK_EVERY = 5.0


async def load_trust(api: Api, config: Config) -> Trust:
    """The first operator makes the secret."""
    data = {"secret": b64encode(secrets.token_bytes()).decode()}
    stored = await api.create(SECRETS, {"metadata": {"namespace": config.namespace, "name": config.name}, "data": data})
    assert stored
    return Trust(b64decode(stored["data"]["secret"]))


class Presence:
    def __init__(self, api: Api, config: Config, pod_ip: str) -> None:
        self._api, self._config, self._pod_ip = api, config, pod_ip
        self._service_ip, self._standbys = pod_ip, list[str]()

    @property
    def target(self) -> str:
        """What a drone dials. kube-proxy can lag by a minute, so the Service is only for operators yet to come."""
        hosts = dict.fromkeys([self._pod_ip, *self._standbys, self._service_ip])
        family = "ipv6" if ":" in self._pod_ip else "ipv4"
        return f"{family}:{','.join(with_port(host, CONTROL_PORT) for host in hosts)}"

    async def announce(self) -> None:
        """Points the Service, which has no selector, at this pod alone."""
        namespace, name = self._config.namespace, self._config.name
        service = await self._api.call("GET", SERVICES.path(namespace, name))
        self._service_ip = service["spec"]["clusterIP"]
        endpoints = {"endpoints": [{"addresses": [self._pod_ip], "conditions": {"ready": True}}]}
        metadata = {
            "namespace": namespace,
            "name": name,
            "labels": {"kubernetes.io/service-name": name, "endpointslice.kubernetes.io/managed-by": "graphfarm"},
            "ownerReferences": [owner_reference("Service", name, service["metadata"]["uid"], "v1")],
        }
        body = {
            "addressType": "IPv6" if ":" in self._pod_ip else "IPv4",
            "ports": [{"name": "control", "port": CONTROL_PORT}],
        }
        if found := await self._api.create(SLICES, {"metadata": metadata} | body | endpoints):
            await self._api.patch(SLICES, found, endpoints)

    async def follow_standbys(self) -> None:
        selector = f"app.kubernetes.io/instance={self._config.name},app.kubernetes.io/component=operator"
        while True:
            pods, _ = await self._api.list_all(PODS.path(self._config.namespace), labelSelector=selector)
            self._standbys = [pod["status"]["podIP"] for pod in pods if "podIP" in pod["status"]]
            await asyncio.sleep(_LOOK_EVERY)


def with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
