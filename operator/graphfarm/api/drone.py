"""The parts of a drone's pod that a Graph may set. Nothing here can reach a host or another namespace."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from graphfarm.api.values import ObjectName, Quantity, amount
from graphfarm_nodes.settings import Settings


class Resources(Settings):
    requests: dict[str, Quantity] = Field({}, description="What a server must have free, as in a pod.")
    limits: dict[str, Quantity] = Field({}, description="The most a drone may use. Queries spill to stay within it.")


class Reference(Settings):
    name: ObjectName = Field(description="Its name, in the Graph's namespace.")


class Source(Reference):
    optional: bool | None = Field(None, description="Whether the drone may start without it.")


class KeySource(Source):
    key: str = Field(description="The key that holds the value.")


class ValueSource(Settings):
    secret_key_ref: KeySource | None = Field(None, description="A key of a Secret.")
    config_map_key_ref: KeySource | None = Field(None, description="A key of a ConfigMap.")


class Variable(Settings):
    name: str = Field(min_length=1, description="The variable's name.")
    value: str | None = Field(None, description="Its value, as in a pod.")
    value_from: ValueSource | None = Field(None, description="Where its value comes from.")


class Variables(Settings):
    prefix: str | None = Field(None, description="Put before each name.")
    secret_ref: Source | None = Field(None, description="A Secret whose keys become variables.")
    config_map_ref: Source | None = Field(None, description="A ConfigMap whose keys become variables.")


class Toleration(Settings):
    key: str | None = Field(None, description="The taint's key; none matches all.")
    operator: Literal["Equal", "Exists"] = Field("Equal", description="Whether the value must match too.")
    value: str | None = Field(None, description="The taint's value.")
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = Field(None, description="None matches all.")
    toleration_seconds: int | None = Field(None, description="How long a NoExecute taint is tolerated.")


class Mount(Settings):
    path: str = Field(pattern=r"^/.+", description="Where it appears in the drone: an absolute path.")
    claim_name: ObjectName | None = Field(None, description="A PersistentVolumeClaim to mount.")
    config_map: ObjectName | None = Field(None, description="A ConfigMap to mount.")
    secret: ObjectName | None = Field(None, description="A Secret to mount.")
    read_only: bool = Field(False, description="Whether a claim is mounted read-only.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.claim_name, self.config_map, self.secret].count(None) != 2:
            raise ValueError("give exactly one of claimName, configMap and secret")
        return self


class Drone(Settings):
    image: str | None = Field(None, description="graphfarm's image, or one built on it.")
    resources: Resources | None = Field(None, description="CPU and memory of each drone.")
    spool_limit: Quantity | None = Field(None, description="The most that a drone holds on its disk for its readers.")
    env: list[Variable] = Field([], description="Environment variables, as in a pod.")
    env_from: list[Variables] = Field([], description="Secrets and ConfigMaps to take variables from, as in a pod.")
    service_account_name: ObjectName | None = Field(None, description="Its API token is never mounted.")
    image_pull_secrets: list[Reference] = Field([], description="Secrets for pulling the images.")
    tolerations: list[Toleration] = Field([], description="Taints of servers that drones may run on.")
    node_selector: dict[str, str] = Field({}, description="Labels that a server must have.")
    mounts: list[Mount] = Field([], description="Further claims, ConfigMaps and Secrets.")

    @property
    def memory_bytes(self) -> int:
        """Its limit, or 0."""
        return int(amount(self.resources.limits.get("memory", 0) if self.resources else 0))

    @property
    def spool_bytes(self) -> int:
        return int(amount(self.spool_limit or 0))

    def over(self, base: "Drone") -> "Drone":
        """Maps merge and lists add up. A variable or mount replaces the one of the same name or path."""
        merged = _merge(base.model_dump(exclude_defaults=True), self.model_dump(exclude_defaults=True))
        for field, key in (("env", "name"), ("mounts", "path")):
            merged[field] = list({item[key]: item for item in merged.get(field, ())}.values())
        return Drone.model_validate(merged)


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, dict):
        return base | {key: _merge(base.get(key), value) for key, value in over.items()}
    if isinstance(base, list):
        return [item for item in base if item not in over] + over
    return over
