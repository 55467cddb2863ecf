"""What a run's tasks have printed."""

from collections.abc import Iterator

from graphfarm.api import GROUP
from graphfarm.client.cluster import Cluster


def logs(cluster: Cluster, name: str, node: str | None = None, follow: bool = False) -> Iterator[str]:
    """Lines without their line ends, each after `[stage] `."""
    run = cluster.get_run(name)
    for pod in cluster.list_all("pods", labelSelector=f"{GROUP}/run={name}"):
        yield from cluster.connection.lines(cluster.path("pods", pod["metadata"]["name"], "log"), container="drone")
    yield from run.get("status", {}).get("log", "").splitlines()
