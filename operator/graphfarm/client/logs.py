"""What a run's tasks have printed: from its drones while they live, and for a failed node from the run's status."""

import re
from collections import deque
from collections.abc import Iterator

from graphfarm.api.status import GraphRunStatus
from graphfarm.client.cluster import Cluster, ClusterError, Object
from graphfarm.client.pod_logs import PodLogs
from graphfarm.client.runs import plan_of, status_of
from graphfarm_nodes.errors import did_you_mean

_LINE = re.compile(r"(?:(?P<run>[0-9a-f]{8}) )?\[(?P<stage>[^\]]+)\] (?P<text>.*)")  # as the drone's TaskLog writes it
_REMEMBERED = 20_000  # lines, against which those in the status are matched


def logs(cluster: Cluster, name: str, node: str | None = None, follow: bool = False) -> Iterator[str]:
    """Lines without their line ends, each after `[stage] `. With `follow`, until the run has finished."""
    run = cluster.get_run(name)
    stages = _stages_of(run, node) if node and "ledger" in run.get("status", {}) else None
    pods, shown = PodLogs(cluster, run), deque[str](maxlen=_REMEMBERED)
    for pod, line in pods.lines(follow=follow):
        found = _LINE.fullmatch(line)
        if not (found and (run["metadata"]["uid"].startswith(found["run"]) if found["run"] else pod in pods.own)):
            continue
        if not node or found["stage"] in (stages := stages or _stages_of(cluster.get_run(name), node)):
            shown.append(found["text"])
            yield line[found.start("stage") - 1 :]
    seen = set(shown)
    for failed, (first, *rest) in _recorded(status_of(pods.run)):
        if not node or _is_part(failed, node):
            is_cut_of_seen = any(text.endswith(first.removeprefix("…")) for text in seen)
            yield from (f"[{failed}] {text}" for text in ([] if is_cut_of_seen else [first]) + rest if text not in seen)


def _is_part(step: str, node: str) -> bool:
    """A composite stands for all the nodes inside it."""
    return step == node or step.startswith(f"{node}/")


def _stages_of(run: Object, node: str) -> set[str]:
    stages_of = plan_of(run)[1].stages_of
    if not (found := {stage.name for step, stages in stages_of.items() if _is_part(step, node) for stage in stages}):
        raise ClusterError(f"run '{run['metadata']['name']}' has no node '{node}'{did_you_mean(node, stages_of)}")
    return found


def _recorded(status: GraphRunStatus) -> Iterator[tuple[str, list[str]]]:
    return ((node.name, node.log.removesuffix("\n").split("\n")) for node in status.nodes if node.log)
