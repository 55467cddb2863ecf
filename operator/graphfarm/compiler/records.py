"""Orders the steps that leave something for later: kept outputs before their readers, and pointers after all else."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, Problem
from graphfarm.compiler.plan import Step
from graphfarm_nodes.rounds.records import Keep, Pointer


def keeping_first(steps: Sequence[Step]) -> list[Step]:
    """So that the rows that made a node fail are there to be looked at."""
    keeps: defaultdict[str, list[str]] = defaultdict(list)
    for step in steps:
        if isinstance(step.type, Keep):
            keeps[step.inputs[0].node].append(step.name)

    def waiting(step: Step) -> Step:
        awaited = [name for source in step.inputs for name in keeps.get(source.node, ())]
        return replace(step, after=step.after.union(awaited)) if awaited and not isinstance(step.type, Keep) else step

    return list(map(waiting, steps))


def pointers(nodes: Sequence[Step], steps: Sequence[Step], graph: GraphSpec) -> list[Step]:
    read = {source.node for step in steps for source in step.inputs}
    ends = frozenset(step.name for step in steps if step.type.is_sink or step.name not in read)
    remembering = [node for node in nodes if node.type.has_pointer]
    if remembering and graph.max_concurrent_runs > 1:
        message = "each run starts from what the one before has left, so maxConcurrentRuns must be 1"
        raise ManifestError(Problem(("spec", "maxConcurrentRuns"), message, remembering[0].name))
    return [
        Step(f"{node.name}:pointer", Pointer.model_construct(of=cast("Any", node.type)), (), ends, node.overrides, {})
        for node in remembering
    ]
