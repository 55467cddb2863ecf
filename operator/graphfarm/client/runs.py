"""What a GraphRun's dict holds, as models."""

from typing import TYPE_CHECKING, Any

from graphfarm.api.status import EdgeStatus, GraphRunStatus
from graphfarm.client.errors import ClusterError

if TYPE_CHECKING:  # the compiler is slow to load, and most commands do without it
    from graphfarm.api.graph import GraphSpec
    from graphfarm.compiler.plan import Plan

Object = dict[str, Any]

_FALLING_BEHIND = 4 * 2**20  # bytes: a few segments are always on their way


def status_of(run: Object) -> GraphRunStatus:
    return GraphRunStatus.model_validate(run.get("status", {}))


def plan_of(run: Object) -> tuple["GraphSpec", "Plan"]:
    """As the Graph was when the run was made. Raises ClusterError unless the operator has accepted the run."""
    from graphfarm.compiler.snapshots import thaw

    return thaw(_snapshot(run), run["spec"]["graph"], frozenset(run["spec"].get("parameters", {}).items()))


def graph_of(run: Object) -> Object:
    """The same Graph's spec, as a dict."""
    from graphfarm.compiler.snapshots import specs_in

    return specs_in(_snapshot(run))[run["spec"]["graph"]]


def bottleneck(status: GraphRunStatus, plan: "Plan") -> EdgeStatus | None:
    """The edge into the node that holds the run up. A node whose own output piles up is only waiting for another."""
    running = {node.name for node in status.nodes if node.phase == "Running"}
    piled = [edge for edge in status.edges if edge.to in running and edge.backlog_bytes >= _FALLING_BEHIND]
    waiting = {stage for edge in piled for stage in plan.stages_of[edge.from_.rpartition(".")[0]]}
    slow = (edge for edge in piled if waiting.isdisjoint(plan.stages_of[edge.to]))
    return max(slow, key=lambda edge: edge.backlog_bytes, default=None)


def _snapshot(run: Object) -> str:
    status = run.get("status", {})
    if not (snapshot := status.get("ledger", {}).get("snapshot")):
        why = status.get("message") or "the operator has not seen it yet"
        raise ClusterError(f"run '{run['metadata']['name']}' has not started: {why}")
    return str(snapshot)
