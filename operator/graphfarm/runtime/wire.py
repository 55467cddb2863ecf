"""Translates between the scheduler's terms and the protocol's."""

from collections import defaultdict
from collections.abc import Mapping

from graphfarm.compiler.plan import Stage, Step, digest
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
    reader = () if edge.transport == "Volume" else (edge.step, edge.position)
    name = f"{of.attempt}-{digest(edge.producer.name, edge.port, *reader)}"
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
    for source, holder in start.inputs.items():
        address = "" if holder in (None, start.drone) else addresses[str(holder)]
        steps[source.edge.step].inputs[source.edge.position].spool.CopyFrom(spool(source, address))
    message.steps.extend(steps.values())
    outputs: defaultdict[str, dict[str, pb.Spool]] = defaultdict(dict)
    for edge in stage.outputs:
        written = spool(Spool(edge, attempt))
        outputs[edge.port][written.name] = written
    message.outputs.extend(pb.Output(port=port, spools=spools.values()) for port, spools in outputs.items())
    return message


def _step(step: Step, stage: Stage) -> pb.Step:
    demand = stage.demands[step.name]
    return pb.Step(
        name=step.name,
        type=step.type.type_name(),
        settings=step.type.model_dump_json(exclude_unset=True),
        inputs=[pb.Input(label=source.label, node=source.node, port=source.port) for source in step.inputs],
        demand=pb.Demand(all=demand.columns is None, columns=demand.columns, interpreted=demand.interpreted),
        parameters=step.parameters,
    )
