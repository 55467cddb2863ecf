"""Reads the outputs that a run has kept on its volume."""

import threading
from contextlib import suppress

import pyarrow as pa

from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.client.porter_calls import ordering
from graphfarm.client.porter_pod import access_modes, is_shared
from graphfarm.client.runs import graph_of, status_of
from graphfarm_nodes.errors import NodeError


def read_kept(cluster: Cluster, run: Object, output: str, rows: int | None = None) -> pa.Table:
    """`output` is `node` or `node.port`. With `rows`, only that many leave the cluster. Raises ClusterError."""
    name, status = run["metadata"]["name"], status_of(run)
    try:
        kept = status.kept(output)
    except NodeError as error:
        raise ClusterError(f"run '{name}': {error}") from None
    like, content = {"spec": graph_of(run), "status": run["status"]}, pa.BufferOutputStream()
    claim = like["spec"]["volume"]["claimName"]
    try:
        with ordering(cluster, claim, like, verb="read", path=kept.target, rows=rows) as channel:
            for piece in channel.content():
                content.write(piece)
        table = pa.ipc.open_file(content.getvalue()).read_all()
        table.validate(full=True)
    except (ClusterError, pa.ArrowException, OSError) as error:
        raise ClusterError(f"run '{name}': cannot read '{kept.name}': {error}") from None
    if kept.rows is not None and len(table) != (kept.rows if rows is None else min(rows, kept.rows)):
        raise ClusterError(f"run '{name}': '{kept.name}' has changed since it was kept; retry the run")
    return table


def warm_up(cluster: Cluster, claim: str) -> None:
    """Returns at once, and makes ready for `read_kept` meanwhile. If that fails, `read_kept` will say why."""

    def call() -> None:
        with suppress(ClusterError):
            # A pod on a claim for one server would race with the run's drones for the choice of that server.
            if is_shared(access_modes(cluster, claim)):
                with ordering(cluster, claim, verb="nothing", path="."):
                    pass

    threading.Thread(target=call, daemon=True).start()
