"""Turns a Graph into a Plan.

`expansion` resolves names and composites, `partitions` splits nodes, `records` adds what outlasts a run, `stages`
fuses, and `regions` groups.
"""

from collections.abc import Mapping

from graphfarm.api.graph import GraphSpec
from graphfarm.compiler.expansion import Library, expand
from graphfarm.compiler.parameters import resolve, sketch
from graphfarm.compiler.partitions import partition
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.records import keeping_first, pointers
from graphfarm.compiler.regions import group
from graphfarm.compiler.stages import fuse


def compile_graph(graph: GraphSpec, parameters: Mapping[str, str] | None, library: Library) -> Plan:
    """Raises ManifestError. Without `parameters`, it checks a graph whose required values are not known yet."""
    values = sketch(graph) if parameters is None else resolve(graph, parameters)
    expanded = keeping_first(expand(graph, values, library))
    nodes, steps = [step for step in expanded if step.name == step.node], partition(expanded)
    stages = fuse([*steps, *pointers(nodes, steps, graph)], graph)
    places = {step.name: stage.index for stage in stages for step in stage.steps}
    return Plan(stages, group(stages), sorted(nodes, key=lambda node: places[node.name]))
