"""Which stages of a retry are the same as stages that an earlier run saw through."""

from graphfarm.api.status import GraphRunStatus, Ledger, OutputStatus
from graphfarm.compiler.plan import Plan, Stage
from graphfarm.scheduler.facts import Proof


def finished_before(plan: Plan, earlier: Plan, status: GraphRunStatus) -> dict[str, Proof]:
    """By name, with what each one's files must still agree with."""
    records = (status.ledger or Ledger()).regions
    seals = {record.name: record.seals for record in records if record.state == "Done"}
    outputs = outputs_by_stage(earlier, status)
    return {
        stage.name: Proof(seals[region.name].get(stage.name, 0), outputs.get(stage.name))
        for region in earlier.regions
        for stage in region.stages
        if region.name in seals and stage.name in plan.by_name and _essence(stage) == _essence(plan.by_name[stage.name])
    }


def outputs_by_stage(plan: Plan, status: GraphRunStatus) -> dict[str, OutputStatus]:
    outputs = {output.name: output for output in status.outputs}
    return {stage.name: outputs[stage.output] for stage in plan.stages if stage.output and stage.output in outputs}


def _essence(stage: Stage) -> object:
    """All that can change its result. More memory or another server cannot."""
    drone = stage.kind.drone
    steps = [
        (step.name, step.type, step.inputs, step.after, step.parameters if step.type.is_custom else None)
        for step in stage.steps
    ]
    return steps, stage.root.partitions, drone.image, drone.env, drone.env_from, drone.mounts
