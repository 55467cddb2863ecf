"""A plan as text, as JSON and as a Mermaid flowchart."""

import json

from graphfarm.compiler.plan import Plan, Stage


def as_text(name: str, plan: Plan) -> str:
    lines = [f"{name}: {len(plan.steps)} nodes, {len(plan.stages)} stages, {len(plan.regions)} regions"]
    numbers = {region: number for number, region in enumerate(plan.regions, 1)}
    for region, number in numbers.items():
        needs = ", ".join(str(numbers[needed]) for needed in region.needs)
        lines.append(f"region {number}" + (f", after {needs}" if needs else ""))
        for stage in region.stages:
            lines.append("  stage " + ", ".join(f"{step.name} ({step.type.type_name()})" for step in stage.steps))
            lines += [f"    from {edge.producer.name}.{edge.port} by {edge.transport}" for edge in stage.inputs]
            lines += [f"    after {other.name}" for other in stage.after]
    return "\n".join(lines)


def as_json(name: str, plan: Plan) -> str:
    def describe(stage: Stage) -> dict[str, object]:
        return {
            "name": stage.name,
            "region": stage.region.name,
            "nodes": [{"name": step.name, "type": step.type.type_name()} for step in stage.steps],
            "inputs": [
                {"stage": edge.producer.name, "port": edge.port, "node": edge.step, "transport": edge.transport}
                for edge in stage.inputs
            ],
            "after": [other.name for other in stage.after],
        }

    regions = [{"name": region.name, "needs": [other.name for other in region.needs]} for region in plan.regions]
    return json.dumps({"name": name, "stages": list(map(describe, plan.stages)), "regions": regions}, indent=2)


def as_mermaid(name: str, plan: Plan) -> str:
    """Each box is a stage. Edges between stages are thick for Stream, and dotted for Volume and for `after`."""
    ids = {step.name: f"n{number}" for number, step in enumerate(plan.steps)}
    arrows = {(edge.step, edge.position): "==>" if edge.transport == "Stream" else "-.->" for edge in plan.edges}
    lines = ["flowchart LR", f"  %% {name}"]
    for stage in plan.stages:
        nodes = [f'    {ids[step.name]}["{step.name}<br>{step.type.type_name()}"]' for step in stage.steps]
        lines += [f'  subgraph s{stage.index}[" "]', *nodes, "  end"]
    for step in plan.steps:
        for position, source in enumerate(step.inputs):
            port = "" if source.port == "out" else f'|"{source.port}"|'
            lines.append(f"  {ids[source.node]} {arrows.get((step.name, position), '-->')}{port} {ids[step.name]}")
        lines += [f"  {ids[other]} -.->|after| {ids[step.name]}" for other in sorted(step.after)]
    return "\n".join(lines)


STYLES = {"text": as_text, "json": as_json, "mermaid": as_mermaid}
