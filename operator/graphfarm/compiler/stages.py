"""Fuses steps into stages, and links the stages by edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from graphfarm.api.graph import GraphSpec
from graphfarm.api.values import seconds
from graphfarm.compiler.plan import Edge, Kind, Overrides, Stage, Step
from graphfarm_nodes.demand import EVERYTHING, NOTHING, Demand

_DEEPEST_STAGE = 100  # DuckDB's planning time grows faster than a query's depth


def fuse(steps: Sequence[Step], graph: GraphSpec) -> list[Stage]:
    consumers: defaultdict[str, list[Step]] = defaultdict(list)
    for step in steps:
        for source in step.inputs:
            consumers[source.node].append(step)
    demands = _demands(steps, consumers)
    members: defaultdict[str, list[Step]] = defaultdict(list)
    roots = _roots(steps, consumers) if graph.fuse else {step.name: step.name for step in steps}
    for step in steps:
        members[roots[step.name]].append(step)
    trees = [members[step.name] for step in steps if roots[step.name] == step.name]
    stages = {tree[-1].name: _stage(index, tree, demands, graph) for index, tree in enumerate(trees)}
    for stage in stages.values():
        _link(stage, stages, graph)
    return list(stages.values())


def _demands(steps: Sequence[Step], consumers: Mapping[str, list[Step]]) -> dict[str, Demand]:
    wanted: dict[str, Demand] = {}
    for step in reversed(steps):
        demand = wanted.setdefault(step.name, NOTHING if consumers[step.name] else EVERYTHING)
        needed = step.type.needs(demand)
        for source in step.inputs:
            wanted[source.node] = wanted.get(source.node, NOTHING) | needed
    return wanted


def _roots(steps: Sequence[Step], consumers: Mapping[str, list[Step]]) -> dict[str, str]:
    """The last step of the stage that each step is in."""
    awaited = {name for step in steps for name in step.after}
    roots: dict[str, str] = {}
    depths: dict[str, int] = {}
    for step in reversed(steps):
        match consumers[step.name]:
            case [consumer] if (
                step.name not in awaited and depths[consumer.name] < _DEEPEST_STAGE and _can_share(step, consumer)
            ):
                roots[step.name], depths[step.name] = roots[consumer.name], depths[consumer.name] + 1
            case _:
                roots[step.name], depths[step.name] = step.name, 1
    return roots


def _can_share(step: Step, consumer: Step) -> bool:
    # A consumer's transport is for its own outputs, so it does not part the two.
    theirs = Overrides(None, consumer.overrides.drone, consumer.overrides.retries, consumer.overrides.timeout)
    return not (step.type.is_custom or consumer.type.is_custom) and step.overrides == theirs == Overrides()


def _stage(index: int, steps: list[Step], demands: Mapping[str, Demand], graph: GraphSpec) -> Stage:
    root = steps[-1]
    drone = root.overrides.drone.over(graph.drone) if root.overrides.drone else graph.drone
    timeout = root.overrides.timeout or graph.timeout
    return Stage(
        index=index,
        steps=steps,
        demands={step.name: demands[step.name] for step in steps},
        kind=Kind(drone, root.type.guest),
        retries=graph.retries if root.overrides.retries is None else root.overrides.retries,
        timeout=seconds(timeout) if timeout else None,
    )


def _link(stage: Stage, stages: Mapping[str, Stage], graph: GraphSpec) -> None:
    for step in stage.steps:
        for position, source in enumerate(step.inputs):
            if producer := stages.get(source.node):
                transport = producer.root.overrides.transport or graph.transport
                edge = Edge(producer, source.port, stage, step.name, position, transport)
                producer.outputs.append(edge)
                stage.inputs.append(edge)
    stage.after = [stages[name] for name in sorted({name for step in stage.steps for name in step.after})]
