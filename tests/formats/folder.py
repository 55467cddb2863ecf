"""A data folder to read from and write to."""

from itertools import count
from pathlib import Path
from typing import Any

from graphfarm_drone.formats import publish, scan, stage
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.types.read import Read
from graphfarm_nodes.types.write import Write

PAST_ANY_SAMPLE = 5000


def interpreting(*names: str) -> Demand:
    return Demand(None, frozenset(names))


class Result:
    def __init__(self, workspace: Workspace, ports: dict[str, str]) -> None:
        self.select = ports["out"]
        self.types = workspace.columns(self.select)
        self.names = list(self.types)
        self._db, self._ports = workspace.db, ports

    @property
    def rows(self) -> list[tuple[Any, ...]]:
        return self._db.execute(self.select).fetchall()

    @property
    def rejects(self) -> list[tuple[Any, ...]]:
        return self._db.execute(self._ports["rejects"]).fetchall()

    def column(self, name: str) -> list[Any]:
        return [value for (value,) in self._db.execute(f'SELECT "{name}" FROM ({self.select})').fetchall()]


class Folder:
    def __init__(self, root: Path) -> None:
        self.path = root / "data"
        (self.path / ".graphfarm").mkdir(parents=True)
        (root / "temp").mkdir()
        self.workspace = Workspace.open(self.path, root / "temp")
        self._staged = count()

    def save(self, name: str, content: str | bytes) -> Path:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, path: str, demand: Demand = EVERYTHING, **settings: Any) -> Result:
        query = scan(Read(path=path, **settings), demand, ["out"], self.workspace)
        return Result(self.workspace, dict(query.ports))

    def csv(self, content: str | bytes, demand: Demand = EVERYTHING, **settings: Any) -> Result:
        return self.read(self.save("in.csv", content).name, demand, **settings)

    def stage(self, path: str, select: str, **settings: Any) -> Path:
        staged = self.path / ".graphfarm" / str(next(self._staged))
        self.rows_staged = stage(Write(path=path, **settings), select, staged, self.workspace)
        return staged

    def write(self, path: str, select: str, **settings: Any) -> Path:
        publish(self.stage(path, select, **settings), self.path / path)
        return self.path / path
