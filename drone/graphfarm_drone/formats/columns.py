"""What a `read` knows of its columns, whatever the format."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import duckdb

from graphfarm_drone.formats.values.reading import Hints
from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.query import literal
from graphfarm_nodes.types.read import Read


@dataclass(frozen=True)
class Table:
    """The rows of all files."""

    source: str  # what to select from; it has the column FILE if that was asked for
    columns: Mapping[str, str]  # name to SQL
    rows_by_file: Sequence[int] | None = None  # if so, it has the column ROW_IN_FILE


class Wishes:
    """What the settings and the rest of the graph ask of the columns."""

    def __init__(self, settings: Read, demand: Demand, db: duckdb.DuckDBPyConnection) -> None:
        self.settings, self._demand = settings, demand
        self._types = {name.lower(): _datatype(name, text, db) for name, text in settings.types.items()}
        if settings.date_format:
            try:
                db.execute(f"SELECT try_strptime('', {literal(settings.date_format)})")
            except duckdb.Error as error:
                raise NodeError(f"dateFormat is wrong: {first_line(error)}") from None

    def uses(self, name: str) -> bool:
        """A declared type is always checked, so that the same rows are rejected in any graph."""
        return self._demand.uses(name) or name.lower() in self._types

    def hints(self, name: str, *, quoted: bool = False, commas_likely: bool = False) -> Hints:
        return Hints(
            declared=self._types.get(name.lower()),
            decimal=self.settings.decimal,
            date_format=self.settings.date_format,
            interpreted=self._demand.interprets(name),
            quoted=quoted,
            commas_likely=commas_likely,
        )

    def require_declared(self, names: Collection[str]) -> None:
        known = set(map(str.lower, names))
        for name in self.settings.types:
            if name.lower() not in known:
                raise NodeError(
                    f"types names '{name}', which is no column of '{self.settings.path}'{did_you_mean(name, names)}"
                )


def first_line(error: Exception) -> str:
    """Of one of DuckDB's errors, without its class."""
    return str(error).partition("\n")[0].partition("Error: ")[2] or str(error)


def _datatype(name: str, text: str, db: duckdb.DuckDBPyConnection) -> str:
    try:
        return str(db.sqltype(text))
    except duckdb.Error:
        raise NodeError(
            f"'{text}' is not a type; give the column '{name}' one such as VARCHAR, BIGINT, DECIMAL(18,2) or DATE"
        ) from None
