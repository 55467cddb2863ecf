"""Which stages of a retry are the same as stages that an earlier run saw through."""

from graphfarm.api.status import Ledger
from graphfarm.compiler.plan import Plan, Stage


def finished_before(plan: Plan, earlier: Plan, ledger: Ledger) -> dict[str, int]:
    """By name, with the seal that each one's files must still have."""
    seals = {record.name: record.seals for record in ledger.regions if record.state == "Done"}
    return {
        stage.name: seals[region.name].get(stage.name, 0)
        for region in earlier.regions
        for stage in region.stages
        if region.name in seals and stage.name in plan.by_name and _essence(stage) == _essence(plan.by_name[stage.name])
    }


def _essence(stage: Stage) -> object:
    """All that can change its result. More memory or another server cannot."""
    drone = stage.kind.drone
    steps = [
        (step.name, step.type, step.inputs, step.after, step.parameters if step.type.is_custom else None)
        for step in stage.steps
    ]
    return steps, stage.root.partitions, drone.image, drone.env, drone.env_from, drone.mounts
