"""What a run has published and kept, and what other runs read of it."""

import re

from graphfarm.api.status import GraphRunStatus, OutputStatus, Phase
from graphfarm.compiler.plan import Plan
from graphfarm.scheduler.state import Run
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.rounds.records import Keep
from graphfarm_nodes.types.read import Read

_INHERITED = re.compile(r"node '[^']+': run '([^']+)' (failed|was cancelled): (.*)", re.DOTALL)


def outputs_of(run: Run) -> list[OutputStatus]:
    outputs = []
    for stage, state in run.progress.stages.items():
        is_there = state.is_published or (stage.keeps and state.has_finished)
        if is_there and stage.output and (state.receipt or not run.job.verifies):
            settings = stage.root.type
            outputs.append(
                OutputStatus(
                    name=stage.output,
                    target=f"{run.job.lineage.kept}/{settings.file}" if isinstance(settings, Keep) else settings.target,
                    is_kept=stage.keeps,
                    rows=state.rows,
                    receipt=state.receipt,
                    problem=run.progress.reuse.problems.get(stage),
                )
            )
    return outputs


def sources_in(plan: Plan) -> dict[str, Read]:
    """The nodes that read another run's kept output."""
    return {step.name: step.type for step in plan.steps if isinstance(step.type, Read) and step.type.run}


def kept_file(node: str, settings: Read, source: GraphRunStatus) -> str:
    """Raises NodeError, with the finished run's own error if it has failed."""
    prefix = f"node '{node}': run '{settings.run}'"
    if source.phase is not Phase.SUCCEEDED:
        raise NodeError(f"{prefix} {'failed' if source.phase is Phase.FAILED else 'was cancelled'}: {source.message}")
    try:
        return source.kept(str(settings.output)).target
    except NodeError as error:
        raise NodeError(f"{prefix}: {error}") from None


def failed_source(status: GraphRunStatus) -> tuple[str, GraphRunStatus] | None:
    """The run for which `kept_file` has failed this one, and what it has passed on of that run's status."""
    if status.nodes or not (found := _INHERITED.fullmatch(status.message)):
        return None
    return found[1], GraphRunStatus(phase=Phase.FAILED if found[2] == "failed" else Phase.CANCELLED, message=found[3])
