"""A GraphRun: one execution of a Graph."""

from pydantic import Field

from graphfarm.api.values import ObjectName, Priority
from graphfarm_nodes.settings import Settings

_FIXED = ("graph", "parameters", "farm", "threads", "priority", "retry", "verify")


class Retry(Settings):
    of: ObjectName = Field(description="A finished GraphRun of the same Graph.")
    latest: bool = Field(False, description="Whether to take the Graph as it is now, rather than that run's snapshot.")


class GraphRunSpec(Settings):
    """One execution of a Graph, as the Graph was when the run was made. Only `cancel` can change."""

    model_config = Settings.model_config | {
        "json_schema_extra": {
            "x-kubernetes-validations": [
                {
                    "rule": f"has(self.{field}) == has(oldSelf.{field}) && (!has(self.{field}) || "
                    f"self.{field} == oldSelf.{field})",
                    "message": f"{field} cannot change; make a new GraphRun",
                }
                for field in _FIXED
            ]
        }
    }

    graph: ObjectName = Field(description="A Graph in this namespace. The run waits for one that is not there yet.")
    parameters: dict[str, str] = Field({}, max_length=1000, description="Values for the Graph's parameters.")
    farm: ObjectName | None = Field(None, description="In place of the Graph's.")
    threads: int | None = Field(None, ge=1, description="In place of the Graph's.")
    priority: Priority | None = Field(None, description="In place of the Graph's.")
    retry: Retry | None = Field(None, description="Leaves out what another run has done, where nothing has changed.")
    verify: ObjectName | None = Field(
        None, description="A finished GraphRun of the same Graph. This one then runs no node, but checks its outputs."
    )
    cancel: bool = Field(False, description="Stops the run. A region that has begun to commit still completes.")
