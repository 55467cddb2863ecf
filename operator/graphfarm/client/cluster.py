"""One namespace of the user's cluster. Resources are plain dicts, and any thread may call."""

import json
import os
import time
from collections.abc import Iterator
from urllib.parse import quote

from graphfarm.api import API_VERSION
from graphfarm.client.connection import Connection, Object
from graphfarm.client.errors import ClusterError

__all__ = ["Cluster", "ClusterError", "Object", "has_finished"]

_ROOTS = {"pods": "api/v1", "events": "api/v1", "persistentvolumeclaims": "api/v1", "jobs": "apis/batch/v1"}
_WATCH_FOR = 60  # seconds, after which a connection that has died silently is noticed
_LONGEST_OUTAGE = 300


def has_finished(run: Object) -> bool:
    return "finishedAt" in run.get("status", {})


class Cluster:
    def __init__(
        self, context: str | None = None, namespace: str | None = None, kubeconfig: str | os.PathLike[str] | None = None
    ) -> None:
        self.connection = Connection(context, kubeconfig)
        self.namespace: str = namespace or self.connection.namespace

    def get_run(self, name: str) -> Object:
        return self.connection.call("GET", self.path("graphruns", name))

    def get_graph(self, name: str) -> Object:
        return self.connection.call("GET", self.path("graphs", name))

    def list_runs(self) -> list[Object]:
        """Oldest first."""
        return sorted(self.list_all("graphruns"), key=lambda run: run["metadata"]["creationTimestamp"])

    def list_farms(self) -> list[Object]:
        """Raises for a user whose rights end at a namespace."""
        return self.list_all("farms")

    def replace(self, found: Object | None, manifest: Object, *, is_dry_run: bool = False) -> Object:
        """Afterwards the spec is exactly the manifest's. Raises 409 if the object is no longer as it was `found`."""
        plural, metadata = f"{manifest['kind'].lower()}s", manifest["metadata"]
        marks = {key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)}
        if not found:
            return self.create(plural, manifest | {"metadata": {"name": metadata["name"]} | marks})
        changes = {
            f"/metadata/{key}": found["metadata"].get(key, {}) | values
            for key, values in marks.items()
            if values.items() - found["metadata"].get(key, {}).items()
        }
        if not changes and found["spec"] == manifest["spec"]:
            return found
        changes |= {"/spec": manifest["spec"], "/metadata/resourceVersion": found["metadata"]["resourceVersion"]}
        patch = [{"op": "add", "path": path, "value": value} for path, value in changes.items()]
        query = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if is_dry_run else {})
        return self.connection.call("PATCH", self.path(plural, metadata["name"]), patch, **query)

    def create_run(self, stem: str, spec: Object, *, is_whole_name: bool = False) -> str:
        metadata = {"name": stem} if is_whole_name else {"generateName": f"{stem[:56].rstrip('.-')}-"}
        run = {"apiVersion": API_VERSION, "kind": "GraphRun", "metadata": metadata, "spec": spec}
        return str(self.create("graphruns", run)["metadata"]["name"])

    def delete_run(self, name: str) -> None:
        self.delete("graphruns", name)

    def cancel(self, name: str) -> None:
        self.connection.call("PATCH", self.path("graphruns", name), {"spec": {"cancel": True}})

    def watch_run(self, name: str) -> Iterator[Object]:
        """The run now and at each change, until it has finished."""
        for run in self.watch("graphruns", name):
            yield run
            if has_finished(run):
                return

    def watch(self, plural: str, name: str) -> Iterator[Object]:
        """It outlasts dropped connections and an API server that restarts. It raises if the object is deleted."""
        yield (last := self.connection.call("GET", self.path(plural, name)))
        query = {"fieldSelector": f"metadata.name={name}", "timeoutSeconds": str(_WATCH_FOR)}
        heard_at = time.monotonic()
        while True:
            try:  # with no resource version, a watch starts at the present and so is never too old
                for line in self.connection.lines(self.path(plural), _WATCH_FOR + 10, watch="true", **query):
                    event, heard_at = json.loads(line), time.monotonic()
                    if event["type"] == "ERROR" or event["object"]["metadata"]["uid"] != last["metadata"]["uid"]:
                        break
                    if event["object"] != last:
                        yield (last := event["object"])
                    if event["type"] == "DELETED":
                        break
                if (self.find(plural, name) or {}).get("metadata", {}).get("uid") != last["metadata"]["uid"]:
                    raise ClusterError(f"{last['kind']} '{name}' has been deleted", 404)
            except ClusterError as error:
                if error.status in (401, 403, 404) or time.monotonic() > heard_at + _LONGEST_OUTAGE:
                    raise
            except json.JSONDecodeError:  # the connection ended within an event
                pass
            time.sleep(0.2)

    def find(self, plural: str, name: str) -> Object | None:
        try:
            return self.connection.call("GET", self.path(plural, name))
        except ClusterError as error:
            if error.status != 404:
                raise
        return None

    def list_all(self, plural: str, **query: str) -> list[Object]:
        return list(self.connection.call("GET", self.path(plural), None, **query)["items"])

    def create(self, plural: str, body: Object) -> Object:
        return self.connection.call("POST", self.path(plural), body, fieldValidation="Strict")

    def delete(self, plural: str, name: str, **options: object) -> None:
        self.connection.call("DELETE", self.path(plural, name), {"propagationPolicy": "Background"} | options)

    def path(self, plural: str, *more: str) -> str:
        parts = (*(() if plural == "farms" else ("namespaces", self.namespace)), plural, *more)
        if wrong := [part for part in parts if "/" in part or not part.strip(".")]:
            raise ClusterError(f"'{wrong[0]}' is not a name")
        return "/".join(("", _ROOTS.get(plural, f"apis/{API_VERSION}"), *map(quote, parts)))
