"""What each node means, in plain Python. It shares no code with the product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Row = dict[str, int | None]


@dataclass(frozen=True)
class Frame:
    columns: list[str]
    rows: list[Row]
    is_ordered: bool = True  # whether the order of the rows is promised

    def keeping(self, rows: list[Row]) -> "Frame":
        return Frame(self.columns, rows, self.is_ordered)


def split(frame: Frame, passes: Callable[[Row], object]) -> list[Frame]:
    return [frame.keeping([row for row in frame.rows if bool(passes(row)) is side]) for side in (True, False)]


def derive(frame: Frame, name: str, value: Callable[[Row], int | None]) -> Frame:
    columns = frame.columns if name in frame.columns else [*frame.columns, name]
    return Frame(columns, [row | {name: value(row)} for row in frame.rows], frame.is_ordered)


def select(frame: Frame, sources: dict[str, str]) -> Frame:
    rows = [{name: row[source] for name, source in sources.items()} for row in frame.rows]
    return Frame(list(sources), rows, frame.is_ordered)


def order(signs: dict[str, int]) -> Callable[[Row], Any]:
    return lambda row: [(row[name] is None, sign * (row[name] or 0)) for name, sign in signs.items()]


def sort(frame: Frame, signs: dict[str, int]) -> Frame:
    return Frame(frame.columns, sorted(frame.rows, key=order(signs)))


def aggregate(frame: Frame, by: str, summed: str) -> Frame:
    groups: dict[int | None, list[int | None]] = {}
    for row in frame.rows:
        groups.setdefault(row[by], []).append(row[summed])
    rows: list[Row] = [
        {"a": key, "b": len(values), "c": sum(filter(None, values)) if set(values) != {None} else None}
        for key, values in groups.items()
    ]
    return Frame(["a", "b", "c"], rows, False)


def distinct(frame: Frame, key: str, prefer: dict[str, int]) -> list[Frame]:
    kept: dict[int | None, int] = {}
    for place, row in sorted(enumerate(frame.rows), key=lambda numbered: order(prefer)(numbered[1])):
        kept.setdefault(row[key], place)
    places = set(kept.values())
    return [
        frame.keeping([row for at, row in enumerate(frame.rows) if (at in places) is side]) for side in (True, False)
    ]


def union(frames: Sequence[Frame]) -> Frame:
    columns = list(dict.fromkeys(name for frame in frames for name in frame.columns))
    rows = [{name: row.get(name) for name in columns} for frame in frames for row in frame.rows]
    return Frame(columns, rows, all(frame.is_ordered for frame in frames))


def _match(left: Row, right: Row, keys: tuple[str, str]) -> bool:
    return left[keys[0]] is not None and left[keys[0]] == right[keys[1]]


def orphans(left: Frame, right: Frame, keys: tuple[str, str]) -> Frame:
    rows = [row for row in left.rows if not any(_match(row, other, keys) for other in right.rows)]
    return Frame(left.columns, rows, False)


def join(left: Frame, right: Frame, keys: tuple[str, str], kind: str) -> Frame:
    """The rows come in the order of the left side, which only `lookup` promises."""
    alone = orphans(left, right, keys).rows
    if kind in ("semi", "anti"):
        return Frame(left.columns, [row for row in left.rows if (row in alone) is (kind == "anti")], False)
    names: dict[str, str] = {}
    for name in right.columns:
        alias = name
        while name in left.columns and alias in [*left.columns, *right.columns, *names.values()]:
            alias += "_right"
        names[name] = alias
    if keys[0] == keys[1]:
        names[keys[1]] = keys[0]
    columns = list(dict.fromkeys([*left.columns, *names.values()]))
    pairs: list[tuple[Row, Row]] = []
    for row in left.rows:
        pairs += [(row, other) for other in right.rows if _match(row, other, keys)]
        pairs += [(row, {})] if row in alone and kind in ("left", "full") else []
    if kind in ("right", "full"):
        pairs += [({}, other) for other in orphans(right, left, (keys[1], keys[0])).rows]
    rows = [dict.fromkeys(columns) | {names[name]: other[name] for name in other} | row for row, other in pairs]
    return Frame(columns, rows, False)


def same(left: Frame, right: Frame, key: str) -> Frame:
    shared = [name for name in left.columns if name in right.columns]
    rows = [
        row
        for row in left.rows
        if row[key] is not None and any(all(row[name] == other[name] for name in shared) for other in right.rows)
    ]
    return Frame(left.columns, rows, False)
