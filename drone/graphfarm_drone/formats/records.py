"""Splits delimited text into records, by the rules of DuckDB's reader."""

import csv
import re
from collections.abc import Iterable, Iterator

from graphfarm_drone.formats.rejects import Reject, place
from graphfarm_drone.formats.source import Row
from graphfarm_nodes.errors import NodeError

_BAD_QUOTE = 'a quoted field must end at a delimiter, and a quote within it must be written as ""'
_EMPTY = "\ud800"  # stands for `""`, which `csv` cannot tell from no value; no decoded text has this character
_LONE_QUOTE = re.compile('("")|"')

csv.field_size_limit(2**27)


def records(file: str, lines: Iterable[str], first: int, delimiter: str, *, is_spaced: bool) -> Iterator[Row | Reject]:
    """`first` is the number of the first line. A field with nothing in it is None, and `""` is empty text.

    One space before an opening quote, and any after a closing one, are no part of the value.
    """
    taken: list[str] = []
    mark = re.escape(delimiter)
    before, gap, after = (f" {'*' if is_spaced else '?'}", '|" +"', " *") if delimiter != " " else ("", "", "")
    quoted = re.compile(f'(?<![^{mark}]){before}"((?:[^"]+|""{gap})*+)(?:("){after})?')

    def take(line: str) -> str:
        taken.append(line)
        if '""' not in line and ' "' not in line and '" ' not in line:
            return line
        if len(taken) == 1:
            return quoted.sub(_plain, line)
        return quoted.sub(_plain, f'"_{line}')[2:]  # a quote is still open from the line before

    reader = csv.reader(map(take, lines), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    number = first
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(taken) > 1:  # it may have swallowed good rows, so it cannot count as one reject
                raise NodeError(f"{place(file, number)}: a quote is not closed; {_BAD_QUOTE}") from None
            yield Reject(file, number, None, _BAD_QUOTE, taken[0].rstrip("\r\n"))
        else:
            yield Row(number, "".join(taken).rstrip("\r\n"), ["" if cell == _EMPTY else cell or None for cell in cells])
        number += len(taken)
        taken.clear()


def _plain(field: re.Match[str]) -> str:
    """A quoted field as `csv` takes it. Quoted parts with only spaces between them are one value."""
    text, closing = field.groups("")
    return '"' + (_LONE_QUOTE.sub(r"\1", text) or _EMPTY) + closing
