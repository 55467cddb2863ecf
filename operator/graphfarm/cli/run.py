"""`graphfarm run`."""

import asyncio
import os
import signal
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from graphfarm.api.status import GraphRunStatus, Phase
from graphfarm.cli.display import Display, node_table, open_display, say_outputs
from graphfarm.cli.errors import RUN_FAILED
from graphfarm.cli.terminal import counted, say, say_styled
from graphfarm.client.runs import bottleneck
from graphfarm.compiler.plan import Plan
from graphfarm.files.manifests import PlannedRun
from graphfarm.local.farm import open_farm
from graphfarm.local.processes import Processes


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
                status = await farm.run(
                    run.name, run.graph, run.plan, folder, partial(_show, display, run.plan), run.graph_name
                )
            drones = counted(processes.taken, "drone")
            _summarise(run, status, folder, f"{time.monotonic() - start:.2f} s, with {drones}")
            if status.phase is not Phase.SUCCEEDED:
                break
    return status.phase is Phase.SUCCEEDED


def _show(display: Display, plan: Plan, status: GraphRunStatus) -> None:
    display.show(status, bottleneck(status, plan))


def _summarise(run: PlannedRun, status: GraphRunStatus, folder: Path, cost: str) -> None:
    say_styled(node_table(status.nodes))
    say_outputs(status, folder)
    if status.phase is Phase.SUCCEEDED:
        say(f"{run.name} succeeded in {cost}")
    else:
        outcome = "failed" if status.phase is Phase.FAILED else "was cancelled"
        say(f"{run.name} {outcome}: {status.ledger.cause if status.ledger else status.message}", err=True)
