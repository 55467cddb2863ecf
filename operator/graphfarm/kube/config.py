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

    @property
    def porter(self) -> dict[str, object]:
        """What a user's commands need of all this for a pod that mounts a volume as drones do."""
        placing = {"image", "service_account_name", "image_pull_secrets", "tolerations", "node_selector"}
        return self.drone.model_dump(include=placing, exclude_defaults=True) | {
            "securityContext": self.security_context
        }
