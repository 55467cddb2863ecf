"""Keeps a drone connected to whichever operator is active."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

import grpc

from graphfarm_drone.supervisor import Supervisor
from graphfarm_proto import CHANNEL_OPTIONS, OPERATOR_HOST, PROTOCOL
from graphfarm_proto.control_pb2 import Hello, Report
from graphfarm_proto.control_pb2_grpc import ControlStub

_PAUSE = 0.2
_OPTIONS = (
    *CHANNEL_OPTIONS,
    ("grpc.ssl_target_name_override", OPERATOR_HOST),
    ("grpc.min_reconnect_backoff_ms", 2000),  # this is gRPC's time-out for connecting
)


@dataclass(frozen=True)
class Link:
    operator: str  # a gRPC target, which may list several addresses
    authority: str  # who has signed its certificate
    drone: str
    token_file: str
    patience: float  # how long the drone goes on without an operator

    def serve(self, supervisor: Supervisor) -> str | None:
        """Returns when the drone should end, with the reason if it was not told to."""
        heard_at = time.monotonic()
        while True:
            reports: SimpleQueue[Report | None] = SimpleQueue()
            hello = Hello(protocol=PROTOCOL, drone=self.drone, token=Path(self.token_file).read_text())
            supervisor.greet(hello, reports.put)
            credentials = grpc.ssl_channel_credentials(self.authority.encode())
            was_connected = False
            with grpc.secure_channel(self.operator, credentials, _OPTIONS) as channel:
                orders = ControlStub(channel).Work(iter(reports.get, None))
                try:
                    for order in orders:
                        if order.HasField("stop"):
                            return None
                        was_connected = True
                        supervisor.obey(order)
                except grpc.RpcError:
                    if orders.code() in (grpc.StatusCode.PERMISSION_DENIED, grpc.StatusCode.FAILED_PRECONDITION):
                        return str(orders.details())
                finally:
                    reports.put(None)
            if was_connected:
                heard_at = time.monotonic()
                print("Lost the operator; calling again", file=sys.stderr)
            if time.monotonic() - heard_at >= self.patience:
                return f"no operator answers at {self.operator}: {orders.details()}"
            time.sleep(_PAUSE)
