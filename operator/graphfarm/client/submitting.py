"""Applies Graphs and starts a run of exactly those, without the second run that applying would start."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from graphfarm.client import claims
from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.runtime import names

Answer = TypeVar("Answer")


def submit(cluster: Cluster, manifests: Sequence[Object], spec: Object, run: str | None = None) -> str:
    """`manifests` are Graphs and Farms, if any, and `spec` is the run's. Gives the name of the one run that starts.

    That is `run`, if it is given and the Graph is `held`.
    """
    run = run or names.on_submit(spec["graph"])
    graphs = {each["metadata"]["name"]: each for each in manifests if each["kind"] == "Graph"}
    for farm in (each for each in manifests if each["kind"] != "Graph"):
        _unopposed(partial(_apply_farm, cluster, farm))
    generation = None
    if own := graphs.pop(spec["graph"], None):
        run, generation = _unopposed(partial(_claim_own, cluster, own, run))
    for name in sorted(graphs):  # so that no two submissions wait for each other
        _unopposed(partial(_claim, cluster, graphs[name], run))
    cluster.create_run(run, spec, is_whole_name=True)
    if own and generation:
        _unopposed(partial(_release, cluster, own, generation))
    return run


def held(manifest: Object) -> Object:
    """So that applying it starts nothing."""
    spec = manifest["spec"]
    if spec.get("trigger") == "Manual" or spec.get("inputs") or spec.get("schedule"):
        return manifest
    return manifest | {"spec": spec | {"trigger": "Manual"}}


def _apply_farm(cluster: Cluster, farm: Object) -> None:
    cluster.replace(cluster.find("farms", farm["metadata"]["name"]), farm)


def _claim(cluster: Cluster, graph: Object, run: str) -> None:
    found = cluster.find("graphs", graph["metadata"]["name"])
    _write_claim(cluster, found, graph if found and found["spec"] == graph["spec"] else held(graph), run)


def _write_claim(cluster: Cluster, found: Object | None, graph: Object, run: str) -> None:
    others = claims.lasting(cluster, found, is_changing=found["spec"] != graph["spec"]) if found else []
    cluster.replace(found, claims.with_claim(graph, others, run))


def _claim_own(cluster: Cluster, graph: Object, run: str) -> tuple[str, int | None]:
    """Gives the run's name, and the generation at which the Graph is held, if it must be released."""
    name = graph["metadata"]["name"]
    found = cluster.find("graphs", name)
    if held(graph) == graph or (found and found["spec"] == graph["spec"]):
        _write_claim(cluster, found, graph, run)
        return run, None
    found = found or cluster.replace(None, held(graph))
    others = claims.lasting(cluster, found, is_changing=True)
    # Only the API server can tell whether a spec is new, since it drops nulls.
    generation = cluster.replace(found, held(graph), is_dry_run=True)["metadata"]["generation"]
    # The operator has one name for the run of each generation, and makes no run if that name is taken.
    taken = names.on_apply(name, found["metadata"]["uid"], generation + 1)
    run = run if cluster.find("graphruns", taken) else taken
    cluster.replace(found, claims.with_claim(held(graph), others, run))
    return run, generation


def _release(cluster: Cluster, graph: Object, generation: int) -> None:
    """Unless a later submission has replaced it."""
    if (found := cluster.find("graphs", graph["metadata"]["name"])) and found["metadata"]["generation"] == generation:
        cluster.replace(found, found | {"spec": graph["spec"]})


def _unopposed(attempt: Callable[[], Answer]) -> Answer:
    """Repeats it until nobody else has written between its reading and its writing."""
    while True:
        try:
            return attempt()
        except ClusterError as error:
            if error.status != 409:
                raise
