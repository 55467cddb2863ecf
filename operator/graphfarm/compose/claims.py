"""Keeps a Graph as it is until the runs that were submitted with it have their snapshots.

A run takes the Graph as it is when the operator gets to it. So each submission writes its run's name on the Graph, in
the same conditional write that sets the spec, and whoever would change the spec first waits for the runs named there.
"""

import time

from graphfarm.api import GROUP
from graphfarm.client.cluster import Cluster, ClusterError, Object, has_finished
from graphfarm.compose.dumping import manifest

CLAIMS = f"{GROUP}/submitted"

_MOST_CLAIMS = 200
_RUN_FOLLOWS_WITHIN = 5.0  # seconds after its claim, or else it has been deleted or will never be made
_PATIENCE = 60.0


def apply_for(cluster: Cluster, run: str, name: str, spec: Object) -> None:
    while True:
        try:
            return _try_to_apply(cluster, run, name, spec)
        except ClusterError as error:
            if error.status != 409:
                raise


def _try_to_apply(cluster: Cluster, run: str, name: str, spec: Object) -> None:
    if not (found := cluster.find("graphs", name)):
        graph = manifest(name, spec)
        graph["metadata"]["annotations"] = {CLAIMS: _claim(run)}
        cluster.create("graphs", graph)
        return
    annotations = found["metadata"].get("annotations", {})
    claims = annotations.get(CLAIMS, "").split()
    due = len(claims) if found["spec"] != spec else max(0, len(claims) + 1 - _MOST_CLAIMS)
    for claim in claims[:due]:
        _await_snapshot(cluster, claim)
    changes = {
        "/metadata/resourceVersion": found["metadata"]["resourceVersion"],
        "/metadata/annotations": annotations | {CLAIMS: " ".join([*claims[due:], _claim(run)])},
        "/spec": spec,
    }
    patch = [{"op": "add", "path": path, "value": value} for path, value in changes.items()]
    cluster.connection.call("PATCH", cluster.path("graphs", name), patch, fieldValidation="Strict")


def _claim(run: str) -> str:
    return f"{run}@{int(time.time())}"


def _await_snapshot(cluster: Cluster, claim: str) -> None:
    name, _, made = claim.partition("@")
    start = time.time()
    while time.time() < start + _PATIENCE:
        if run := cluster.find("graphruns", name):
            if has_finished(run) or run.get("status", {}).get("ledger", {}).get("snapshot"):
                return
        elif time.time() > min(start, int(made)) + _RUN_FOLLOWS_WITHIN:
            return
        time.sleep(0.02)
    raise ClusterError(f"run '{name}' still needs the Graph as it is; check that the operator runs, or delete that run")
