"""Reads a user's SQL through DuckDB's parser. Nothing here binds or evaluates it."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from graphfarm_nodes.arguments import Role, written
from graphfarm_nodes.demand import NOTHING, STORED, Demand
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.query import literal
from graphfarm_nodes.settings import Clause

if TYPE_CHECKING:
    import duckdb

Tree = dict[str, Any]

_PREFIXES = {
    Clause.CONDITION: "SELECT ",
    Clause.COLUMN: "SELECT ",
    Clause.ORDER: "SELECT 1 ORDER BY ",
    Clause.QUERY: "",
}
_BARE_SELECT = {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
# Their arguments are meant as text, or as opaque values.
_TEXT_FUNCTIONS = {
    *("strptime", "try_strptime", "count", "length", "len", "lower", "upper", "trim", "ltrim", "rtrim", "replace"),
    *("substr", "substring", "left", "right", "split_part", "string_split", "concat", "concat_ws", "||", "md5"),
    *("~~", "!~~", "~~*", "!~~*", "contains", "starts_with", "ends_with"),
    *("regexp_matches", "regexp_full_match", "regexp_extract", "regexp_replace"),
}
_MATCHES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")
_parsing = threading.Lock()


@dataclass(frozen=True)
class Syntax:
    """What one piece of SQL refers to. Names of columns and tables are in lower case."""

    text: str
    alias: str | None
    demand: Demand
    passes: frozenset[tuple[str, str]]  # (output, column) for each column that comes out unchanged
    carried: frozenset[str]  # those among them that stand by themselves in a select list
    has_star: bool
    tables: tuple[str, ...]  # once for each mention
    ctes: frozenset[str]
    constructs: frozenset[str]  # such as WINDOW, SUBQUERY and COLUMNS
    functions: frozenset[str]
    strings: frozenset[str]
    parameters: tuple[tuple[str, int, int, Role], ...]  # name, first byte, length

    def needs(self, wanted: Demand) -> Demand:
        """What this SQL uses of its input, when `wanted` is what others use of its result."""
        interpreted = self.demand.interpreted | (wanted.interpreted if self.has_star else frozenset())
        interpreted |= self.carried if wanted.has(STORED) else frozenset()
        known = interpreted | wanted.interpreted
        while renamed := {column for output, column in self.passes if output in known} - interpreted:
            interpreted |= renamed
            known |= renamed
        return Demand(self.demand.columns, interpreted)

    def with_values(self, values: Mapping[str, str]) -> str:
        """The text with each `$name` replaced by a literal. The parser has found each where a value stands."""
        for name in values:
            if f"${name}" in self.strings or any(f"${{{name}}}" in string for string in self.strings):
                raise NodeError(f"in SQL, write the parameter as ${name}, outside quotes; join it to text with ||")
        text = self.text.encode()
        for name, start, length, role in sorted(self.parameters, key=lambda found: found[1], reverse=True):
            if name not in values:
                raise NodeError(f"unknown parameter '{name}'{did_you_mean(name, values)}")
            text = text[:start] + written(name, values[name], role).encode() + text[start + length :]
        return text.decode()


def needs(clause: Clause, texts: Iterable[str], wanted: Demand = NOTHING) -> Demand:
    demand = NOTHING
    for text in texts:
        demand |= parse(clause, text).needs(wanted)
    return demand


def reorders(clause: Clause, texts: Iterable[str]) -> bool:
    """Whether DuckDB evaluates these by a sort or a join, so that the rows need a number to get their order back."""
    constructs = {construct for text in texts for construct in parse(clause, text).constructs}
    return bool(constructs & {"WINDOW", "SUBQUERY"}) and "COLUMNS" not in constructs  # which would take that number


@lru_cache(maxsize=4096)
def parse(clause: Clause, text: str) -> Syntax:
    text = _without_final_semicolon(text)
    prefix = _PREFIXES[clause]
    statement = _statement(prefix + text, clause, text)
    item = _only_item(statement, clause)
    if item is None or (clause is Clause.CONDITION and "alias" in item):
        raise NodeError(f"expected {clause.value}, but got: {text}")
    pairs = list(_walk(item))
    _refuse_slips(pairs, clause, prefix, text)
    trees = [tree for tree, _ in pairs]
    references = [(tree, parent) for tree, parent in pairs if tree.get("class") == "COLUMN_REF"]
    columns = frozenset(name.lower() for tree, _ in references for name in tree["column_names"])
    interpreted = frozenset(_name(tree) for tree, parent in references if _interprets(parent, clause))
    by_place = any(map(_orders_by_place, trees))
    has_star = (
        any(map(_takes_any_column, trees)) or _names_a_row(trees, references) or (by_place and clause is Clause.ORDER)
    )
    joined = {name.lower() for tree in trees for name in tree.get("using_columns", ())}
    return Syntax(
        text=text,
        alias=item.get("alias"),
        demand=Demand(None if has_star else columns | joined, columns if by_place else interpreted),
        passes=frozenset((tree.get("alias", _name(tree)).lower(), _name(tree)) for tree, _ in references),
        carried=frozenset(_name(tree) for tree, parent in references if parent.get("type") in (None, "SELECT_NODE")),
        has_star=has_star,
        tables=tuple(_table(tree) for tree in trees if tree.get("type") == "BASE_TABLE"),
        ctes=frozenset(cte["key"].lower() for tree in trees for cte in tree.get("cte_map", {}).get("map", ())),
        constructs=frozenset(filter(None, map(_construct, trees))),
        functions=frozenset(tree["function_name"].lower() for tree in trees if tree.get("class") == "FUNCTION"),
        strings=frozenset(tree.get("text", "") for tree in trees if tree.get("kind") == "STRING"),
        parameters=tuple(
            {
                (
                    tree["identifier"],
                    tree["query_location"] - len(prefix),
                    tree["query_location_length"],
                    Role.under(parent, takes_text=not _interprets(parent, clause)),
                )
                for tree, parent in pairs
                if tree.get("class") == "PARAMETER"
            }
        ),
    )


def ask(sql: str) -> list[Any]:
    """Runs SQL of our own, in which a user's can only stand as a string."""
    with _parsing:
        return _parser().execute(sql).fetchall()


@cache
def _parser() -> "duckdb.DuckDBPyConnection":
    import duckdb  # a graph without SQL does not pay for it

    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


def _without_final_semicolon(text: str) -> str:
    if ";" not in text:
        return text
    import duckdb

    encoded = text.encode()
    starts = [start for start, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment]
    return encoded[: starts[-1]].decode() if starts and encoded[starts[-1] :].startswith(b";") else text


def _statement(sql: str, clause: Clause, text: str) -> Tree:
    if "\0" in sql:
        raise NodeError("SQL cannot hold a NUL character")
    [(serialized,)] = ask(f"SELECT json_serialize_sql({literal(sql)}, skip_null := true, skip_empty := true)")
    try:
        result = json.loads(serialized)
    except RecursionError:
        raise NodeError("this SQL is nested too deeply; split it over several nodes") from None
    if result["error"] and result["error_type"] == "parser":
        raise NodeError(f"{result['error_message']} in: {text}{_syntax_hint(clause, text)}")
    if result["error"] or len(result.get("statements", ())) != 1:
        pivot = " (a PIVOT must list its values with IN)" if "pivot" in text.lower() else ""
        raise NodeError(f"expected {clause.value}{pivot}, but got: {text}")
    statement: Tree = result["statements"][0]["node"]
    return statement


def _syntax_hint(clause: Clause, text: str) -> str:
    if "${" in text:
        return " (in SQL, write a parameter as $name)"
    if clause is not Clause.QUERY and text.count("(") != text.count(")"):
        return (
            " (inside [ ], YAML splits an item at each comma: quote the item, or put it on a line that starts with -)"
        )
    if clause is not Clause.QUERY and all(word.isidentifier() for word in text.split()):
        return " (a name with a space, or one that is a word of SQL, goes in double quotes)"
    return ""


def _refuse_slips(pairs: list[tuple[Tree, Tree]], clause: Clause, prefix: str, text: str) -> None:
    """SQL that is valid, and seldom means what was meant."""
    item, words = pairs[0][0], text.split()
    if (
        clause is Clause.COLUMN
        and item["class"] == "COLUMN_REF"
        and words == [*item["column_names"], item.get("alias")]
    ):
        raise NodeError(f'write "{text}" in double quotes if it is one name, or else {" AS ".join(words)}')
    for tree, parent in pairs:
        if tree.get("class") == "CONSTANT" and parent.get("type") in _MATCHES and "query_location_length" in tree:
            number = (prefix + text).encode()[tree["query_location"] :][: tree["query_location_length"]].decode()
            if number.isdigit() and number != (plain := number.lstrip("0") or "0"):
                raise NodeError(f"{number} would also match {plain}; write '{number}' for the text, or {plain}")


def _only_item(statement: Tree, clause: Clause) -> Tree | None:
    """The part of the statement that the user wrote, if it is no more than the clause allows."""
    if clause is Clause.QUERY:
        return statement
    extras = statement.keys() - _BARE_SELECT
    if statement.get("from_table", {}).get("type") != "EMPTY":
        return None
    if clause is Clause.ORDER:
        items = (
            statement["modifiers"][0]["orders"] if extras == {"modifiers"} and len(statement["modifiers"]) == 1 else []
        )
    else:
        items = [] if extras else statement["select_list"]
    return items[0] if len(items) == 1 else None


def _walk(root: Tree) -> Iterator[tuple[Tree, Tree]]:
    """Every object of a parse tree, with the one around it. A function's arguments count as its children."""
    pending: list[tuple[Any, Tree]] = [(root, {})]
    while pending:
        value, parent = pending.pop()
        if isinstance(value, list):
            pending.extend((child, parent) for child in value)
        elif isinstance(value, dict):
            yield value, parent
            pending.extend((child, value if "type" in value else parent) for child in value.values())


def _construct(tree: Tree) -> str | None:
    return "COLUMNS" if tree.get("class") == "STAR" and tree.get("columns") else tree.get("class")


def _table(reference: Tree) -> str:
    return ".".join(filter(None, [reference.get("schema_name"), reference["table_name"]])).lower()


def _name(reference: Tree) -> str:
    return str(reference["column_names"][-1]).lower()


def _interprets(parent: Tree, clause: Clause) -> bool:
    """Whether a column directly under `parent` is read for its meaning, rather than carried, matched or cut as text."""
    match parent:
        case {"type": "SELECT_NODE" | "OPERATOR_IS_NULL" | "OPERATOR_IS_NOT_NULL"}:
            return False
        case {"class": "FUNCTION", "function_name": name}:
            return name.lower() not in _TEXT_FUNCTIONS
        case {"type": "COMPARE_EQUAL", "left": {"class": "COLUMN_REF"}, "right": {"class": "COLUMN_REF"}}:
            return False
    return bool(parent) or clause is not Clause.COLUMN


def _takes_any_column(tree: Tree) -> bool:
    return (
        tree.get("class") in ("STAR", "POSITIONAL_REFERENCE")
        or tree.get("type") in ("PIVOT", "SHOW_REF")
        or tree.get("ref_type") == "NATURAL"
        or (tree.get("type") == "BASE_TABLE" and "column_name_alias" in tree)
        or tree.get("function_name") in ("query", "query_table")
    )


def _names_a_row(trees: list[Tree], references: list[tuple[Tree, Tree]]) -> bool:
    """`SELECT t FROM t` takes the whole row as a struct."""
    tables = {(tree.get("alias") or tree["table_name"]).lower() for tree in trees if tree.get("type") == "BASE_TABLE"}
    return any(_name(reference) in tables for reference, _ in references)


def _orders_by_place(tree: Tree) -> bool:
    return "null_order" in tree and tree["expression"]["class"] in ("CONSTANT", "STAR")
