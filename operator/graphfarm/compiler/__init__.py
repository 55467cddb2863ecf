"""Turns a Graph into a Plan: `expansion` resolves names and composites, `stages` fuses, `regions` groups."""

from collections.abc import Mapping

from graphfarm.api.graph import GraphSpec
from graphfarm.compiler.expansion import Library, expand
from graphfarm.compiler.parameters import resolve, sketch
from graphfarm.compiler.plan import Plan
from graphfarm.compiler.regions import group
from graphfarm.compiler.stages import fuse


def compile_graph(graph: GraphSpec, parameters: Mapping[str, str] | None, library: Library) -> Plan:
    """Raises ManifestError. Without `parameters`, it checks a graph whose required values are not known yet."""
    values = sketch(graph) if parameters is None else resolve(graph, parameters)
    return group(fuse(expand(graph, values, library), graph))
