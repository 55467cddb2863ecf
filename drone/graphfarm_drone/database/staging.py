"""Rows on the volume, checked and in the form that the server will take them."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from graphfarm_drone.database.encoding import misfit
from graphfarm_drone.database.layout import Field
from graphfarm_drone.database.ledger import Record
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.stage.edges import BATCH_ROWS, Stream
from graphfarm_drone.stage.wording import show_row
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import HIDDEN, Relation, quote

_HASH, _CULPRIT, _STAGED = f"{HIDDEN}hash", f"{HIDDEN}culprit", f"{HIDDEN}staged"


class StagedRows:
    def __init__(self, file: Path, fields: Sequence[Field], db: duckdb.DuckDBPyConnection) -> None:
        self._file, self._fields, self._db = file, fields, db
        self._keys = {f"{HIDDEN}key{place}": field for place, field in enumerate(fields) if field.is_key}

    def write(self, rows: Relation, *, with_checksum: bool) -> Record:
        """The checksum does not depend on the order of rows or columns."""
        sent = {field.name: field.encoding.binary or field.encoding.text for field in self._fields}
        items = {
            **sent,
            **{name: field.encoding.value for name, field in self._keys.items()},
            _HASH: f"hash(hash({', '.join(sent[name] for name in sorted(sent))}))" if with_checksum else "false",
            _CULPRIT: self._culprit(),
        }
        select = f"SELECT {', '.join(f'{value} AS {name}' for name, value in items.items())} FROM {rows.table}"
        count = checksum = 0
        with self._db.sql(select).to_arrow_reader(BATCH_ROWS) as reader:
            kept = reader.schema.names[:-2]
            with pa.ipc.new_file(str(self._file), pa.schema(map(reader.schema.field, kept))) as writer:
                for batch in reader:
                    if batch[_CULPRIT].null_count < len(batch):
                        raise self._refusal(batch[_CULPRIT].drop_null()[0].as_py())
                    writer.write_batch(batch.select(kept))
                    count, checksum = count + len(batch), checksum + (pc.sum(batch[_HASH]).as_py() or 0)
        flush(self._file)
        if self._keys:
            self._require_unique(rows.label)
        return Record(count, f"{checksum % 2**64:016x}" if with_checksum else "")

    def read(self, fields: Sequence[Field]) -> pa.RecordBatchReader:
        return self._read([field.column.name for field in fields])

    def _read(self, names: list[str]) -> pa.RecordBatchReader:
        schema = pa.ipc.open_file(file := pa.OSFile(str(self._file))).schema
        only = pa.ipc.IpcReadOptions(included_fields=list(map(schema.get_field_index, names)))
        reader = pa.ipc.open_file(file, options=only)
        return pa.RecordBatchReader.from_batches(reader.schema, map(reader.get_batch, range(reader.num_record_batches)))

    def _culprit(self) -> str:
        """Null for a good row. Otherwise the place of a field, and its value after a space unless that is null."""
        cases = ["WHEN false THEN ''"]
        for place, field in enumerate(self._fields):
            value = quote(field.source)
            if field.is_key or field.column.is_required:
                cases.append(f"WHEN {value} IS NULL THEN '{place}'")
            if field.encoding.checks:
                cases.append(f"WHEN {misfit(value, field.encoding)} THEN '{place} ' || CAST({value} AS VARCHAR)")
        return f"CASE {' '.join(cases)} END"

    def _refusal(self, culprit: str) -> NodeError:
        place, has_value, value = culprit.partition(" ")
        field = self._fields[int(place)]
        if has_value:
            return field.misfit(value)
        why = "a key cannot be" if field.is_key else "the table does not allow"
        return NodeError(f"'{field.source}' is null in some row, which {why}")

    def _require_unique(self, label: str) -> None:
        reader, keys = self._read(list(self._keys)), ", ".join(self._keys)
        self._db.register(_STAGED, Stream(reader.schema, reader))
        repeated = f"SELECT {keys} FROM {_STAGED} GROUP BY {keys} HAVING count(*) > 1 ORDER BY ALL LIMIT 1"
        for row in self._db.execute(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({repeated})").fetchall():
            raise repeated_key(label, list(self._keys.values()), row)


def repeated_key(label: str, keys: Sequence[Field], row: Sequence[str]) -> NodeError:
    shown = show_row([key.source for key in keys], row)
    return NodeError(f"'{label}' has more than one row with {shown}; choose one with a distinct node")
