"""Says what the scheduler knows of a run, as its status."""

import json
from collections import Counter, defaultdict
from datetime import UTC, datetime

from graphfarm.api.status import GraphRunStatus, Ledger, NodePhase, NodeStatus, Phase, RegionRecord
from graphfarm.compiler.plan import Region, Stage, Step
from graphfarm.runtime.edges import edges
from graphfarm.runtime.outputs import outputs_of
from graphfarm.scheduler.progress import Progress
from graphfarm.scheduler.state import Run

_LONGEST_MESSAGE = 2000
_LONGEST_LOG = 32_000
_ALL_LOGS = 100_000  # of the failed nodes
_ALL_MESSAGES = 100_000  # shared among the failed nodes, to keep the object well within what the API server stores


def report(run: Run) -> GraphRunStatus:
    progress = run.progress
    cause = _shorten(progress.cause, _LONGEST_MESSAGE)
    has_begun = run.started_at is not None or run.finished_at is not None
    nodes = _nodes(progress) if has_begun and not run.job.verifies else []
    regions = [
        _record(progress, region)
        for region, state in progress.regions.items()
        if state.state != "Waiting" or state.losses or state.failures
    ]
    return GraphRunStatus(
        phase=run.phase,
        message=cause if run.phase.is_final and cause else _message(run, nodes),
        started_at=timestamp(run.started_at),
        finished_at=timestamp(run.finished_at),
        nodes=nodes,
        edges=edges(run) if nodes else [],
        outputs=outputs_of(run),
        log=_tail(progress.log, _LONGEST_LOG),
        ledger=Ledger(lineage=run.job.lineage, regions=regions, ending=progress.ending, cause=cause or None),
    )


def timestamp(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _message(run: Run, nodes: list[NodeStatus]) -> str:
    if run.phase is Phase.SUCCEEDED and run.job.verifies:
        return "Its outputs are whole"
    if run.phase is Phase.SUCCEEDED:
        return f"{len(nodes)} {'node' if len(nodes) == 1 else 'nodes'} succeeded"
    phases = Counter(node.phase for node in nodes)
    failed = f", {phases['Failed']} failed" if phases["Failed"] else ""
    done = f"{phases['Succeeded']} of {len(nodes)} nodes done{failed}"
    return run.waiting or (done if nodes else "Starting")


def _nodes(progress: Progress) -> list[NodeStatus]:
    # By node, and then by the state of the region. A node's keys may fail in the stage that shuffles rows for it.
    faults: defaultdict[str, dict[str, str]] = defaultdict(dict)
    logs: dict[str, str] = {}
    for stage, state in progress.stages.items():
        if state.fault:
            logs[state.fault[0]] = logs.get(state.fault[0]) or state.log
            faults[state.fault[0]].setdefault(progress.regions[stage.region].state, state.fault[1])
    longest = min(_LONGEST_MESSAGE, _ALL_MESSAGES // max(len(faults), 1))
    blame: dict[str, str] = {}  # for each node that failed or follows one that did, the one that failed
    nodes = []
    for step in progress.plan.steps:
        stages = progress.plan.stages_of[step.name]
        phase, message = _joint_phase({_phase(progress, stage, step) for stage in stages}), None
        dropped_for = (progress.regions[stage.region].dropped_for for stage in stages)
        if faulty := faults.get(step.name):
            message = _shorten(faulty.get("Failed") or next(iter(faulty.values())), longest)
            if "Failed" in faulty:
                phase, blame[step.name] = "Failed", step.name
        elif phase == "Cancelled" and (culprit := _culprit(step, blame) or next(filter(None, dropped_for), None)):
            phase, message, blame[step.name] = "Skipped", f"'{culprit}' failed", culprit
        log = _tail(logs[step.name], min(_LONGEST_LOG, _ALL_LOGS // len(logs))) if phase == "Failed" else None
        nodes.append(_node(progress, step, phase, message, log))
    return nodes


def _node(progress: Progress, step: Step, phase: NodePhase, message: str | None, log: str | None) -> NodeStatus:
    """Rows are summed over its partitions. It took as long as the slowest, and its server is that of the first."""
    stages = progress.plan.stages_of[step.name]
    states = [progress.stages[stage] for stage in stages]
    results = [progress.stages[stage] for stage in stages if stage.root.name == step.name]
    keeps = [progress.stages[stage] for stage in progress.plan.counting_keeps.get(step.name, ())]
    counted = keeps if keeps and all(state.has_finished for state in keeps) else results  # `keep` adds no rows
    rows = [state.rows for state in counted if state.rows is not None]
    return NodeStatus(
        name=step.name,
        phase=phase,
        attempts=max(state.attempts for state in states),
        rows=sum(rows) if rows else None,
        rejects=sum(state.rejects.get(step.name, 0) for state in states) or None,
        seconds=max((round(state.seconds, 3) for state in results if state.seconds is not None), default=None),
        server=(results or states)[0].server,
        message=message,
        log=log,
    )


def _joint_phase(phases: set[NodePhase]) -> NodePhase:
    return phases.pop() if len(phases) == 1 else "Cancelled" if "Cancelled" in phases else "Running"


def _phase(progress: Progress, stage: Stage, step: Step) -> NodePhase:
    state, region = progress.stages[stage], progress.regions[stage.region]
    if state.is_published or (state.has_finished and not (step.type.is_sink and stage.is_sink)):
        return "Succeeded"
    if region.state in ("Failed", "Dropped"):
        return "Cancelled"
    return "Staged" if state.has_finished else "Running" if state.has_started else "Pending"


def _culprit(step: Step, blame: dict[str, str]) -> str | None:
    return next(
        (blame[name] for name in (*(source.node for source in step.inputs), *step.after) if name in blame), None
    )


def _record(progress: Progress, region: Region) -> RegionRecord:
    state = progress.regions[region]
    is_settled = state.state in ("Done", "Failed", "Dropped")
    is_undecided = state.state not in ("Decided", "Done")
    return RegionRecord(
        name=region.name,
        attempt=state.attempt,
        state=state.state,
        losses=state.losses,
        failures={} if is_settled else dict(state.failures),
        finished=[stage.name for stage in region.stages if is_undecided and progress.stages[stage].has_finished],
        seals={stage.name: seal for stage in region.stages if (seal := progress.stages[stage].seal)},
        rows={
            stage.name: rows
            for stage in region.stages
            if stage.root.partitions > 1
            and progress.stages[stage].has_finished
            and (rows := progress.stages[stage].rows) is not None
        },
        dropped_for=state.dropped_for,
    )


def _tail(log: str, most_bytes: int) -> str | None:
    return _shorten(log[::-1], most_bytes)[::-1] or None


def _shorten(text: str, most_bytes: int) -> str:
    """Counts bytes as JSON has them, where one character can take twelve."""
    kept = text[:most_bytes]
    while (size := len(json.dumps(kept)) - len('""')) > most_bytes:
        kept = kept[: len(kept) * most_bytes // size]
    return text if kept == text else f"{kept}…"
