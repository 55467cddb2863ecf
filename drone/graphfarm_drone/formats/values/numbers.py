"""Numbers as people and programs spell them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from graphfarm_drone.formats.values.reading import VALUE, Doubt, Hints, Reading, either, matches, matching
from graphfarm_nodes.datatypes import MOST_DIGITS, digits
from graphfarm_nodes.query import literal

_FAST_DIGITS = 18  # DuckDB keeps such a decimal in 64 bits, and does not widen the product of two
_MONEY_PLACES = 4  # a number with more is a rate, and its products need the room of a wide decimal
_EXACT_PLACES = 12  # a number with more was most likely printed from a float
_SPACE = "[ \u00a0\u202f]"
_CURRENCIES = ("[$]", "€", "£", "¥", "₹", "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR")
# Unless some number in the column has a fraction, `+4930123`, `(12)`, `123 456` and `192.168.100.200` stay as they are.
_PHONE_NUMBER = r"\+\d{7,}"
_CODE = r"[+(].*|.*-|.*\d[^\d.,]\d.*|\d+(?:[.]\d+){3}"
_NOT_FINITE = "(?i:nan|[-+]?inf(?:inity)?)"


@dataclass(frozen=True)
class _Spelling:
    mark: str
    currency: str | None = None
    declared: bool = False  # the column is known to hold numbers, so `007` and `2E3` are not codes

    @property
    def pattern(self) -> str:
        fraction = rf"[{self.mark}]\d+"
        separator = either([_SPACE, "['\u2019]", "," if self.mark == "." else "[.]"])
        grouped = either(
            [rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+", rf"[1-9]\d?(?:{separator}\d\d)+{separator}\d{{3}}"]
        )
        whole = r"\d+" if self.declared else r"(?:0|[1-9]\d*)"
        plain = either([f"{whole}(?:{fraction})?", fraction])
        scientific = rf"{plain}[eE][-+]?\d{{1,3}}"
        if not self.declared:
            scientific = either([rf"\d{fraction}[eE][-+]?\d{{1,3}}", r"\d[eE][-+]\d{1,3}"])
        amount = either([plain, f"{grouped}(?:{fraction})?"])
        signed = either([f"[-+\u2212]?{amount}", f"{amount}-", rf"\({amount}\)"])
        forms = [signed, f"[-+]?{scientific}"]
        if self.currency:
            before, after = f"{self.currency}{_SPACE}*", f"{_SPACE}*{self.currency}"
            forms += [before + signed, signed + after, f"[-+]{before}{amount}", rf"\({before}{amount}\)"]
        return either(forms)

    @property
    def edits(self) -> list[tuple[str, str]]:
        """The substitutions that leave a number as SQL spells it."""
        return [
            *([(self.currency, "")] if self.currency else []),
            ("\u2212", "-"),
            (rf"[^-+(0-9eE{self.mark}]", ""),
            (r"^\((.*)$", r"-\1"),
            (r"^(.*)-$", r"-\1"),
            (",", "."),
        ]

    def fits(self, values: Sequence[str]) -> bool:
        others = set(values).difference(matching(self.bare(), values))  # most columns need not compile the long pattern
        return not others or len(matching(self.pattern, others)) == len(others)

    def bare(self, places: int | None = None) -> str:
        """The pattern of a number that has nothing but a minus sign, digits and a mark."""
        fraction = "" if places == 0 else rf"(?:[{self.mark}]\d{{1,{places or ''}}})?"
        return rf"-?(?:0|[1-9]\d*){fraction}"

    def number(self, value: str) -> Decimal:
        for pattern, replacement in self.edits:
            value = re.sub(pattern, replacement, value)
        return Decimal(value)

    def sql(self, text: str) -> str:
        for pattern, replacement in self.edits:
            text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)}, 'g')"
        return text


class _Column:
    """The witnesses of a column, all in one spelling. If they are bare, DuckDB is spared the edits."""

    def __init__(self, text: str, values: Sequence[str], spelling: _Spelling, places: int | None = None) -> None:
        self.text, self.spelling = text, spelling
        self.is_bare = len(matching(spelling.bare(places), values)) == len(values)
        if self.is_bare:
            self.clean = text if spelling.mark == "." else f"replace({text}, ',', '.')"
            self.numbers = [Decimal(value.replace(",", ".")) for value in values]
        else:
            self.clean = spelling.sql(text)
            self.numbers = [spelling.number(value) for value in values]

    def exact(self, datatype: str, places: int) -> Reading:
        value = f"TRY_CAST({self.clean} AS {datatype})"
        if self.is_bare:
            shortcut = f"CAST({VALUE} AS VARCHAR) = {self.text}" if self.spelling.mark == "." else None
            return Reading(self.text, value, matches(self.text, self.spelling.bare(places)), shortcut=shortcut)
        # Zeros at the end tell the scale of a column whose type is still to be found, and are otherwise no loss.
        fraction = r"[.](\d*[1-9])" if self.spelling.declared else r"[.](\d+)"
        written = f"length(regexp_extract({self.clean}, '{fraction}', 1))"
        exponent = f"coalesce(TRY_CAST(regexp_extract({self.clean}, '[eE](.*)', 1) AS INTEGER), 0)"
        return Reading(
            self.text, value, f"{matches(self.text, self.spelling.pattern)} AND {written} - {exponent} <= {places}"
        )

    def floating(self) -> Reading:
        value = f"TRY_CAST({self.clean} AS DOUBLE)"
        printed = f"CAST({value} AS VARCHAR)"
        significant = [rf"trim(regexp_replace({side}, '[eE].*|\D', '', 'g'), '0')" for side in (self.clean, printed)]
        same = f"({printed} = {self.clean} OR {' = '.join(significant)})"
        return Reading(self.text, value, f"{matches(self.text, self.spelling.pattern)} AND {same}")

    def narrowest(self) -> Reading | None:
        places = max(max(0, -int(number.as_tuple().exponent)) for number in self.numbers)
        largest = max(number.copy_abs() for number in self.numbers)
        width = (largest.adjusted() + 1 if largest >= 1 else 0) + places
        if places == 0 and all(-(2**63) <= number < 2**63 for number in self.numbers):
            return self.exact("BIGINT", 0)
        is_float = all(Decimal(repr(float(number))) == number for number in self.numbers)
        if is_float and (places > _EXACT_PLACES or width > MOST_DIGITS):
            return self.floating()
        if width > MOST_DIGITS:
            return None
        if width > _FAST_DIGITS:
            return self.exact(f"DECIMAL({MOST_DIGITS}, {places})", places)
        reading = self.exact(f"DECIMAL({_FAST_DIGITS}, {places})", places)
        if places > _MONEY_PLACES:
            return replace(reading, value=f"CAST({reading.value} AS DECIMAL({MOST_DIGITS}, {places}))")
        return reading


def infer(text: str, values: Sequence[str], hints: Hints) -> Reading | None:
    """None if they are not all numbers of one spelling."""
    currency = _currency(values) if hints.interpreted else None
    spellings = [found for mark in hints.decimal or ".," if (found := _Spelling(mark, currency)).fits(values)]
    if not spellings:
        return None
    spelling = spellings[0]
    reading = _Column(text, values, spelling).narrowest()
    if reading is None:
        return None if matching(r".*\D.*", values) else Reading(text)
    if reading.spelt == matches(text, spelling.bare(0)):
        return reading
    if not any(spelling.mark in value for value in values):
        code = _PHONE_NUMBER if hints.interpreted else _CODE
        if matching(code, values):
            return Reading(text, spelt=matches(text, spelling.pattern)).unless(f".*[{spelling.mark}].*")
        reading = reading.unless(code)
    return _with_either_mark(reading, values, spellings, hints) if len(spellings) > 1 else reading


def declare(text: str, values: Sequence[str], datatype: str, hints: Hints) -> Reading:
    """Reads what it can as the given type, with the mark that more of the values have."""
    spellings = [_Spelling(mark, _currency(values), declared=True) for mark in hints.decimal or ".,"]
    fitting = {spelling: matching(spelling.pattern, values) for spelling in spellings}
    spelling = max(spellings, key=lambda spelling: len(fitting[spelling]))
    if exact := digits(datatype):
        reading = _Column(text, fitting[spelling], spelling, exact[1]).exact(datatype, exact[1])
    else:
        special = matches(text, _NOT_FINITE)
        value = f"TRY_CAST(CASE WHEN {special} THEN {text} ELSE {spelling.sql(text)} END AS {datatype})"
        reading = Reading(text, value, f"({special} OR ({matches(text, spelling.pattern)} AND isfinite({value})))")
    if len(spellings) > 1 and fitting[spellings[0]] == fitting[spellings[1]]:
        return _with_either_mark(reading, fitting[spelling], spellings, hints)
    return reading


def doubt(values: Sequence[str], hints: Hints) -> Doubt:
    """For values that all look like numbers, and yet are not read as such."""
    spellings = (_Spelling(mark, _currency(values)) for mark in hints.decimal or ".,")
    fitting = max((matching(spelling.pattern, values) for spelling in spellings), key=len)
    if not (others := set(values).difference(fitting)):
        return Doubt(
            max(values, key=len), "has too many digits to be exact; give the column the type DOUBLE to round it"
        )
    if "%" in (witness := min(others)):
        return Doubt(witness, "is a percentage; take the % off in a derive")
    return Doubt(witness, "does not have the decimal mark or the currency of this column; check the setting decimal")


LOOKALIKE = either(f"{_Spelling(mark, either(_CURRENCIES)).pattern}(?:{_SPACE}?%)?" for mark in ".,")
"""The pattern of whatever a person would call a number."""


def _currency(values: Sequence[str]) -> str | None:
    """Only one is ever taken off a column: amounts in two currencies do not add up."""
    joined = "\n".join(values)
    return next((currency for currency in _CURRENCIES if re.search(currency, joined)), None)


def _with_either_mark(reading: Reading, values: Sequence[str], spellings: Sequence[_Spelling], hints: Hints) -> Reading:
    """Amends a reading of values that are numbers whichever the decimal mark is."""
    ambiguous = ".*[,.].*" if hints.commas_likely else ".*,.*"
    if witnesses := matching(ambiguous, values):
        problem = "may have a decimal mark or a thousands separator; set decimal to '.' or ','"
        both = " AND ".join(matches(reading.text, spelling.pattern) for spelling in spellings)
        return Reading(reading.text, spelt=both, doubt=Doubt(witnesses[0], problem))
    return reading if reading.shortcut and not hints.commas_likely else reading.unless(ambiguous)
