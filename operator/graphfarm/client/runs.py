"""What a GraphRun's dict holds, as models."""

from graphfarm.api.graph import GraphSpec
from graphfarm.api.status import GraphRunStatus
from graphfarm.client.cluster import ClusterError, Object
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.snapshots import thaw


def status_of(run: Object) -> GraphRunStatus:
    return GraphRunStatus.model_validate(run.get("status", {}))


def plan_of(run: Object) -> tuple[GraphSpec, Plan]:
    """As the Graph was when the run was made. Raises ClusterError unless the operator has accepted the run."""
    status = run.get("status", {})
    if not (snapshot := status.get("ledger", {}).get("snapshot")):
        why = status.get("message") or "the operator has not seen it yet"
        raise ClusterError(f"run '{run['metadata']['name']}' has not started: {why}")
    return thaw(snapshot, run["spec"]["graph"], frozenset(run["spec"].get("parameters", {}).items()))
