"""A plan as text, as JSON and as a Mermaid flowchart."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from graphfarm.compiler.plan import Edge, Plan, Stage


def as_text(name: str, plan: Plan) -> str:
    """The partitions of a stage that are in one region share their lines."""
    lines = [f"{name}: {len(plan.steps)} nodes, {len(plan.stages)} stages, {len(plan.regions)} regions"]
    numbers = {region: number for number, region in enumerate(plan.regions, 1)}
    for region, number in numbers.items():
        needs = ", ".join(str(numbers[needed]) for needed in region.needs)
        lines.append(f"region {number}" + (f", after {needs}" if needs else ""))
        for _, partitions in groupby(region.stages, lambda stage: stage.root.name):
            lines += _stage_lines(list(partitions))
    return "\n".join(lines)


def _stage_lines(partitions: Sequence[Stage]) -> Iterator[str]:
    stage = partitions[0]
    steps, count = ", ".join(f"{step.name} ({step.type.type_name()})" for step in stage.steps), stage.root.partitions
    numbers = ", ".join(f"#{each.partition}" for each in partitions)
    which = "" if count == 1 else f", in {count} partitions" if len(partitions) == count else f", {numbers} of {count}"
    yield f"  stage {steps}{which}"
    for edge in {(edge.step, edge.position): edge for edge in stage.inputs}.values():
        routing = f", {how}" if (how := _routing(edge)) else ""
        yield f"    from {edge.producer.root.name}.{edge.port} by {edge.transport}{routing}"
    yield from dict.fromkeys(f"    after {other.root.name}" for other in stage.after)


def _routing(edge: Edge) -> str | None:
    route, producers, consumers = edge.source.route, edge.producer.root.partitions, edge.consumer.root.partitions
    order = " in order" if route.in_order else ""
    if consumers == 1:
        return f"gathered{order}" if producers > 1 else None
    match route.way:
        case "HASH":
            return f"shuffled by {', '.join(route.keys) or 'all columns'}"
        case "COLUMN":
            return "shuffled by range"
        case "ALL":
            return "broadcast"
    return "one to one" if producers == consumers else f"shared out{order}"


def as_json(name: str, plan: Plan) -> str:
    def describe_input(edge: Edge) -> dict[str, object]:
        how = _routing(edge)
        source = {"stage": edge.producer.name, "port": edge.port, "node": edge.step, "transport": edge.transport}
        return {**source, **({"routing": how} if how else {})}

    def describe(stage: Stage) -> dict[str, object]:
        count = stage.root.partitions
        return {
            "name": stage.name,
            **({"partition": stage.partition, "partitions": count} if count > 1 else {}),
            "region": stage.region.name,
            "nodes": [{"name": step.name, "type": step.type.type_name()} for step in stage.steps],
            "inputs": list(map(describe_input, stage.inputs)),
            "after": [other.name for other in stage.after],
        }

    regions = [{"name": region.name, "needs": [other.name for other in region.needs]} for region in plan.regions]
    return json.dumps({"name": name, "stages": list(map(describe, plan.stages)), "regions": regions}, indent=2)


def as_mermaid(name: str, plan: Plan) -> str:
    """Each box is a stage. Edges between stages are thick for Stream, and dotted for Volume and for `after`."""
    stages = [stage for stage in plan.stages if not stage.partition]
    steps = [step for stage in stages for step in stage.steps]
    ids = {step.name: f"n{number}" for number, step in enumerate(steps)}
    arrows = {(edge.step, edge.position): "==>" if edge.transport == "Stream" else "-.->" for edge in plan.edges}
    lines = ["flowchart LR", f"  %% {name}"]
    for stage in stages:
        nodes = [f'    {ids[step.name]}["{step.name}<br>{step.type.type_name()}"]' for step in stage.steps]
        title = f"{stage.root.partitions} partitions" if stage.root.partitions > 1 else " "
        lines += [f'  subgraph s{stage.index}["{title}"]', *nodes, "  end"]
    for step in steps:
        for position, source in enumerate(step.inputs):
            port = "" if source.port == "out" else f'|"{source.port}"|'
            lines.append(f"  {ids[source.node]} {arrows.get((step.name, position), '-->')}{port} {ids[step.name]}")
        lines += [f"  {ids[other]} -.->|after| {ids[step.name]}" for other in sorted(step.after)]
    return "\n".join(lines)


STYLES = {"text": as_text, "json": as_json, "mermaid": as_mermaid}
