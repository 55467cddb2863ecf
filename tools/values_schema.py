"""Writes the schema of the chart's values, which share models with the resources. Run it with `make generate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from graphfarm.api.drone import Drone, Reference, Resources, Toleration
from graphfarm.api.farm import FarmSpec
from graphfarm.api.values import ObjectName
from graphfarm_nodes.settings import Settings

FILE = Path(__file__).parent.parent / "charts/graphfarm/values.schema.json"

Labels = dict[str, str]


class Image(Settings):
    repository: str
    tag: str | int  # as `--set` reads digits
    pull_policy: Literal["Always", "IfNotPresent", "Never"]


class Operator(Settings):
    replicas: int = Field(ge=0)
    resources: Resources = Resources()
    image_pull_secrets: list[Reference]
    node_selector: Labels
    tolerations: list[Toleration]


class DefaultFarm(Settings):
    create: bool
    spec: FarmSpec


class NetworkPolicy(Settings):
    enabled: bool
    drone_namespaces: list[ObjectName]


class Extra(Settings):
    enabled: bool
    labels: Labels = Field({})


class Dashboard(Extra):
    namespace: str
    annotations: Labels


class ServiceMonitor(Extra):
    interval: Annotated[str, Field(pattern=r"^([0-9]+(ms|s|m|h))+$")]


class PrometheusRule(Extra):
    stuck_after_seconds: PositiveInt
    overdue_after_seconds: PositiveInt


class Monitoring(Settings):
    dashboard: Dashboard
    service_monitor: ServiceMonitor
    prometheus_rule: PrometheusRule


class Values(Settings):
    image: Image
    operator: Operator
    drone: Drone
    drone_security_context: dict[str, object] = Field({})  # the API server checks it
    drone_start_deadline: Annotated[str, Field(pattern=r"^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$")]
    farm: DefaultFarm
    network_policy: NetworkPolicy
    monitoring: Monitoring
    global_: dict[str, object] = Field({}, alias="global")  # Helm adds it to a subchart


def generated() -> str:
    schema = {"$schema": "http://json-schema.org/draft-07/schema#"} | Values.model_json_schema()
    return json.dumps(schema, indent=1) + "\n"


if __name__ == "__main__":
    FILE.write_text(generated())
