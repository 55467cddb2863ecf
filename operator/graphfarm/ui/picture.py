"""A plan, and what a status says of it, as the nodes and edges that the page draws."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from graphfarm.api.status import GraphRunStatus, OutputStatus
from graphfarm.client.runs import bottleneck
from graphfarm.compiler.plan import Plan, Step
from graphfarm_nodes.splitting import node_of

Json = dict[str, Any]

_LONGEST_SUMMARY = 60


def picture(plan: Plan, status: GraphRunStatus | None, outputs: Sequence[OutputStatus]) -> Json:
    """Without a status, nodes have no phase. Each node comes after those that it depends on."""
    reports = {node.name: node.model_dump(exclude_none=True) for node in status.nodes} if status else {}
    by_name = {output.name: output for output in outputs}
    nodes = [
        _node(plan, step, by_name) | ({"phase": "Pending"} if status else {}) | reports.get(step.name, {})
        for step in plan.steps
    ]
    given = dict.fromkeys(source.label for step in plan.steps for source in step.inputs if not source.node)
    inputs = [{"name": name, "type": "input", "stages": [], "kept": []} for name in given]  # those of a composite
    return {"nodes": [*inputs, *nodes], "edges": list(_edges(plan, status)), "stages": len(plan.stages)}


def accused(problem: str) -> list[str]:
    """The nodes that a manifest's errors, or a failed run's message, begin with."""
    return re.findall(r"^(?:.*?:\d+: )?node '([^']+)'", problem, re.MULTILINE)


def _node(plan: Plan, step: Step, outputs: dict[str, OutputStatus]) -> Json:
    stages = plan.stages_of[step.name]
    own = [outputs[stage.output] for stage in stages if stage.output in outputs and stage.root.node == step.name]
    settings = step.type.model_dump(mode="json", exclude_unset=True, warnings=False)
    overrides = step.overrides
    extras = {
        "transport": overrides.transport,
        "drone": overrides.drone and overrides.drone.model_dump(mode="json", exclude_unset=True),
        "retries": overrides.retries,
        "timeout": overrides.timeout,
        "parallelism": step.partitions if step.partitions > 1 else None,
        "partitionBy": list(step.partition_by) or None,
        "keep": any(stage.keeps for stage in stages) or None,
    }
    whole = {step.type.type_name(): settings} | {key: value for key, value in extras.items() if value is not None}
    return {
        "name": step.name,
        "type": step.type.type_name(),
        "summary": _summary(settings),
        "settings": yaml.dump(whole, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000),
        "stages": list(dict.fromkeys(stage.root.name for stage in stages if not stage.keeps)),
        "partitions": step.partitions,
        "kept": [{"name": output.name, "rows": output.rows} for output in own if output.is_kept],
        "target": next((output.target for output in own if not output.is_kept), None),
    }


def _summary(settings: Json) -> str:
    """The setting that best tells a node from others of its type. Code is too long to."""
    value = settings.get("path") or next((each for key, each in settings.items() if key != "code"), "")
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if isinstance(value, dict) else str(value)
    return " ".join(text.split())[:_LONGEST_SUMMARY]


def _edges(plan: Plan, status: GraphRunStatus | None) -> Iterator[Json]:
    transports = {(edge.producer.root.node, node_of(edge.step)): edge.transport for edge in plan.edges}
    traffic = {(edge.from_, edge.to): edge for edge in status.edges} if status else {}
    slowest = bottleneck(status, plan) if status else None
    for step in plan.steps:
        for node, port in dict.fromkeys((source.node or source.label, source.port) for source in step.inputs):
            edge: Json = {"from": node, "port": port, "to": step.name}
            edge["kind"] = transports.get((node, step.name), "fused" if node in plan.stages_of else "input")
            if figures := traffic.get((f"{node}.{port}", step.name)):
                edge |= figures.model_dump(exclude={"from_", "to"}) | {"isBottleneck": figures is slowest}
            yield edge
        for node in sorted(name for name in step.after if name in plan.stages_of):  # not the compiler's own steps
            yield {"from": node, "port": None, "to": step.name, "kind": "after"}


class _Dumper(yaml.CSafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        """Code and queries keep their lines."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
