"""`--each`: the values of one parameter, a run for each."""

import re
from datetime import date, timedelta

from graphfarm.files.errors import WrongInput

MOST_RUNS = 1000

_DATES = re.compile(r"(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)", re.ASCII)
_NUMBERS = re.compile(r"(-?\d{1,18})\.\.(-?\d{1,18})", re.ASCII)


def each_of(option: str) -> list[dict[str, str]]:
    """Both ends count. Numbers keep the width of a first one that starts with 0, as in `01..12`."""
    name, _, span = option.partition("=")
    if found := _DATES.fullmatch(span):
        first, last = map(_date, found.groups())
        return [{name: str(first + timedelta(days))} for days in _steps((last - first).days, span)]
    if found := _NUMBERS.fullmatch(span):
        width, start = len(found[1]) if found[1].startswith("0") else 0, int(found[1])
        return [{name: str(start + step).zfill(width)} for step in _steps(int(found[2]) - start, span)]
    raise WrongInput(f"--each takes NAME=FIRST..LAST, as in day=2027-01-01..2027-01-31 or part=1..8, not '{option}'")


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise WrongInput(f"--each: there is no date {text}") from None


def _steps(distance: int, span: str) -> range:
    if distance < 0:
        raise WrongInput(f"--each: {span} ends before it starts")
    if distance >= MOST_RUNS:
        raise WrongInput(f"--each: {span} makes {distance + 1:,} runs; submit at most {MOST_RUNS:,} at a time")
    return range(distance + 1)
