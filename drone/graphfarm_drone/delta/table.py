"""Opens the versions of a table, and puts deltalake's errors into words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from urllib.parse import unquote

import pyarrow as pa
import xxhash
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError

from graphfarm_drone.delta.places import place_of
from graphfarm_drone.delta.scans import Scan
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation

_LONGEST_CAUSE = 400
_NOISE = re.compile(r"\x1b\[\d+m|(C Data interface|External|Arrow) error: |\. Detail: Python exception.*", re.DOTALL)
_VARIANT = re.compile(r'[tT]ype":"variant"')


class Table:
    def __init__(self, path: str, workspace: Workspace) -> None:
        self.path, self.place, self._workspace = path, place_of(path, workspace), workspace

    @cached_property
    def address(self) -> tuple[str, dict[str, str]]:
        return self.place.address()

    def latest(self) -> DeltaTable | None:
        with self.plain_errors("open"), suppress(TableNotFoundError):
            if self.place.has_log():
                return self._load(None)
        return None

    def open(self, version: int | None) -> DeltaTable:
        if (latest := self.latest()) is None:
            raise NodeError(f"the table '{self.path}' is missing, or has no version yet")
        if version is None or version == latest.version():
            return latest
        if version > latest.version():
            raise NodeError(f"the table '{self.path}' has no version {version}; its latest is {latest.version()}")
        with self.plain_errors(f"open version {version} of"):
            return self._load(version)

    def rows(self, snapshot: DeltaTable, predicate: str | None = None) -> Relation:
        """deltalake reads them, since it knows of partitions, deletion vectors and column mapping."""

        def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
            with self.plain_errors("read"):
                yield from pa.RecordBatchReader.from_stream(snapshot.scan(names, predicate))

        with self.plain_errors("read"):
            if _VARIANT.search(snapshot.schema().to_json()):
                raise NodeError(f"the table '{self.path}' has a variant column, which graphfarm cannot read")
            scan = Scan(pa.schema(snapshot.scan(predicate="false").schema), snapshot.count(), batches)
        return scan.relation(self.path, self._workspace)

    def files(self, snapshot: DeltaTable) -> list[str]:
        with self.plain_errors("open"):
            return sorted(map(unquote, snapshot.get_add_actions().column("path").to_pylist()))

    def checksum(self, snapshot: DeltaTable) -> str:
        """Of the data files of one version."""
        files = self.files(snapshot)
        found = self.place.checksums(files)
        for name in (name for name in files if name not in found):
            raise NodeError(f"the file {name} of version {snapshot.version()} of '{self.path}' is missing")
        return xxhash.xxh3_64_hexdigest(repr(found).encode())

    def _load(self, version: int | None) -> DeltaTable:
        uri, options = self.address
        return DeltaTable(uri, version, options)

    @contextmanager
    def plain_errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (DeltaError, pa.ArrowException, OSError) as error:
            cause = " ".join(_NOISE.sub("", self.place.without_secrets(str(error))).split())
            raise NodeError(f"cannot {verb} the table '{self.path}': {cause[:_LONGEST_CAUSE]}") from None


def next_version(snapshot: DeltaTable | None) -> int:
    return snapshot.version() + 1 if snapshot else 0
