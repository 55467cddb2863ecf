"""What the page shows of a cluster: its runs and farms."""

from collections import deque
from collections.abc import Callable
from functools import cache

from graphfarm.api.status import FarmStatus, Phase
from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.client.kept import read_kept
from graphfarm.client.logs import logs
from graphfarm.client.runs import plan_of, status_of
from graphfarm.compiler.parameters import resolve
from graphfarm.ui.picture import Json, accused, picture
from graphfarm.ui.rows import MOST_ROWS, as_text

_LOG_LINES = 1000
_LONGEST_MESSAGE = 200  # in the list


class RunView:
    def __init__(self, connect: Callable[[], Cluster]) -> None:
        self._cluster = cache(connect)  # a failure is not cached, so the page recovers once the user has logged in

    def listing(self) -> Json:
        """Newest first. It opens on the newest failure that no later run of the same Graph has made good."""
        cluster = self._cluster()
        runs = [_entry(run) for run in reversed(cluster.list_runs()) if not run["spec"].get("verify")]
        outcomes: dict[str, Json] = {}
        for run in runs:
            if run["phase"] in (Phase.SUCCEEDED, Phase.FAILED):
                outcomes.setdefault(run["graph"], run)
        failures = [run for run in outcomes.values() if run["phase"] == Phase.FAILED]
        first = next((run["name"] for run in failures or runs), None)
        return {"namespace": cluster.namespace, "runs": runs, "first": first}

    def picture(self, name: str) -> Json:
        run = self._cluster().get_run(name)
        status = status_of(run)
        heading = status.model_dump(include={"phase", "message", "started_at", "finished_at"})
        heading |= {"name": name, "graph": run["spec"]["graph"], "parameters": run["spec"].get("parameters", {})}
        if not (status.ledger and status.ledger.snapshot):  # it waits for its Graph, or was refused
            return heading | {"nodes": [], "edges": []}
        graph, plan = plan_of(run)
        heading["parameters"] = resolve(graph, heading["parameters"])
        failed = [node.name for node in status.nodes if node.phase == "Failed"]
        culprit = next((node for node in (*accused(status.message), *failed) if node in plan.stages_of), None)
        return heading | picture(plan, status, status.outputs) | {"culprit": culprit}

    def kept(self, name: str, output: str) -> Json:
        cluster = self._cluster()
        return as_text(read_kept(cluster, cluster.get_run(name), output, MOST_ROWS))

    def log(self, name: str, node: str) -> list[str]:
        """Only the lines of a partition, or of a stage that goes by another name, keep their mark."""
        return [line.removeprefix(f"[{node}] ") for line in deque(logs(self._cluster(), name, node), _LOG_LINES)]

    def farms(self) -> list[Json]:
        try:
            farms = self._cluster().list_farms()
        except ClusterError as error:
            if error.status == 403:
                raise ClusterError("Farms belong to the whole cluster, and you may not list them.") from None
            raise
        return [
            {"name": farm["metadata"]["name"]}
            | FarmStatus.model_validate(farm.get("status", {})).model_dump(include={"threads", "used", "servers"})
            for farm in farms
        ]


def _entry(run: Object) -> Json:
    status = run.get("status", {})
    return {
        "name": run["metadata"]["name"],
        "graph": run["spec"]["graph"],
        "createdAt": run["metadata"]["creationTimestamp"],
        "phase": status.get("phase", Phase.QUEUED),
        "message": status.get("message", "").partition("\n")[0][:_LONGEST_MESSAGE],
    }
