"""What the chart tells the operator."""

from graphfarm.api.drone import Drone
from graphfarm.api.values import Duration
from graphfarm_nodes.settings import Settings

CONTROL_PORT = 7400
EXCHANGE_PORT = 7401
METRICS_PORT = 9090


class Config(Settings):
    namespace: str
    name: str  # of its Service, Lease and Secret
    drone: Drone  # what a Graph's settings are merged over
    image_pull_policy: str | None
    start_deadline: Duration
    security_context: dict[str, object]  # of drone pods
