"""A Graph: nodes, and how to run them."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, create_model, model_validator

from graphfarm.api.drone import Drone
from graphfarm.api.schedule import Schedule
from graphfarm.api.values import Duration, Name, ObjectName, Priority
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import did_you_mean
from graphfarm_nodes.registry import NODE_TYPES
from graphfarm_nodes.settings import Settings

MOST_NODES = 2000  # keeps a run's status within what the API server stores
MOST_PARTITIONS = 64
Transport = Literal["Stream", "Volume"]


class NodeFields(Settings):
    name: Name = Field(description="Letters, digits, `-` and `_`.")
    from_: list[str] = Field([], alias="from", description="Its inputs: `node` or `node.port` each.")
    after: list[str] = Field([], description="Nodes that must finish first. A sink has finished once it has committed.")
    transport: Transport | None = Field(None, description="For its outputs, in place of the Graph's.")
    drone: Drone | None = Field(None, description="Merged over the Graph's.")
    retries: int | None = Field(None, ge=0, le=100, description="In place of the Graph's.")
    timeout: Duration | None = Field(None, description="In place of the Graph's.")
    parallelism: int | None = Field(
        None, ge=1, le=MOST_PARTITIONS, description="How many partitions it runs as, each a task for one drone."
    )
    partition_by: list[str] = Field(
        [], description="For `python` and `exec` with `parallelism`: rows that agree in these columns stay together."
    )
    keep: bool = Field(False, description="Stores its outputs on the volume for as long as the run exists.")

    @property
    def type(self) -> NodeType:
        return self._types()[0]

    def _types(self) -> list[NodeType]:
        return [settings for name in NODE_TYPES if (settings := getattr(self, name)) is not None]

    @model_validator(mode="after")
    def _has_one_type(self) -> Self:
        names = [settings.type_name() for settings in self._types()]
        if not names:
            raise ValueError(
                f"a node needs a type, with at least {{}} for its settings: one of {', '.join(NODE_TYPES)}"
            )
        if len(names) > 1:
            raise ValueError(f"a node has one type, but this has {' and '.join(names)}; make it two nodes")
        return self


if TYPE_CHECKING:
    Node = NodeFields
else:
    _type_fields: dict[str, Any] = {
        name: (model | None, Field(None, description=model.__doc__.partition("\n")[0]))
        for name, model in NODE_TYPES.items()
    }
    Node = create_model("Node", __base__=NodeFields, **_type_fields)


class Parameter(Settings):
    name: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="`$name` in SQL, `${name}` in other settings.")
    default: str | None = Field(None, description="Without a default, each run must give a value.")


class Volume(Settings):
    claim_name: ObjectName = Field(description="A PersistentVolumeClaim in the Graph's namespace.")


class History(Settings):
    succeeded: int = Field(3, ge=0, description="Runs that succeeded.")
    failed: int = Field(3, ge=0, description="Runs that failed or were cancelled.")


class Output(Settings):
    name: Name = Field(description="The port's name.")
    from_: str = Field(alias="from", description="`node` or `node.port`.")


class GraphSpec(Settings):
    """Applying a Graph starts a run. Applying it again starts another if its nodes, parameters or volume changed."""

    nodes: list[Node] = Field(min_length=1, max_length=MOST_NODES, description="The steps, in any order.")
    parameters: list[Parameter] = Field([], description="Strings that a run can set.")
    volume: Volume | None = Field(None, description="Where relative paths start.")
    trigger: Literal["OnApply", "Manual"] = Field("OnApply", description="`Manual` runs only through a GraphRun.")
    schedule: Schedule | None = Field(None, description="Starts one run at each tick, and none on apply.")
    farm: ObjectName = Field("default", description="The Farm that it runs on.")
    threads: int | None = Field(None, ge=1, description="The most drones at once. The Farm's cap applies too.")
    priority: Priority = Field(0, description="Higher goes first. A run gains one for each minute that it waits.")
    transport: Transport = Field(
        "Stream",
        description="`Stream` passes records over gRPC and needs no shared storage. `Volume` passes them as files on "
        "the volume, each stage finishing before the next starts, which makes each a checkpoint.",
    )
    fuse: bool = Field(True, description="`false` makes every node a stage of its own, with its own row count.")
    drone: Drone = Field(Drone(), description="Merged over the chart's.")
    retries: int = Field(
        0,
        ge=0,
        le=100,
        description="Further attempts after a node's own failure. Lost pods are retried apart from this.",
    )
    timeout: Duration | None = Field(None, description="How long one attempt at a stage may take, such as `30m`.")
    on_failure: Literal["Stop", "Continue"] = Field(
        "Stop", description="`Continue` lets regions that do not depend on the failed one finish."
    )
    max_concurrent_runs: int = Field(1, ge=1, description="Further runs of this Graph queue in order.")
    history: History = Field(History(), description="How many finished runs it keeps of those that it started.")
    inputs: list[Name] = Field([], description="Makes it a composite for `use`: names that its nodes can read from.")
    outputs: list[Output] = Field([], description="The ports of a node that uses it. The first is the default.")

    @property
    def runs_on_apply(self) -> bool:
        return self.trigger == "OnApply" and not (self.inputs or self.schedule)

    @model_validator(mode="after")
    def _schedule_can_start_it(self) -> Self:
        if not self.schedule:
            return self
        if self.inputs or self.trigger == "Manual":
            raise ValueError("a schedule does not go with inputs or with trigger: Manual; to pause it, set suspend")
        declared = {parameter.name: parameter.default for parameter in self.parameters}
        for name in (given := [parameter.name for parameter in self.schedule.parameters]):
            if name not in declared:
                raise ValueError(f"its schedule gives the unknown parameter '{name}'{did_you_mean(name, declared)}")
        if missing := [name for name, default in declared.items() if default is None and name not in given]:
            raise ValueError(f"its schedule gives no value, and there is no default, for: {', '.join(missing)}")
        return self
