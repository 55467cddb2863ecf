"""JSON Lines. Numbers are taken from the text of a line, since DuckDB would pass them through floats."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from graphfarm_drone.formats.finding import File
from graphfarm_drone.formats.rejects import Reject, shown
from graphfarm_drone.formats.source import Row, TextSource, field
from graphfarm_drone.formats.spool import file_list
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.query import literal
from graphfarm_nodes.types.read import Read


class _Number(str):
    """As it is written."""

    __slots__ = ()


class _Object(list[tuple[str, Any]]):
    """Its pairs, among which a key may come twice."""

    __slots__ = ()


class _BadLineError(Exception):
    """Its arguments are the column and the reason."""


_HEAD_LINES = 1000
_STRING_OR_NUMBER = r'("(?:[^"\\]|\\.)*")|(-?\d[-+.\deE]*)'
_ARRAY = "expected one JSON object on each line, but found an array"
_decode = json.JSONDecoder(
    parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=_Object
).decode


class JsonLines(TextSource):
    def __init__(self, file: File, settings: Read, workspace: Workspace) -> None:
        super().__init__(file, settings, workspace)
        self._keys: dict[str, int] = {}
        deque(islice(self.rows(), _HEAD_LINES), maxlen=0)
        if self.names and len(self._keys) == len(self.names) and settings.decimal != ",":
            self.dialect = (list(self._keys), set(self.unquoted), set(self.nested))

    def rows(self) -> Iterator[Row | Reject]:
        with self.text() as text:
            for number, line in enumerate(text, 1):
                if raw := line.strip("\ufeff\x1a \t\r\n"):
                    try:
                        yield Row(number, raw, self._cells(self._parse(raw, number)))
                    except _BadLineError as error:
                        yield Reject(self.file.name, number, error.args[0], error.args[1], raw)

    def parsed(self, paths: Sequence[Path], indices: Sequence[int], *, hastily: bool) -> str:
        """Fails for whatever the first lines have not shown."""
        keys = list(self._keys)
        pointers = ", ".join(_pointer(keys[index]) for index in indices)
        parts = f", json_type(json, [{pointers}]) AS kinds, json_extract_string(json, [{pointers}]) AS texts"
        lines = (
            f"SELECT file_index, json, json_keys(json) AS keys{parts if indices else ''} "
            f"FROM read_ndjson_objects({file_list(paths)}, compression = 'uncompressed')"
        )
        fields = (f"{self._value(keys[index], place)} AS {field(index)}" for place, index in enumerate(indices, 1))
        known = f"[{', '.join(map(literal, keys))}]"
        is_subset = f"starts_with(json, '{{') AND list_has_all({known}, keys) AND list_unique(keys) = len(keys)"
        return (
            f"SELECT {', '.join(['file_index', *fields])} FROM ({lines}) "
            f"WHERE CASE WHEN keys = {known} THEN true WHEN {is_subset} THEN true ELSE error('keys') END"
        )

    def _value(self, key: str, place: int) -> str:
        kind, text = f"coalesce(kinds[{place}], 'NULL')", f"texts[{place}]"
        if self._keys[key] not in self.unquoted:
            return f"if({kind} IN ('VARCHAR', 'NULL'), {text}, error('kind'))"
        pattern = (
            rf"\Q{json.dumps(key, ensure_ascii=False)}\E\s*:\s*(-?\d+(?:[.]\d+)?|-?\d(?:[.]\d+)?[eE][-+]\d+)[\s,}}]"
        )
        written = f"regexp_extract(json, {literal(pattern)}, 1)"
        nested = f"WHEN {kind} IN ('ARRAY', 'OBJECT') THEN {_nested(key, text)} " * (self._keys[key] in self.nested)
        return (
            f"CASE {nested}WHEN {kind} IN ('VARCHAR', 'NULL', 'BOOLEAN', 'BIGINT', 'UBIGINT') THEN {text} "
            f"WHEN TRY_CAST({written} AS DOUBLE) = TRY_CAST({text} AS DOUBLE) THEN {written} ELSE error('kind') END"
        )

    def _parse(self, raw: str, line: int) -> _Object:
        try:
            record = _decode(raw)
            if "\\ud" in raw or "\\uD" in raw:
                _as_json(record).encode()
        except json.JSONDecodeError as error:
            if "\0" in raw and line == 1:
                raise self.wrong_encoding(line) from None
            if raw.startswith("["):
                raise _BadLineError(None, _ARRAY) from None
            problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            raise _BadLineError(None, f"expected one whole JSON object on each line: {problem}") from None
        except UnicodeError:
            raise _BadLineError(None, "a \\u escape stands for half a character") from None
        except RecursionError:
            raise _BadLineError(None, "it is nested too deeply") from None
        if type(record) is not _Object:
            raise _BadLineError(None, _ARRAY if type(record) is list else f"{shown(raw)} is not a JSON object")
        return record

    def _cells(self, record: _Object) -> list[str | None]:
        cells: list[str | None] = [None] * len(self.names)
        for key, value in record:
            if (index := self._keys.get(key)) is None:
                index = self._place(key)
                cells += [None] * (len(self.names) - len(cells))
            if cells[index] is not None:
                raise _BadLineError(self.names[index], "the key comes twice, or in two letter cases")
            if value is None or type(value) is str:
                cells[index] = value
                continue
            self.unquoted.add(index)
            if type(value) is _Number:
                cells[index] = self.number(value)
            else:
                cells[index] = _as_json(value)
                if type(value) is not bool:
                    self.nested.add(index)
        return cells

    def _place(self, key: str) -> int:
        if (index := self.index(key.strip())) is None:
            index = len(self.names)
            self.add_column(key)
        self._keys[key] = index
        return index


def _pointer(key: str) -> str:
    return literal(f"/{key.replace('~', '~0').replace('/', '~1')}")


def _nested(key: str, text: str) -> str:
    """`text` is how DuckDB spells it. If that may change a number, the line is parsed again with them in quotes."""
    marked = f"regexp_replace(json, {literal(_STRING_OR_NUMBER)}, '\\1' || chr(1) || '\\2' || chr(2), 'g')"
    quoted = rf"""replace(replace(replace({marked}, chr(1) || chr(2), ''), chr(1), '"\u0001'), chr(2), '\u0002"')"""
    exact = rf"""replace(replace(json_extract_string({quoted}, {_pointer(key)}), '"\u0001', ''), '\u0002"', '')"""
    return (
        rf"CASE WHEN regexp_matches({text}, '\\u|[:,\[]-?(NaN|Infinity)[,\]}}]') THEN error('kind') "
        rf"WHEN regexp_matches({text}, '[:,\[]-?\d+[.eE]') OR regexp_matches(json, '-0[\s,\]}}]') THEN {exact} "
        f"ELSE {text} END"
    )


def _as_json(value: Any) -> str:
    if type(value) is _Object:
        return f"{{{','.join(f'{_as_json(key)}:{_as_json(item)}' for key, item in value)}}}"
    if type(value) is list:
        return f"[{','.join(map(_as_json, value))}]"
    return value if type(value) is _Number else json.dumps(value, ensure_ascii=False)
