"""What a Graph's status says of its runs."""

from graphfarm.api.graph import GraphSpec
from graphfarm.api.status import GraphStatus, Phase
from graphfarm.kube.api import Object
from graphfarm.kube.runs import phase_of


def with_last_run(status: GraphStatus, runs: list[Object], spec: GraphSpec | None) -> GraphStatus:
    """What it said of a run that has been pruned or deleted stands, until there is a newer one."""
    if runs and (made := runs[-1]["metadata"]["creationTimestamp"]) >= (status.last_run_at or ""):
        last = runs[-1]
        message = last.get("status", {}).get("message", "")
        update = {
            "phase": phase_of(last),
            "message": message,
            "last_run": last["metadata"]["name"],
            "last_run_at": made,
        }
    elif status.phase in (Phase.QUEUED, Phase.RUNNING):
        update = {"phase": Phase.CANCELLED, "message": "Its last run was deleted"}
    elif status.phase in (None, "Ready", "Invalid") and spec:
        required = ", ".join(parameter.name for parameter in spec.parameters if parameter.default is None)
        start = "Start it with a GraphRun" + (f" that gives {required}" if required else "")
        if spec.schedule:
            start = "Its schedule is suspended" if spec.schedule.suspend else f"Its first run is at {status.next_tick}"
        update = {"phase": "Ready", "message": "A composite, for use nodes" if spec.inputs else start}
    else:
        update = {}
    return status.model_copy(update=update)


def with_last_success(status: GraphStatus, runs: list[Object]) -> GraphStatus:
    if not (succeeded := [run for run in runs if phase_of(run) is Phase.SUCCEEDED]):
        return status
    last_success_at = max(status.last_success_at or "", *(run["status"]["finishedAt"] for run in succeeded))
    owed_since = status.owed_since
    if owed_since and succeeded[-1]["metadata"]["creationTimestamp"] >= owed_since:
        is_behind = succeeded[-1]["metadata"]["creationTimestamp"] < (status.last_tick or "")
        owed_since = status.last_tick if is_behind else None
    return status.model_copy(update={"last_success_at": last_success_at, "owed_since": owed_since})
