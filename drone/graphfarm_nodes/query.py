"""What a built-in node is given, and the SQL that it answers with."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from graphfarm_nodes.errors import NodeError, did_you_mean

HIDDEN = "_gf_"  # starts the name of each table and column that is not the user's
SHARED = f"{HIDDEN}shared"
POSITION = f"{HIDDEN}position"


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_all(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def listed(items: Iterable[str]) -> str:
    """Joins pieces of the user's SQL, any of which may end in a `--` comment."""
    return ", ".join(f"{item}\n" for item in items)


def grouped(by: Sequence[str], columns: Sequence[str], table: str) -> str:
    groups = ", ".join(str(place + 1) for place in range(len(by))) or "()"
    return f"SELECT {listed([*by, *columns])} FROM {table} GROUP BY {groups}"


@dataclass(frozen=True)
class Relation:
    """One input of a node."""

    label: str  # as written under `from`
    table: str  # what to select from; it may be a stream, so name it once, or list it in `Query.stored`
    columns: Mapping[str, str]  # name to DuckDB type

    @property
    def visible(self) -> list[str]:
        """The user's own columns."""
        return [name for name in self.columns if not name.startswith(HIDDEN)]

    def find(self, name: str) -> str | None:
        """The column's own spelling: as in SQL, letter case does not matter."""
        if name in self.columns:
            return name
        return next((column for column in self.columns if column.lower() == name.lower()), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise NodeError(f"'{self.label}' has no column '{name}'{did_you_mean(name, self.visible)}")
        return found

    def numbered(self) -> "Relation":
        """The same rows with a hidden POSITION column, by which their order can be restored."""
        return Relation(self.label, f"(SELECT *, row_number() OVER () AS {POSITION} FROM {self.table})", self.columns)

    def in_order(self, reorders: bool) -> tuple[str, str]:
        """What to select from, and a last clause that restores the order of the rows if the query `reorders` them."""
        return (self.numbered().table, f"ORDER BY {POSITION}") if reorders else (self.table, "")


@dataclass(frozen=True)
class Guard:
    """Fails the node if `sql` finds any row. The first few are shown."""

    problem: str
    sql: str


@dataclass(frozen=True)
class Query:
    ports: Mapping[str, str]
    """A SELECT for each port. Like all SQL here, it does not start with WITH if the node has inputs."""
    shared: str | None = None
    """A SELECT that runs once, however many ports are read. The ports then select from SHARED, row by row."""
    stored: tuple[Relation, ...] = ()
    """Inputs to read whole first, so that guards and ports can each scan them."""
    in_turn: bool = False
    """Whether the inputs must follow each other. DuckDB is sure to keep that order only for tables and streams."""
    guards: tuple[Guard, ...] = ()
    """They select from stored inputs only."""
    names: str | None = None
    """A SELECT of the column names as the user gave them, if a subquery has made them distinct in the ports."""


def split(rows: Relation, condition: str, ports: Sequence[str], *, reorders: bool) -> Query:
    """The rows for which a condition is true go to the first port, and the others to the second, each in order."""
    passes = f"{HIDDEN}passes"
    source, order = rows.in_order(reorders)
    return Query(
        shared=f"SELECT {quote_all(rows.columns)}, ({condition}\n) IS TRUE AS {passes} FROM {source} {order}",
        ports={
            ports[0]: f"SELECT * EXCLUDE ({passes}) FROM {SHARED} WHERE {passes}",
            ports[1]: f"SELECT * EXCLUDE ({passes}) FROM {SHARED} WHERE NOT {passes}",
        },
    )


def unique_guard(relation: Relation, names: Iterable[str], *, nulls_count: bool = False) -> Guard:
    columns = [relation.column(name) for name in names]
    present = "true" if nulls_count else " AND ".join(f"{quote(column)} IS NOT NULL" for column in columns)
    return Guard(
        f"'{relation.label}' has more than one row for the same {', '.join(columns)}",
        f'SELECT {quote_all(columns)}, count(*) AS "(rows)" FROM {relation.table} WHERE {present} '
        f"GROUP BY {quote_all(columns)} HAVING count(*) > 1 ORDER BY ALL",
    )
