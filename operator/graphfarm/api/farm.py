"""A Farm: a set of servers, and how many drones each may hold."""

from typing import Self

from pydantic import Field, model_validator

from graphfarm.api.values import Delay, ObjectName
from graphfarm_nodes.settings import Settings

_NAME_OR_SELECTOR = "give either name or selector"


class ServerRule(Settings):
    model_config = Settings.model_config | {
        "json_schema_extra": {
            "x-kubernetes-validations": [{"rule": "has(self.name) != has(self.selector)", "message": _NAME_OR_SELECTOR}]
        }
    }

    name: ObjectName | None = Field(None, description="One server, by the name of its Kubernetes node.")
    selector: dict[str, str] | None = Field(None, description="All servers with these labels; `{}` matches any.")
    threads: int = Field(ge=0, description="The most drones of this Farm on each such server.")

    @model_validator(mode="after")
    def _names_servers_one_way(self) -> Self:
        if (self.name is None) == (self.selector is None):
            raise ValueError(_NAME_OR_SELECTOR)
        return self


class FarmSpec(Settings):
    """A set of servers, each with a quota of threads. A thread holds one drone."""

    servers: list[ServerRule] = Field(max_length=5000, description="The first entry that matches a server applies.")
    threads_per_run: int | None = Field(None, ge=1, description="The most drones that one run may have.")
    namespaces: list[str] | None = Field(None, description="Who may use it. By default, every namespace.")
    keep_warm: Delay = Field("0s", description="How long an idle drone waits for another run of its namespace.")
