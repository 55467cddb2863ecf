"""The names of runs. One that a Graph starts is made only if its name is free, and so at most once."""

import secrets
from datetime import datetime

from graphfarm.compiler.plan import digest


def on_apply(graph: str, uid: str, generation: int) -> str:
    return f"{_stem(graph)}-{digest(uid, generation)[:6]}"


def on_tick(graph: str, tick: datetime) -> str:
    return f"{_stem(graph)}-{tick:%Y%m%d-%H%M}"


def on_submit(graph: str) -> str:
    return f"{graph[:52].rstrip('.-')}-{secrets.token_hex(5)}"


def _stem(graph: str) -> str:
    return graph if len(graph) < 240 else f"{graph[:220]}{digest(graph)}"
