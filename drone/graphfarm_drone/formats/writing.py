"""Writes the result of a query where no reader looks yet."""

from pathlib import Path

from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import literal
from graphfarm_nodes.types.write import Write


def stage(settings: Write, select: str, staged: Path, workspace: Workspace) -> int:
    options = f"FORMAT {settings.format_of(settings.path)}"
    [(rows,)] = workspace.db.execute(f"COPY ({select}\n) TO {literal(str(staged))} ({options})").fetchall()
    return int(rows)
