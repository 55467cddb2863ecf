"""What a task works with: a database, the data folder and a place for temporary files."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from uuid import uuid4

import duckdb

from graphfarm_drone.site import Site
from graphfarm_proto.control_pb2 import Storage

_MIB = 2**20
_OUTSIDE_DUCKDB = 320 * _MIB  # the drone's processes, batches in flight, and DuckDB's overshoot while it spills
_DUCKDB_SHARE = 0.7
_LEAST_MEMORY = 64 * _MIB
_MEMORY_PER_THREAD = 128 * _MIB  # with less, sorts and joins fail where they should spill


@dataclass(frozen=True)
class Workspace:
    db: duckdb.DuckDBPyConnection
    data: Path  # relative paths start here
    temp: Path  # private to the task, and removed when it ends
    site: Site

    @staticmethod
    def open(data: Path, temp: Path, memory_limit: int | None = None, site: Site | None = None) -> "Workspace":
        db = database(memory_limit or 0).cursor()
        db.execute("SET enable_progress_bar = false")
        return Workspace(db, data, temp, site or Site(Storage(data=str(data), is_local=True), ""))

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.temp))

    def columns(self, select: str) -> dict[str, str]:
        """Binds a query without running it."""
        relation = self.db.sql(select)
        return dict(zip(relation.columns, map(str, relation.types), strict=True))


@lru_cache(maxsize=1)
def database(memory_limit: int) -> duckdb.DuckDBPyConnection:
    """Opening one costs more than a small task does, so a process keeps its own. A task's tables go with its cursor."""
    db = duckdb.connect(
        config={
            "temp_directory": str(Path(gettempdir(), f"spill-{uuid4()}")),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "enable_external_file_cache": False,  # a file may be replaced between two tasks
            "disabled_optimizers": "in_clause",  # it turns a long IN list into a join, which loses the row order
        }
    )
    db.execute("SET GLOBAL TimeZone = 'UTC'")
    if memory_limit:
        memory = max(_LEAST_MEMORY, int((memory_limit - _OUTSIDE_DUCKDB) * _DUCKDB_SHARE))
        [(cores,)] = db.execute("SELECT current_setting('threads')").fetchall()
        db.execute(f"SET memory_limit = '{memory}B'; SET threads = {max(1, min(cores, memory // _MEMORY_PER_THREAD))}")
    return db
