"""Compiles a Graph's spec, given as YAML."""

from collections.abc import Mapping

import yaml

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import validate
from graphfarm.api.yaml_dialect import KubectlLoader
from graphfarm.compiler import compile_graph
from graphfarm.compiler.plan import Plan


def spec(text: str) -> GraphSpec:
    return validate(GraphSpec, yaml.load(text, KubectlLoader))


def plan(text: str, library: Mapping[str, str] | None = None, /, **parameters: str) -> Plan:
    return compile_graph(spec(text), parameters, {name: spec(graph) for name, graph in (library or {}).items()})


def stages(compiled: Plan) -> list[str]:
    return [" ".join(step.name for step in stage.steps) for stage in compiled.stages]


def regions(compiled: Plan) -> list[str]:
    """Each as the roots of its stages."""
    return [" ".join(stage.name for stage in region.stages) for region in compiled.regions]
