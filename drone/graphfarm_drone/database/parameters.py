"""Gives a query the values of its `$names`, which never become part of any SQL.

The driver would hold the whole result of a query with parameters in memory. So each value is bound to a setting of the
transaction, and the query reads that setting, as the type that the server infers for a parameter in its place.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from uuid import uuid4

from graphfarm_drone.database.connection import DatabaseError, Transaction
from graphfarm_nodes.errors import NodeError, did_you_mean

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_TOKEN = re.compile(
    rf"""(?P<blank>\s+|--[^\r\n]*) | (?P<comment>/\*) | (?P<end>;)
    | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | (?P<tag>\$(?:[{_LETTER}][0-9{_LETTER}]*)?\$).*?(?P=tag)
    | \$(?P<name>\w+) | \$\{{(?P<template>\w+)\}} | [{_LETTER}][0-9${_LETTER}]* | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LOOKS = {
    "integer": r"[-+]?\d{1,9}",
    "bigint": r"[-+]?\d{1,18}",
    "numeric": r"[-+]?(\d+\.?\d*|\.\d+)",
    "date": r"\d{4}-\d\d-\d\d",
}
_UNKNOWN = "unknown"
_NO_TYPE_INFERRED, _NO_OPERATOR, _NOT_THE_SAME = "42P18", ("42725", "42883"), ("42803", "42P10")
_TYPES = """
SELECT format_type(type, -1) FROM pg_prepared_statements, unnest(parameter_types) WITH ORDINALITY AS each(type, place)
WHERE name = $1 ORDER BY place
"""


@dataclass(frozen=True)
class Template:
    texts: Sequence[str]  # before, between and after the parameters
    names: Sequence[str]

    @staticmethod
    def parse(query: str, known: Mapping[str, str]) -> "Template":
        texts, names, has_ended = [""], [], False
        for token in _tokens(query):
            if token["blank"] or token["comment"] or token["end"]:
                texts[-1] += token["blank"] if (token["blank"] or "").isspace() else " "
                has_ended |= bool(token["end"])
            elif has_ended:
                raise NodeError("the query must be one SELECT, but more follows its semicolon")
            elif name := token["template"]:
                raise NodeError(f"in a query, write ${name} in place of {token[0]}")
            elif name := token["name"]:
                if name not in known:
                    raise NodeError(f"unknown parameter '{name}'{did_you_mean(name, known)}")
                names.append(name)
                texts.append("")
            else:
                texts[-1] += token[0]
        return Template(texts, names)

    def fill(self, values: Sequence[str]) -> str:
        filled = "".join(text + value for text, value in zip(self.texts, [*values, ""], strict=True))
        return f"SELECT * FROM ({filled}\n) AS query"


def bind(query: str, values: Mapping[str, str], transaction: Transaction) -> str:
    """A SELECT that holds for the rest of the transaction."""
    template = Template.parse(query, values)
    if not (names := template.names):
        return template.fill([])
    settings = {name: f"graphfarm.parameter_{place}" for place, name in enumerate(names)}
    for name, setting in settings.items():
        transaction.rows("SELECT set_config($1, $2, true)", setting, values[name])
    try:
        types = _Inference(template, range(len(names)), values, transaction).types()
    except DatabaseError as error:
        if error.code not in _NOT_THE_SAME:  # GROUP BY or DISTINCT must see that two expressions are the same
            raise
        distinct = list(settings)
        types = _Inference(template, [distinct.index(name) for name in names], values, transaction).types()
    return template.fill(
        [f"(current_setting('{settings[name]}')::{kind})" for name, kind in zip(names, types, strict=True)]
    )


class _Inference:
    """The server chooses each type. Without a clue it is text, and a value that does not fit goes by its looks."""

    def __init__(
        self, template: Template, slots: Sequence[int], values: Mapping[str, str], transaction: Transaction
    ) -> None:
        self._query = template.fill([f"${slot + 1}" for slot in slots])
        self._slots, self._values, self._transaction = slots, values, transaction
        self._names = dict(zip(slots, template.names, strict=True))
        self._declared = [_UNKNOWN] * len(self._names)

    def types(self) -> list[str]:
        try:
            types = self._prepare()
        except DatabaseError as error:
            if error.code not in _NO_OPERATOR:
                raise
            types = self._by_looks(self._names, error)
        for slot, name in self._names.items():
            try:
                with self._transaction.trying():
                    self._transaction.rows(f"SELECT $1::text::{types[slot]} IS NULL", self._values[name])
            except DatabaseError as error:
                types = self._by_looks([slot], NodeError(f"${name} does not fit its place in the query: {error}"))
        return [types[slot] for slot in self._slots]

    def _by_looks(self, slots: Iterable[int], otherwise: NodeError) -> list[str]:
        before = list(self._declared)
        for slot in slots:
            value = self._values[self._names[slot]]
            self._declared[slot] = next((kind for kind in _LOOKS if re.fullmatch(_LOOKS[kind], value)), before[slot])
        if self._declared != before:
            with suppress(DatabaseError):
                return self._prepare()
        raise otherwise from None

    def _prepare(self) -> list[str]:
        name = f"graphfarm_{uuid4().hex}"
        while True:
            try:
                with self._transaction.trying():
                    self._transaction.run(f"PREPARE {name} ({', '.join(self._declared)}) AS {self._query}")
                break
            except DatabaseError as error:
                found = re.search(r"\$(\d+)", str(error)) if error.code == _NO_TYPE_INFERRED else None
                if not found or self._declared[slot := int(found[1]) - 1] != _UNKNOWN:
                    raise
                self._declared[slot] = "text"
        types = [kind for (kind,) in self._transaction.rows(_TYPES, name)]
        self._transaction.run(f"DEALLOCATE {name}")
        return types


def _tokens(query: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.match(query, position):
        yield token
        position = _end_of_comment(query, token.start()) if token["comment"] else token.end()


def _end_of_comment(query: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(query, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise NodeError("a /* comment in the query has no end")
