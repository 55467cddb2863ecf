"""Tells the scheduler of Farms and servers, and reports each Farm's load."""

import asyncio

from graphfarm.api import GROUP
from graphfarm.api.farm import FarmSpec
from graphfarm.api.problems import ManifestError, validate
from graphfarm.api.status import FarmStatus, ServerStatus
from graphfarm.kube import conditions
from graphfarm.kube.api import FARMS, Api, Object
from graphfarm.kube.mirror import Mirror
from graphfarm.runtime.interfaces import Post
from graphfarm.scheduler.capacity import Capacity
from graphfarm.scheduler.events import FarmChanged, ServerChanged
from graphfarm.scheduler.facts import Server, Taint
from graphfarm_nodes.errors import did_you_mean

MAX_THREADS = f"{GROUP}/max-threads"

_REPORT_EVERY = 0.5


class Farms:
    def __init__(self, api: Api, farms: Mirror, nodes: Mirror, capacity: Capacity, post: Post) -> None:
        self._api, self._farms, self._capacity, self._post = api, farms, capacity, post
        self._servers: dict[str, Server | None] = {}
        self._specs: dict[str, Object | None] = {}
        self._errors: dict[str, str] = {}
        farms.listeners.append(self._observe_farm)
        nodes.listeners.append(self._observe_node)

    async def report_regularly(self) -> None:
        while True:
            await asyncio.sleep(_REPORT_EVERY)
            for farm in list(self._farms.objects.values()):
                name = farm["metadata"]["name"]
                is_valid = name not in self._errors
                body = conditions.stamped(self._status(name), farm, "Checked", {"Valid": is_valid})
                if body != farm.get("status"):
                    self._farms.see(await self._api.set_status(FARMS, farm, body))

    def _observe_farm(self, farm: Object, is_gone: bool) -> None:
        name, spec = farm["metadata"]["name"], None if is_gone else farm["spec"]
        if spec != self._specs.get(name):
            self._specs[name] = spec
            self._errors.pop(name, None)
            try:
                self._post(FarmChanged(name, validate(FarmSpec, spec) if spec else None))
            except ManifestError as error:
                self._errors[name] = str(error)

    def _observe_node(self, node: Object, is_gone: bool) -> None:
        name, server = node["metadata"]["name"], None if is_gone else server_of(node)
        node.pop("status", None)  # most of a node's bytes
        if server != self._servers.get(name):
            self._servers[name] = server
            self._post(ServerChanged(name, server))

    def _status(self, name: str) -> FarmStatus:
        farm, known = self._capacity.farms[name], self._capacity.servers
        servers = [
            ServerStatus(name=server, threads=farm.threads.get(server, 0), used=farm.used[server])
            for server in sorted(farm.threads.keys() | +farm.used)
        ]
        unknown = [
            rule.name for rule in (farm.spec.servers if farm.spec else ()) if rule.name and rule.name not in known
        ]
        warning = f"There is no server '{unknown[0]}'{did_you_mean(unknown[0], known)}" if unknown else ""
        return FarmStatus(
            message=self._errors.get(name, warning),
            threads=sum(server.threads for server in servers),
            used=sum(server.used for server in servers),
            servers=servers,
        )


def server_of(node: Object) -> Server:
    metadata, spec = node["metadata"], node.get("spec", {})
    truths = {condition["type"] for condition in node["status"].get("conditions", ()) if condition["status"] == "True"}
    cap = metadata.get("annotations", {}).get(MAX_THREADS)
    return Server(
        name=metadata["name"],
        labels=metadata.get("labels", {}),
        taints=tuple(Taint(taint["key"], taint.get("value", ""), taint["effect"]) for taint in spec.get("taints", ())),
        is_ready="Ready" in truths,
        is_cordoned=spec.get("unschedulable", False),
        # A cap that cannot be read must not be exceeded either.
        max_threads=None if cap is None else int(cap) if cap.strip().isdecimal() else 0,
    )
