"""Tables as the test cases spell them: a line of names, then a line for each row, with `|` between the cells.

A name may be followed by `: TYPE`. `~` is null, and every other cell is a value as DuckDB prints it.
"""

from dataclasses import dataclass
from pathlib import Path

import duckdb

from graphfarm_nodes.query import literal, quote

Row = tuple[str | None, ...]

_db = duckdb.connect(config={"threads": 1})
_db.execute("SET TimeZone = 'UTC'")


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]  # name to type; empty if it is not given
    rows: list[Row]

    @staticmethod
    def parse(text: str) -> "Table":
        header, *lines = ([cell.strip() for cell in line.split("|")] for line in text.strip().splitlines())
        columns = {name: datatype for name, _, datatype in (cell.partition(": ") for cell in header)}
        return Table(columns, [tuple(None if cell == "~" else cell for cell in line) for line in lines])

    @staticmethod
    def load(path: Path) -> "Table":
        relation = _db.read_parquet(str(path))
        columns = dict(zip(relation.columns, map(str, relation.types), strict=True))
        return Table(columns, relation.select("CAST(COLUMNS(*) AS VARCHAR)").fetchall())

    def save(self, path: Path) -> None:
        """As Parquet, in which a column without a type is text."""
        rows = self.rows or [(None,) * len(self.columns)]
        values = ", ".join(f"({', '.join('NULL' if cell is None else literal(cell) for cell in row)})" for row in rows)
        items = ", ".join(
            f"CAST(col{place} AS {datatype or 'VARCHAR'}) AS {quote(name)}"
            for place, (name, datatype) in enumerate(self.columns.items())
        )
        _db.sql(f"SELECT {items} FROM (VALUES {values}) LIMIT {len(self.rows)}").write_parquet(str(path))
