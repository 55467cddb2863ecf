"""What operator and drones say to each other."""

PROTOCOL = 3
"""Checked when a drone connects. Raise it with any change that an older peer would misread."""

OPERATOR_HOST = "operator.graphfarm"
DRONE_HOST = "drone.graphfarm"
"""The names in certificates. Peers are dialled by address, and trusted for who signed them."""

CHANNEL_OPTIONS = (
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.so_reuseport", 0),
    ("grpc.http2.max_frame_size", 2**22),
    # Notice a peer that has frozen or been cut off.
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.max_ping_strikes", 0),
)

FETCH = "/graphfarm.Exchange/Fetch"
END_MARK_TRAILER = "end-mark-bin"

SCRATCH = ".graphfarm"
"""The folder for temporary files, at the top of a volume."""

KEPT, STATE = f"{SCRATCH}-kept", f"{SCRATCH}-state"
"""The folders beside it, for kept outputs and for what Graphs remember from run to run."""

KEPT_BY = "kept/"
"""In a sweep, it goes before a run to mean its kept outputs."""
