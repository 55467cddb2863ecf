"""Keeps a Graph as it is until the runs that were submitted with it have their snapshots.

A run takes the Graph as it is when the operator gets to it. So each submission writes its run's name on the Graph, in
the same conditional write that sets the spec, and whoever would change the spec first waits for the runs named there.
"""

import time

from graphfarm.api import GROUP
from graphfarm.client.cluster import Cluster, ClusterError, Object

CLAIMS = f"{GROUP}/submitted"

_MOST_CLAIMS = 200
_RUN_FOLLOWS_WITHIN = 5.0  # seconds after its claim, or else it has been deleted or will never be made
_PATIENCE = 60.0


def lasting(cluster: Cluster, graph: Object, *, is_changing: bool) -> list[str]:
    """The claims that stay on a Graph. It waits for the runs of the others."""
    name, claims = graph["metadata"]["name"], graph["metadata"].get("annotations", {}).get(CLAIMS, "").split()
    due = claims if is_changing else claims[: 1 - _MOST_CLAIMS]
    # Runs that were started by name, or with kubectl, have made no claim.
    runs = cluster.list_all("graphruns") if is_changing else ()
    unseen = [f"{run['metadata']['name']}@0" for run in runs if run["spec"]["graph"] == name and "status" not in run]
    for claim in (*due, *unseen):
        _await_snapshot(cluster, claim, name)
    return list(claims[len(due) :])


def with_claim(manifest: Object, others: list[str], run: str) -> Object:
    claims = " ".join([*others, f"{run}@{int(time.time())}"])
    annotations = (manifest["metadata"].get("annotations") or {}) | {CLAIMS: claims}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


def _await_snapshot(cluster: Cluster, claim: str, graph: str) -> None:
    name, _, made = claim.partition("@")
    start = time.time()
    while time.time() < start + _PATIENCE:
        if run := cluster.find("graphruns", name):
            if "status" in run:
                return
        elif time.time() > min(start, int(made)) + _RUN_FOLLOWS_WITHIN:
            return
        time.sleep(0.02)
    raise ClusterError(
        f"run '{name}' still needs Graph '{graph}' as it is; check that the operator runs, or delete that run"
    )
