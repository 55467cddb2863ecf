"""Fuses steps into stages, and links the stages by edges."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, islice

from graphfarm.api.graph import MOST_NODES, GraphSpec
from graphfarm.api.problems import ManifestError, Problem
from graphfarm.api.values import seconds
from graphfarm.compiler.links import pairs
from graphfarm.compiler.plan import Edge, Kind, Overrides, Stage, Step
from graphfarm_nodes.demand import EVERYTHING, NOTHING, Demand
from graphfarm_nodes.rounds.records import Keep

_DEEPEST_STAGE = 100  # DuckDB's planning time grows faster than a query's depth
_MOST_STAGES = MOST_NODES
_MOST_EDGES = 20_000  # to and from partitions: each is a spool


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
    _require_modest([tree[-1] for tree in trees], steps)
    indexes = count()
    stages = {
        tree[-1].name: [_stage(next(indexes), number, tree, demands, graph) for number in range(tree[-1].partitions)]
        for tree in trees
    }
    for partitions in stages.values():
        _link(partitions, stages, graph)
    return [stage for partitions in stages.values() for stage in partitions]


def _require_modest(roots: Sequence[Step], steps: Sequence[Step]) -> None:
    def refusal(what: str) -> ManifestError:
        return ManifestError(Problem(("spec", "nodes"), f"its partitions make more than {what}; lower parallelism"))

    if sum(root.partitions for root in roots) > _MOST_STAGES:
        raise refusal(f"{_MOST_STAGES:,} stages")
    producers = {root.name: root for root in roots}
    edges = (
        edge
        for step in steps
        for source in step.inputs
        if (producer := producers.get(source.node)) and producer.partitions * step.partitions > 1
        for edge in pairs(producer, source.route, step.partitions)
    )
    if next(islice(edges, _MOST_EDGES, None), None):
        raise refusal(f"{_MOST_EDGES:,} edges, as a shuffle has one for each pair of partitions")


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
    if step.type.is_sink or isinstance(consumer.type, Keep):
        return False
    [route] = [source.route for source in consumer.inputs if source.node == step.name]
    if step.partitions != consumer.partitions or (step.partitions > 1 and route.way != "DEAL"):
        return False
    # A consumer's transport is for its own outputs, so it does not part the two.
    theirs = Overrides(None, consumer.overrides.drone, consumer.overrides.retries, consumer.overrides.timeout)
    return not (step.type.is_custom or consumer.type.is_custom) and step.overrides == theirs == Overrides()


def _stage(index: int, partition: int, steps: list[Step], demands: Mapping[str, Demand], graph: GraphSpec) -> Stage:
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
        partition=partition,
    )


def _link(partitions: Sequence[Stage], stages: Mapping[str, list[Stage]], graph: GraphSpec) -> None:
    steps = partitions[0].steps
    awaited = sorted({name for step in steps for name in step.after})
    for step in steps:
        for position, source in enumerate(step.inputs):
            if producers := stages.get(source.node):
                root = producers[0].root
                transport = root.overrides.transport or graph.transport
                binds = transport == "Stream"
                if any(stages[name][0].keeps and stages[name][0].root.node == root.node for name in awaited):
                    transport = "Volume"  # all of its rows are there before it starts, and may not fit a drone's disk
                for first, second, way in pairs(root, source.route, len(partitions)):
                    ends = producers[first], source.port, partitions[second], step.name, position
                    edge = Edge(*ends, transport, way, binds)
                    edge.producer.outputs.append(edge)
                    edge.consumer.inputs.append(edge)
    for stage in partitions:
        stage.after = [other for name in awaited for other in stages[name]]
