"""Translates between the scheduler's terms and the protocol's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphfarm.compiler.plan import Edge, Stage, Step, digest
from graphfarm.scheduler.actions import Spool, Start
from graphfarm.scheduler.facts import Outcome, Result, Task, Verb
from graphfarm_proto import control_pb2 as pb


def task_id(task: Task) -> pb.TaskId:
    return pb.TaskId(verb=task.verb.name, stage=task.stage, attempt=task.attempt)


def task_of(message: pb.TaskId) -> Task:
    return Task(Verb(message.verb), message.stage, message.attempt)


def result_of(message: pb.Result) -> Result:
    return Result(
        task=task_of(message.id),
        outcome=Outcome(message.outcome),
        node=message.node,
        message=message.message,
        log=message.log,
        rows=message.rows,
        seconds=message.seconds,
        rejects=dict(message.rejects),
        seal=message.seal,
        scratch_runs=tuple(message.scratch_runs),
    )


def spool(of: Spool, address: str = "") -> pb.Spool:
    edge = of.edge
    name = f"{of.attempt}-{digest(*edge.channel)}"
    return pb.Spool(name=name, on_volume=edge.transport == "Volume", address=address)


def task(start: Start, addresses: Mapping[str, str]) -> pb.Task:
    plan, attempt = start.job.plan, start.task.attempt
    message = pb.Task(id=task_id(start.task), dead_runs=start.dead_runs)
    if start.task.verb is Verb.SWEEP:
        message.steps.extend(_step(stage.root, stage) for stage in plan.stages if stage.is_sink)
        return message
    stage = plan.by_name[start.task.stage]
    if stage.is_sink:
        message.staged = f"{attempt}-{digest(stage.name)}"
    steps = {
        step.name: _step(step, stage) for step in ([stage.root] if start.task.verb is Verb.COMMIT else stage.steps)
    }
    for source, holder in sorted(start.inputs.items(), key=lambda item: item[0].edge.producer.partition):
        address = "" if holder in (None, start.drone) else addresses[str(holder)]
        steps[source.edge.step].inputs[source.edge.position].spools.append(spool(source, address))
    message.steps.extend(steps.values())
    message.outputs.extend(_outputs(stage, attempt))
    return message


def _outputs(stage: Stage, attempt: int) -> Iterator[pb.Output]:
    """Readers that take all of a port's rows, or none, share one output."""
    groups: defaultdict[object, dict[object, Edge]] = defaultdict(dict)
    for edge in stage.outputs:
        reader = () if edge.way in ("ALL", "NONE") else (edge.step, edge.position)
        groups[edge.port, edge.way, reader][edge.channel] = edge
    for edges in groups.values():
        edge = next(iter(edges.values()))
        source = edge.source
        routing = pb.Routing(
            way=edge.way,
            keys=source.route.keys,
            are_expressions=source.route.are_expressions,
            reader=edge.step,
            label=source.label,
        )
        yield pb.Output(
            port=edge.port, routing=routing, spools=[spool(Spool(each, attempt)) for each in edges.values()]
        )


def _step(step: Step, stage: Stage) -> pb.Step:
    demand = stage.demands[step.name]
    return pb.Step(
        name=step.name,
        type=step.type.type_name(),
        settings=step.type.model_dump_json(exclude_unset=True),
        inputs=[
            pb.Input(label=source.label, node=source.node, port=source.port, any_order=not source.route.in_order)
            for source in step.inputs
        ],
        demand=pb.Demand(all=demand.columns is None, columns=demand.columns, interpreted=demand.interpreted),
        parameters=step.parameters,
        partition=pb.Partition(number=stage.partition, count=step.partitions) if step.partitions > 1 else None,
    )
