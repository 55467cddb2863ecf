"""Takes a user's expression apart, to tell whether and how partitions can evaluate it. DuckDB parses and prints it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from graphfarm_nodes import syntax
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import literal
from graphfarm_nodes.settings import Clause
from graphfarm_nodes.syntax import Tree

_COMBINABLE = {"count_star", "count", "sum", "avg", "mean", "min", "max", "bool_and", "bool_or"}
_BY_ORDER = {"first", "last", "list", "array_agg", "string_agg", "group_concat", "listagg"}
_RANDOM = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}
_CLOCKS = {
    *("now", "today", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"),
    *("current_localtime", "current_localtimestamp", "get_current_time", "get_current_timestamp"),
    "transaction_timestamp",
}


@dataclass(frozen=True)
class Call:
    """Of an aggregate function."""

    function: str
    rest: str  # its argument in brackets, and any FILTER


def require_row_by_row(clause: Clause, texts: Iterable[str], *, are_keys: bool = False) -> None:
    """Raises NodeError unless a row gives the same value in any partition. Keys are evaluated more than once."""
    texts = list(texts)
    require_group_by_group(clause, texts)
    for text in texts:
        for name in _functions(clause, text):
            if _aggregates(name):
                raise NodeError(f"{name}() needs all rows; use an aggregate node for it")
            if are_keys and name in _RANDOM:
                raise NodeError(f"{name}() gives another key each time; make it a column with a derive")


def require_group_by_group(clause: Clause, texts: Iterable[str]) -> None:
    for text in texts:
        parsed = syntax.parse(clause, text)
        if "WINDOW" in parsed.constructs:
            raise NodeError(f"a window function needs the rows of other partitions: {text}")
        if "SUBQUERY" in parsed.constructs:
            raise NodeError(f"a subquery may need the rows of other partitions: {text}")
        if clocks := _CLOCKS & {*_functions(clause, text), *(parsed.demand.columns or ())}:
            raise NodeError(f"{min(clocks)} would differ between partitions; give the time as a parameter")


def require_own_order(columns: Iterable[str]) -> None:
    """Rows reach a group from several partitions at once."""
    for column in columns:
        for leaf in _leaves(_statement(column)):
            if leaf.get("function_name", "").lower() in _BY_ORDER and not leaf["order_bys"].get("orders"):
                raise NodeError(f"{leaf['function_name']}() goes by the order of rows; put an ORDER BY in its brackets")


def why_no_subtotals(column: str) -> str | None:
    parsed = syntax.parse(Clause.COLUMN, column)
    if not parsed.alias:
        return f"'{column}' has no name; write '{column} AS name'"
    if parsed.has_star or "COLLATE" in parsed.constructs or not all(map(_is_combinable, _leaves(_statement(column)))):
        return f"'{column}' has no subtotals, as count, sum, avg, min, max, bool_and and bool_or have"
    return None


def calls(column: str) -> list[Call]:
    """Those of a column that has subtotals."""
    found = []
    for call in _leaves(_statement(column)):
        function = call["function_name"].lower()
        call |= {"alias": "", "function_name": "f", "qualified_name": {"path": ["f"]}}
        found.append(Call(function, _printed(call).removeprefix("f")))
    return found


def with_calls_replaced(column: str, replacements: Sequence[str]) -> str:
    """Without its alias."""
    statement = _statement(column)
    for call, replacement in zip(list(_leaves(statement)), replacements, strict=True):
        call.clear()
        call |= _item(_statement(replacement))
    return _printed(_item(statement) | {"alias": ""})


def sort_key(key: str) -> tuple[str, str]:
    """Its expression, and its direction as `create_sort_key` takes it."""
    [order] = _statement(f"1 ORDER BY {key}")["statements"][0]["node"]["modifiers"][0]["orders"]
    direction = "DESC" if order["type"] == "DESCENDING" else "ASC"
    nulls = "NULLS FIRST" if order["null_order"] == "NULLS FIRST" else "NULLS LAST"
    return _printed(order["expression"]), f"{direction} {nulls}"


def _leaves(value: object) -> Iterator[Tree]:
    """The calls of aggregate functions, and the columns outside those."""
    if isinstance(value, dict):
        is_call = value.get("class") == "FUNCTION" and _aggregates(value["function_name"].lower())
        if is_call or value.get("class") == "COLUMN_REF":
            yield value
            return
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from _leaves(child)


def _is_combinable(leaf: Tree) -> bool:
    return (
        leaf.get("function_name", "").lower() in _COMBINABLE
        and len(leaf["qualified_name"]["path"]) == 1
        and len(leaf.get("arguments", ())) <= 1
        and not (leaf["distinct"] or leaf["export_state"] or leaf["order_bys"].get("orders"))
    )


def _functions(clause: Clause, text: str) -> list[str]:
    return sorted(syntax.parse(clause, text).functions)


@lru_cache(maxsize=4096)
def _aggregates(function: str) -> bool:
    """Whether it is an aggregate function, or a macro around one."""
    if function in _COMBINABLE or not function.isidentifier():
        return function in _COMBINABLE
    bodies = _catalog().get(function, ())
    inner = {name for body in bodies if body for name in _functions(Clause.COLUMN, body)}
    return None in bodies or any(map(_aggregates, inner - {function}))


@cache
def _catalog() -> dict[str, list[str | None]]:
    """The bodies of each macro. An aggregate function has None."""
    return dict(
        syntax.ask(
            "SELECT lower(function_name), list(DISTINCT macro_definition) FROM duckdb_functions() "
            "WHERE function_type IN ('aggregate', 'macro') GROUP BY ALL"
        )
    )


def _statement(item: str) -> Tree:
    [(serialized,)] = syntax.ask(f"SELECT json_serialize_sql({literal(f'SELECT {item}')})")
    statement: Tree = json.loads(serialized)
    return statement


def _item(statement: Tree) -> Tree:
    item: Tree = statement["statements"][0]["node"]["select_list"][0]
    return item


def _printed(expression: Tree) -> str:
    statement = _statement("1")
    statement["statements"][0]["node"]["select_list"] = [expression]
    [(text,)] = syntax.ask(f"SELECT json_deserialize_sql({literal(json.dumps(statement))})")
    return str(text).removeprefix("SELECT ")
