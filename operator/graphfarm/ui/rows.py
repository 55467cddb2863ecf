"""The first rows of a kept output, with every value as text: a JavaScript number would lose digits."""

import duckdb
import pyarrow as pa

from graphfarm.client.columns import is_number
from graphfarm.ui.picture import Json
from graphfarm_nodes.errors import NodeError

MOST_ROWS = 100
_LONGEST_VALUE = 2000


def as_text(table: pa.Table) -> Json:
    """Values read as they do in a node's error, since DuckDB words both."""
    columns = [
        {"name": field.name, "type": str(field.type), "isNumber": is_number(field.type)} for field in table.schema
    ]
    # DuckDB has no decimal that wide.
    castable = [each.cast(pa.string()) if pa.types.is_decimal256(each.type) else each for each in table.columns]
    try:
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
            database.execute("SET TimeZone = 'UTC'")
            relation = database.from_arrow(pa.table(castable, [f"c{index}" for index in range(len(columns))]))
            rows = relation.select("CAST(COLUMNS(*) AS VARCHAR)").fetchall()
    except duckdb.Error as error:
        raise NodeError(f"these rows cannot be shown: {error}") from None
    return {"columns": columns, "rows": [list(map(_shorten, row)) for row in rows]}


def _shorten(value: str | None) -> str | None:
    return f"{value[:_LONGEST_VALUE]}…" if value and len(value) > _LONGEST_VALUE else value
