"""`graphfarm run`."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.cli.display import Display, open_display, table
from graphfarm.cli.errors import RUN_FAILED
from graphfarm.files.manifests import PlannedRun
from graphfarm.local.farm import open_farm
from graphfarm.local.processes import Processes
from graphfarm_nodes.types.write import Write


def run_locally(processes: Processes, runs: Sequence[PlannedRun], data: Path | None, threads: int | None) -> None:
    """One after another, up to the first that does not succeed."""
    threads = threads or max(os.cpu_count() or 1, *(len(run.plan.kinds) for run in runs))
    if not asyncio.run(_run_all(processes, runs, data, threads)):
        sys.exit(RUN_FAILED)


async def _run_all(processes: Processes, runs: Sequence[PlannedRun], data: Path | None, threads: int) -> bool:
    display: Display
    async with open_farm(processes, threads, lambda line: display.say(line)) as farm:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, farm.cancel_all, "it was interrupted")
        for run in runs:
            start, folder = time.monotonic(), data or run.folder
            with open_display() as display:
                status = await farm.run(run.name, run.graph, run.plan, folder, display.show)
            drones = f"{processes.taken} {'drone' if processes.taken == 1 else 'drones'}"
            _summarise(run, status, folder, f"{time.monotonic() - start:.2f} s, with {drones}")
            if status.phase is not Phase.SUCCEEDED:
                break
    return status.phase is Phase.SUCCEEDED


def _summarise(run: PlannedRun, status: GraphRunStatus, folder: Path, cost: str) -> None:
    click.echo(table(status.nodes), color=False if os.environ.get("NO_COLOR") else None)
    for step, node in zip(run.plan.steps, status.nodes, strict=True):
        if isinstance(step.type, Write) and node.phase == "Succeeded":
            click.echo(f"Wrote {node.rows:,} {'row' if node.rows == 1 else 'rows'} to {folder / step.type.path}")
    if status.phase is Phase.SUCCEEDED:
        click.echo(f"{run.name} succeeded in {cost}")
    else:
        outcome = "failed" if status.phase is Phase.FAILED else "was cancelled"
        click.echo(f"{run.name} {outcome}: {status.ledger.cause if status.ledger else status.message}", err=True)
