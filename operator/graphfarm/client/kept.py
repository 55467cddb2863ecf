"""Reads the outputs that a run has kept on its volume."""

import pyarrow as pa

from graphfarm.client.cluster import Cluster, Object


def read_kept(cluster: Cluster, run: Object, output: str, rows: int | None = None) -> pa.Table:
    """`output` is `node` or `node.port`. With `rows`, only that many leave the cluster. Raises ClusterError."""
    raise NotImplementedError


def warm_up(cluster: Cluster, claim: str) -> None:
    """Returns at once, and makes ready for `read_kept` meanwhile."""
