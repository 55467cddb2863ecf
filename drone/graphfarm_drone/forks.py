"""Starts workers from a fork server that has imported the heavy libraries, and has not started gRPC."""

import multiprocessing
import multiprocessing.forkserver
from multiprocessing.connection import Connection
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")


def warm_up() -> None:
    """Returns at once, so that the supervisor's own imports run meanwhile."""
    CONTEXT.set_forkserver_preload(["graphfarm_drone.preload"])
    multiprocessing.forkserver.ensure_running()


def work(orders: Connection, log: Connection, spools: Path, temp: Path) -> None:
    from graphfarm_drone.worker import serve  # the supervisor never loads it

    serve(orders, log, spools, temp)
