"""What the command and the page both ask of a kept output's columns."""

import pyarrow as pa


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))
