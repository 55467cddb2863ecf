"""Dates and timestamps as people and programs spell them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from graphfarm_drone.formats.values.reading import VALUE, Doubt, Hints, Reading, either, matches, matching
from graphfarm_nodes.query import literal

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_FIELDS = {
    "Y": r"\d{4}",
    "b": f"(?i:{'|'.join(month[:3] for month in _MONTHS)})",
    "B": f"(?i:{'|'.join(_MONTHS)})",
    "f": r"\d{1,6}",
    "p": "(?i:am|pm)",
    **dict.fromkeys("dmHI", r"\d\d?"),
    **dict.fromkeys("yMS", r"\d\d"),
}
_DAY_FIRST = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y")
_PLAIN = ("%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d%b%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_TIMES = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")

_ISO_DAY = r"\d{4}-\d\d?-\d\d?"
_ISO_TIME = r"[ T]\d\d?:\d\d(?::\d\d(?:[.]\d{1,6}0*)?)?"
_ISO_TYPES = {
    "DATE": _ISO_DAY,
    "TIMESTAMP": f"{_ISO_DAY}(?:{_ISO_TIME})?",
    "TIMESTAMP_NS": rf"{_ISO_DAY}(?:{_ISO_TIME}|[ T]\d\d:\d\d:\d\d[.]\d{{7,9}})?",
    "TIMESTAMPTZ": rf"{_ISO_DAY}{_ISO_TIME}(?:Z| UTC|[-+]\d\d(?::?\d\d)?)",
}

LOOKALIKE = (
    either(
        [
            r"\d{4}[-/.]\d\d?[-/.]\d\d?",
            r"\d\d?[-/.]\d\d?[-/.]\d{4}",
            r"\d\d?/\d\d?/\d\d",
            r"\d\d[-.]\d\d[-.]\d\d",
            rf"\d\d?[-/. ]*{_FIELDS['b']}[a-z]*[-/., ]*\d\d(?:\d\d)?",
            rf"{_FIELDS['b']}[a-z]*[.]? \d\d?,? \d\d(?:\d\d)?",
        ]
    )
    + r"(?:,?[ T]\d\d?:\d\d.*)?"
)
"""The pattern of whatever a person would call a date."""


class _Parsed(NamedTuple):
    reading: Reading
    values: set[str]  # the witnesses that it is meant for


def infer(text: str, values: Sequence[str], hints: Hints) -> Reading | None:
    """None if they are not all spelt as dates."""
    if not hints.date_format and not matching(LOOKALIKE, values[:1]):
        return None
    parsed = _parse(text, values, hints)
    return parsed.reading if len(parsed.values) == len(values) else None


def declare(text: str, values: Sequence[str], datatype: str, hints: Hints) -> Reading:
    """Reads what it can as the given type, but drops no time of day."""
    found = _parse(text, values, hints).reading
    if found.doubt:
        return found
    value = f"TRY_CAST({found.value} AS {datatype})"
    return Reading(text, value, f"{found.spelt} AND {value} = {found.value}")


def doubt(values: Sequence[str], hints: Hints) -> Doubt:
    """For values that all look like dates, and yet are not read as such."""
    witness = min(set(values) - _parse("", values, hints).values or values)
    if hints.date_format:
        return Doubt(witness, f"is not a date in the dateFormat '{hints.date_format}'")
    return Doubt(witness, "is not a date, or not one in a spelling that is certain; set dateFormat")


def _parse(text: str, values: Sequence[str], hints: Hints) -> _Parsed:
    iso = {datatype: matching(pattern, values) for datatype, pattern in _ISO_TYPES.items()}
    datatype = max(iso, key=lambda datatype: len(iso[datatype]))
    as_iso = Reading(text, f"TRY_CAST({text} AS {datatype})", matches(text, _ISO_TYPES[datatype]))
    if len(iso[datatype]) == len(values) and not (hints.date_format or "").startswith("%Y-%d"):
        shortcut = f"{VALUE} IS NOT NULL AND {text} LIKE '____-__-__'" if datatype == "DATE" else None
        return _Parsed(replace(as_iso, shortcut=shortcut), set(values))

    spelt = _spellings([hints.date_format] if hints.date_format else [*_PLAIN, *_DAY_FIRST], values)
    ambiguity = None
    if not hints.date_format and (
        numeric := [value for form in spelt if form[:8] in _DAY_FIRST for value in spelt[form]]
    ):
        firsts, seconds = (sum(int(re.split(r"\D", value)[place]) > 12 for value in numeric) for place in (0, 1))
        if seconds > firsts:
            spelt = _spellings([*_PLAIN, *_MONTH_FIRST], values)
        elif not firsts:
            ambiguity = Doubt(
                numeric[0], f"may have the day or the month first; set dateFormat, such as {_like(numeric[0])}"
            )
    if not spelt:
        return _Parsed(as_iso, set(iso[datatype]))

    covered = set(iso[datatype]).union(*spelt.values())
    pattern = either(map(_pattern, spelt))
    value = f"try_strptime({text}, [{', '.join(map(literal, spelt))}])"
    if not any(re.search("%-?[HIMScXT]", form) for form in spelt):
        value = f"CAST({value} AS DATE)"
    if iso[datatype]:
        value = f"CASE WHEN {matches(text, pattern)} THEN {value} ELSE {as_iso.value} END"
        pattern = either([pattern, _ISO_TYPES[datatype]])
    if ambiguity:
        undecided = rf"(?:(?:0?\d|1[0-2])[-/.]){{2}}.*|\d{{4}}.*|.*{_FIELDS['b']}.*"
        return _Parsed(
            Reading(text, None, f"{matches(text, pattern)} AND {matches(text, undecided)}", ambiguity), covered
        )
    return _Parsed(Reading(text, value, matches(text, pattern)), covered)


def _spellings(days: Sequence[str], values: Sequence[str]) -> dict[str, list[str]]:
    """The formats in use, each with its values: those of the days, alone or with a time."""
    present = [day for day in days if matching(f"{_pattern(day)}(?: .*)?", values)]
    forms = (day + time for day in present for time in ("", *_TIMES))
    return {form: found for form in forms if (found := matching(_pattern(form), values))}


def _pattern(form: str) -> str:
    """It is stricter than strptime, which would take `24` for a year and `2024111` for a day."""

    def translate(found: re.Match[str]) -> str:
        if found[1] is None:
            return re.escape(found[0]) if found[0] in r"\.^$*+?{}[]|()" else found[0]
        touches = re.match("%[dmYyHM]", form[found.end() :]) or re.search("%[dmYy]$", form[: found.start()])
        return r"\d\d" if found[1] in "dmHI" and touches else _FIELDS.get(found[1], ".+")

    return re.sub("%-?(.)|.", translate, form)


def _like(value: str) -> str:
    separator = value.lstrip("0123456789")[0]
    return " or ".join(f"'{form.replace('/', separator)}'" for form in (_DAY_FIRST[0], _MONTH_FIRST[0]))
