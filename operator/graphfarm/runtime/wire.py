"""Translates between the scheduler's terms and the protocol's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from graphfarm.compiler.plan import Edge, Stage, Step, digest
from graphfarm.scheduler.actions import Spool, Start
from graphfarm.scheduler.facts import Flow, Job, Outcome, Result, Task, Traffic, Verb
from graphfarm_nodes.types.read import Read
from graphfarm_proto import STATE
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
        traffic=traffic_of(message.traffic),
        seal=message.seal,
        receipt=message.receipt,
        scratch_runs=tuple(message.scratch_runs),
    )


def storage(job: Job) -> pb.Storage:
    lineage, state = job.lineage, f"{STATE}/{job.namespace}/{job.graph}"
    return pb.Storage(
        kept=lineage.kept,
        kept_before=lineage.kept_before,
        state=state,
        origin=lineage.origin,
        is_overtaken=lineage.is_overtaken,
    )


def traffic_of(message: pb.Traffic) -> Traffic:
    """By channel: a spool's name without its attempt."""
    written = {
        name.partition("-")[2]: Flow(flow.rows, flow.bytes, flow.unread, flow.rows_per_second)
        for name, flow in message.written.items()
    }
    return Traffic(written, {name.partition("-")[2]: size for name, size in message.read.items()})


def channel_name(edge: Edge) -> str:
    return digest(*edge.channel)


def spool(of: Spool, address: str = "") -> pb.Spool:
    edge = of.edge
    name = f"{of.attempt}-{channel_name(edge)}"
    return pb.Spool(name=name, on_volume=edge.transport == "Volume", address=address)


def task(start: Start, addresses: Mapping[str, str]) -> pb.Task:
    job, plan, attempt = start.job, start.job.plan, start.task.attempt
    message = pb.Task(id=task_id(start.task), dead_runs=start.dead_runs)
    if start.task.verb is Verb.SWEEP:
        own = (stage for stage in plan.stages if stage.output and stage.kind.name == start.kind)
        message.steps.extend(_step(stage.root, stage, job) for stage in own)
        return message
    stage = plan.by_name[start.task.stage]
    if stage.is_sink or stage.keeps:
        message.staged = f"{attempt}-{digest(stage.name)}"
        message.follows_pointer = stage.name in plan.behind_pointers
    if start.task.verb is Verb.CHECK and (output := job.finished_before[stage.name].output):
        message.receipt = output.receipt
    is_root_only = start.task.verb is Verb.COMMIT or job.verifies
    steps = {step.name: _step(step, stage, job) for step in ([stage.root] if is_root_only else stage.steps)}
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


def _step(step: Step, stage: Stage, job: Job) -> pb.Step:
    demand, kept = stage.demands[step.name], job.lineage.sources.get(step.name)
    settings = Read.model_validate({"path": kept}) if kept else step.type
    return pb.Step(
        name=step.name,
        type=step.type.type_name(),
        settings=settings.model_dump_json(exclude_unset=True),
        inputs=[
            pb.Input(label=source.label, node=source.node, port=source.port, any_order=not source.route.in_order)
            for source in step.inputs
        ],
        demand=pb.Demand(all=demand.columns is None, columns=demand.columns, interpreted=demand.interpreted),
        parameters=step.parameters,
        partition=pb.Partition(number=stage.partition, count=step.partitions) if step.partitions > 1 else None,
    )
