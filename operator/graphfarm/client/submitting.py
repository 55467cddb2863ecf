"""Applies Graphs and starts a run, without the second run that applying would start."""

from collections.abc import Mapping, Sequence

from graphfarm.client.cluster import Cluster, Object
from graphfarm.compiler.plan import digest


def submit(cluster: Cluster, manifests: Sequence[Object], graph_name: str, parameters: Mapping[str, str]) -> str:
    """`manifests` are Graphs and Farms, as dicts; there may be none. Gives the name of the one run that starts."""
    return start(cluster, manifests, {"graph": graph_name, "parameters": dict(parameters)})


def start(cluster: Cluster, manifests: Sequence[Object], spec: Object) -> str:
    """The same, for any spec of a GraphRun."""
    name = spec["graph"]
    graph = next((each for each in manifests if (each["kind"], each["metadata"]["name"]) == ("Graph", name)), None)
    for manifest in manifests:
        if manifest is not graph:
            cluster.apply(_held(manifest))
    if graph and _held(graph) is not graph and (cluster.find("graphs", name) or {}).get("spec") != graph["spec"]:
        # The operator names the run of each generation, and makes none if that name is taken.
        held = cluster.apply(_held(graph))["metadata"]
        taken = f"{name[:240].rstrip('.-')}-{digest(held['uid'], held['generation'] + 1)[:6]}"
        cluster.create_run(taken, spec, is_whole_name=True)
        cluster.apply(graph)
        return taken
    if graph:
        cluster.apply(graph)
    return cluster.create_run(name, spec)


def _held(manifest: Object) -> Object:
    """So that applying it starts nothing."""
    spec = manifest["spec"]
    if manifest["kind"] != "Graph" or spec.get("trigger") == "Manual" or spec.get("inputs") or spec.get("schedule"):
        return manifest
    return manifest | {"spec": spec | {"trigger": "Manual"}}
