"""On this machine, a Graph's kept outputs last until its next run, and that run goes by the Graph's name."""

import shutil
from contextlib import suppress
from pathlib import Path

from graphfarm.api.status import GraphRunStatus, Lineage
from graphfarm.compiler.plan import Plan
from graphfarm.runtime.outputs import kept_file, sources_in
from graphfarm_nodes.errors import NodeError
from graphfarm_proto import KEPT

_STATUS = "status.json"


def last_status(data: Path, graph: str) -> GraphRunStatus | None:
    """That of the Graph's last run, if it kept anything or failed to."""
    try:
        return GraphRunStatus.model_validate_json((data / _folder(graph) / _STATUS).read_bytes())
    except FileNotFoundError:
        return None


def begin(data: Path, graph: str, uid: str, plan: Plan) -> Lineage:
    """Raises NodeError if it reads an output that is not there."""
    sources = {}
    for node, settings in sources_in(plan).items():
        if settings.run == graph or not (source := last_status(data, str(settings.run))):
            raise NodeError(f"node '{node}': no other Graph '{settings.run}' has kept anything here; run that first")
        sources[node] = kept_file(node, settings, source)
    forget(data, graph)
    return Lineage(kept=f"{_folder(graph)}/{uid}", sources=sources)


def end(data: Path, graph: str, plan: Plan, status: GraphRunStatus) -> None:
    if any(stage.keeps for stage in plan.stages):
        (folder := data / _folder(graph)).mkdir(parents=True, exist_ok=True)
        (draft := folder / f".{_STATUS}").write_text(status.model_dump_json())
        draft.replace(folder / _STATUS)
    else:
        forget(data, graph)


def forget(data: Path, graph: str) -> None:
    shutil.rmtree(folder := data / _folder(graph), ignore_errors=True)
    with suppress(OSError):  # they are not there, or hold the outputs of other Graphs
        folder.parent.rmdir()
        folder.parent.parent.rmdir()


def _folder(graph: str) -> str:
    return f"{KEPT}/local/{graph}"
