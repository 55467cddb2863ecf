"""Applies Graphs and starts a run, without the second run that applying would start."""

import time
from collections.abc import Sequence

from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.runtime import names

_PATIENCE = 15


def submit(cluster: Cluster, manifests: Sequence[Object], spec: Object) -> str:
    """`manifests` are Graphs and Farms, if any, and `spec` is the run's. Gives the name of the one run that starts."""
    name, graph = spec["graph"], None
    for manifest in manifests:
        if manifest["kind"] != "Graph" or not _changes(cluster, manifest):
            cluster.apply(manifest)
        elif manifest["metadata"]["name"] == name and _held(manifest) != manifest:
            graph = manifest
        else:
            cluster.apply(_held(manifest))
    if not graph:
        return cluster.create_run(name, spec)
    # The operator has one name for the run of each generation, and makes no run if that name is taken.
    held = cluster.apply(_held(graph))["metadata"]
    taken = names.on_apply(name, held["uid"], held["generation"] + 1)
    cluster.create_run(taken, spec, is_whole_name=True)
    cluster.apply(graph)
    return taken


def _changes(cluster: Cluster, graph: Object) -> bool:
    """Before it says that a Graph would, it waits until earlier runs have their snapshots of it as it is."""
    name, deadline = graph["metadata"]["name"], time.monotonic() + _PATIENCE
    if not (found := cluster.find("graphs", name)) or found["spec"] == graph["spec"]:
        return not found
    while early := [run for run in cluster.list_runs() if run["spec"]["graph"] == name and "status" not in run]:
        if time.monotonic() > deadline:
            raise ClusterError(
                f"the operator has not taken up run '{early[0]['metadata']['name']}' yet, which would run the changed "
                f"Graph '{name}'; see whether the operator's pods are running"
            )
        time.sleep(0.05)
    return True


def _held(manifest: Object) -> Object:
    """So that applying it starts nothing."""
    spec = manifest["spec"]
    if spec.get("trigger") == "Manual" or spec.get("inputs") or spec.get("schedule"):
        return manifest
    return manifest | {"spec": spec | {"trigger": "Manual"}}
