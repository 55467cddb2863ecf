"""Calls the API server with plain JSON, and goes on trying while it is away."""

import asyncio
import json
import logging
import random
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import aiohttp
from kubernetes.aio.client import ApiClient

from graphfarm.api import API_VERSION
from graphfarm.kube import metrics

Object = dict[str, Any]

_TIMEOUT = 15.0
_LONGEST_PAUSE = 2.0
_PAGE = 500
_OTHER_UID = re.compile(r"metadata\.uid|\bUID\b")  # a refusal also quotes the name, which may be "liquid"
_log = logging.getLogger(__name__)


class Resource(NamedTuple):
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, *more: str) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = ("namespaces", namespace) if namespace else ()
        return "/".join(("", root, self.api_version, *scope, self.plural, *more))

    def path_of(self, found: Object, *more: str) -> str:
        return self.path(found["metadata"].get("namespace"), found["metadata"]["name"], *more)


FARMS, GRAPHS, RUNS = (Resource(API_VERSION, plural) for plural in ("farms", "graphs", "graphruns"))
PODS, NODES, EVENTS = (Resource("v1", plural) for plural in ("pods", "nodes", "events"))
CLAIMS, SECRETS, SERVICES = (Resource("v1", plural) for plural in ("persistentvolumeclaims", "secrets", "services"))


class RefusedError(Exception):
    """The API server has answered, and asking again would not change its mind."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class DeposedError(Exception):
    """This operator can no longer be sure that it leads."""


class Api:
    def __init__(self, client: ApiClient, may_write: Callable[[], bool] = lambda: True) -> None:
        self._client, self._may_write = client, may_write

    async def call(
        self, method: str, path: str, body: Object | list[Object] | None = None, query: Mapping[str, str] = {}
    ) -> Object:
        """A PATCH of a list is a JSON patch, and of an object a merge patch."""
        patch = "json-patch+" if isinstance(body, list) else "merge-patch+"
        headers = {"Content-Type": f"application/{patch if method == 'PATCH' else ''}json"}
        pause = 0.1
        while True:
            if method != "GET" and not self._may_write():
                raise DeposedError
            _, url, signed, _, _ = await self._client.param_serialize(
                method, path, query_params=list(query.items()), header_params=headers, auth_settings=["BearerToken"]
            )
            try:
                response = await self._client.call_api(method, url, signed, body, _request_timeout=_TIMEOUT)
                content, status = await response.read(), response.status
            except (aiohttp.ClientError, OSError) as error:
                content, status = repr(error).encode(), 0
            if 200 <= status < 300:
                answer: Object = json.loads(content)
                return answer
            if 400 <= status < 500 and status not in (401, 408, 429):
                raise RefusedError(status, json.loads(content)["message"] if content[:1] == b"{" else content.decode())
            metrics.API_ERRORS.labels(str(status)).inc()
            _log.warning("%s %s failed, and will be repeated: %s %.200s", method, path, status, content)
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def get(self, path: str) -> Object | None:
        return await self._unless_absent("GET", path)

    async def create(self, resource: Resource, body: Object) -> Object | None:
        """If the name is taken, as it is when an answer was lost, gives the object that has it."""
        try:
            return await self.call("POST", resource.path(body["metadata"].get("namespace")), body)
        except RefusedError as error:
            if error.status != 409 or "already exists" not in str(error):
                raise
        return await self.get(resource.path_of(body))

    async def patch(self, resource: Resource, found: Object, changes: Object) -> Object | None:
        """Like the other methods that take an object, it leaves a successor of the same name alone."""
        metadata = changes.get("metadata", {}) | {"uid": found["metadata"]["uid"]}
        return await self._unless_absent("PATCH", resource.path_of(found), changes | {"metadata": metadata})

    async def set_status(self, resource: Resource, found: Object, status: Object) -> Object | None:
        operations = [
            {"op": "test", "path": "/metadata/uid", "value": found["metadata"]["uid"]},
            {"op": "add", "path": "/status", "value": status},
        ]
        try:
            return await self._unless_absent("PATCH", resource.path_of(found, "status"), operations)
        except RefusedError:
            current = await self.get(resource.path_of(found))
            if current and current["metadata"]["uid"] == found["metadata"]["uid"]:
                raise
        return None

    async def delete(self, resource: Resource, found: Object) -> Object | None:
        options = {"preconditions": {"uid": found["metadata"]["uid"]}}
        return await self._unless_absent("DELETE", resource.path_of(found), options)

    async def list_all(self, path: str, **query: str) -> tuple[list[Object], int]:
        """With the resource version that the list is true of."""
        items: list[Object] = []
        query |= {"limit": str(_PAGE)}
        while True:
            page = await self.call("GET", path, query=query)
            items += page["items"] or ()
            if not page["metadata"].get("continue"):
                return items, int(page["metadata"]["resourceVersion"])
            query["continue"] = page["metadata"]["continue"]

    async def _unless_absent(self, method: str, path: str, body: Object | list[Object] | None = None) -> Object | None:
        try:
            return await self.call(method, path, body)
        except RefusedError as error:
            if error.status == 404 or (error.status in (409, 422) and _OTHER_UID.search(str(error))):
                return None
            raise


def owner_reference(kind: str, name: str, uid: str, api_version: str = API_VERSION) -> Object:
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": uid}
