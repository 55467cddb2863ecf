"""How each column of a result travels, and how what the driver makes of it is put right."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from graphfarm_drone.database.datatypes import DUCKDB_TYPES, EPOCH_DAYS, EPOCH_MICROSECONDS, Datatype
from graphfarm_nodes.datatypes import MOST_DIGITS, cast
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import quote

_AS_TEXT = ("UUID", "JSON", "TIME WITH TIME ZONE")
_SENT_AS = {"money": "numeric", "oid": "bigint"}


@dataclass
class Column:
    name: str
    alias: str  # in the server's SQL
    datatype: Datatype
    scale: int | None = None  # of a numeric, once it is known
    _whole = _written = _needed = 0  # the most digits seen before the point, after it, and after it but for zeros

    @property
    def base(self) -> str:
        return _SENT_AS.get(self.datatype.base, self.datatype.base)

    @property
    def lacks_scale(self) -> bool:
        return self.base == "numeric" and self.scale is None

    @property
    def sent(self) -> str:
        """Its items in the server's select list. The driver would flatten an array, so its shape is sent too."""
        alias, known = self.alias, DUCKDB_TYPES.get(self.base)
        is_binary = self.base == "numeric" or (known and known not in _AS_TEXT)
        value = f"{alias}::{self.datatype.of(self.base if is_binary else 'text')} AS {alias}"
        if self.datatype.is_array:
            return f"{value}, array_ndims({alias}) > 1 OR array_lower({alias}, 1) <> 1 AS {alias}_is_odd"
        return value if is_binary else f"CASE num_nulls({alias}) WHEN 0 THEN concat({alias}) END AS {alias}"

    @property
    def received(self) -> str:
        """Its item in DuckDB's select list."""
        known = DUCKDB_TYPES.get(self.base)
        return f"{cast(self.alias, self.datatype.of(known) if known in _AS_TEXT else None)} AS {quote(self.name)}"

    def measure(self, batch: pa.RecordBatch) -> None:
        values = batch[self.alias]
        self._measure((values.values if self.datatype.is_array else values).cast(pa.string()))

    def settle(self) -> None:
        """Takes the scale that fits all that was measured."""
        self.scale = max(self._needed, min(self._written, MOST_DIGITS - self._whole))

    def decode(self, batch: pa.RecordBatch) -> pa.Array:
        values = batch[self.alias]
        if not self.datatype.is_array:
            return self._decode(values)
        if pc.any(batch[f"{self.alias}_is_odd"]).as_py():
            raise self._refusal("an array that has several dimensions or does not start at 1", f"to_json({self.name})")
        return pa.ListArray.from_arrays(values.offsets, self._decode(values.values), mask=values.is_null())

    def _decode(self, values: pa.Array) -> pa.Array:
        if self.base == "numeric":
            return self._decimals(values.cast(pa.string()))
        if pa.types.is_date(values.type):
            return self._instants(values, pa.int32(), EPOCH_DAYS)
        if pa.types.is_timestamp(values.type):
            return self._instants(values, pa.int64(), EPOCH_MICROSECONDS)
        return values

    def _decimals(self, texts: pa.Array) -> pa.Array:
        assert self.scale is not None
        if _most(pc.binary_length(texts)) + self.scale > MOST_DIGITS:  # Arrow may let it overflow
            self._needed = self.scale
            self._measure(texts)
            texts = pc.replace_substring_regex(texts, r"(\.\d*[1-9])0+$|\.0+$", r"\1")
        try:
            return texts.cast(pa.decimal128(MOST_DIGITS, self.scale))
        except pa.ArrowInvalid:
            raise self._refusal("NaN or Infinity, which no decimal can", f"{self.name}::float8") from None

    def _measure(self, texts: pa.Array) -> None:
        digits = pc.ascii_ltrim(texts, "-0")
        point, length = pc.find_substring(digits, "."), pc.binary_length(digits)
        has_point = pc.greater_equal(point, 0)
        self._whole = max(self._whole, _most(pc.if_else(has_point, point, length)))
        self._written, self._needed = (
            max(seen, _most(pc.subtract(end, point).filter(has_point)) - 1)
            for seen, end in ((self._written, length), (self._needed, pc.binary_length(pc.ascii_rtrim(digits, "0"))))
        )
        if self._whole + self._needed > MOST_DIGITS:
            what = f"numbers that need {self._whole + self._needed} digits, and a decimal has at most {MOST_DIGITS}"
            raise self._refusal(what, f"round({self.name}, 6)")

    def _instants(self, values: pa.Array, integer: pa.DataType, epoch: int) -> pa.Array:
        """The driver moves each to Arrow's epoch, even if that overflows, as infinity does."""
        counts, largest = values.view(integer), 2 ** (integer.bit_width - 1) - 1
        minus_infinity = epoch - largest - 1
        if (least := pc.min(counts).as_py()) is None or least > minus_infinity:
            return values
        if least < minus_infinity - 1:
            raise self._refusal("a time after the year 294246", f"{self.name}::date")
        for found, meant in ((minus_infinity - 1, largest), (minus_infinity, -largest)):
            counts = pc.if_else(pc.equal(counts, found), pa.scalar(meant, integer), counts)
        return counts.view(values.type)

    def _refusal(self, what: str, remedy: str) -> NodeError:
        return NodeError(f"the column '{self.name}' holds {what}; in the query, select {remedy} or {self.name}::text")


def _most(numbers: pa.Array) -> int:
    return pc.max(numbers).as_py() or 0
