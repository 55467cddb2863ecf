"""Brings what the partitions of an `exec` have written to one place, byte for byte."""

import json
import struct
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from graphfarm_drone.ports import Inlet, Outlet
from graphfarm_drone.stage.views import Columns
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.splitting import Partition

_PIECE_BYTES = 2**20
_INPUT_COLUMNS = b"graphfarm.input"


class Results(NamedTuple):
    path: Path  # a file, or a folder with one for each partition
    input_columns: Columns

    @property
    def files(self) -> list[Path]:
        return list(self.path.iterdir()) if self.path.is_dir() else [self.path] if self.path.exists() else []


def send_result(result: Results, partition: Partition, outlet: Outlet) -> None:
    metadata = {_INPUT_COLUMNS: json.dumps(result.input_columns)}
    schema = pa.schema({"file": pa.binary(), "piece": pa.binary()}, metadata)
    outlet.begin(schema)
    name = _one_value(f"{partition.number:02}".encode())
    with result.path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            outlet.write(pa.RecordBatch.from_arrays([name, _one_value(piece)], schema=schema))


def collect_results(inlet: Inlet, workspace: Workspace) -> Results:
    (folder := workspace.new_folder() / "output").mkdir()
    reader = inlet.open()
    for batch in reader:
        for name, piece in zip(*batch.columns, strict=True):
            with (folder / name.as_py().decode()).open("ab") as file:
                file.write(piece.as_buffer())
    return Results(folder, json.loads(reader.schema.metadata[_INPUT_COLUMNS]))


def _one_value(value: bytes) -> pa.Array:
    """Not by `pa.array`, which imports pandas."""
    return pa.Array.from_buffers(pa.binary(), 1, [None, *map(pa.py_buffer, (struct.pack("2i", 0, len(value)), value))])
