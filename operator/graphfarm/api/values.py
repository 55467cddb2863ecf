"""Small values that several resources share."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, Field

_NAME, _OBJECT_NAME = r"^[A-Za-z0-9_-]+$", r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$"
PATTERNS_IN_WORDS = {
    _NAME: "only the letters A to Z, digits, - and _",
    _OBJECT_NAME: "only the small letters a to z, digits and, between them, - and .",
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"
_MULTIPLES = {"": Decimal(1), "m": Decimal("0.001")} | {
    unit: Decimal(base) ** (power + 1)
    for base, units in ((1000, "k M G T P"), (1024, "Ki Mi Gi Ti Pi"))
    for power, unit in enumerate(units.split())
}


def seconds(duration: str) -> float:
    if not re.fullmatch(f"(?:{_DURATION_PART})+", duration):
        raise ValueError(f"'{duration}' is not a duration such as 90s, 15m or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION_PART, duration))


def amount(quantity: str | float) -> Decimal:
    found = re.fullmatch(r"(\d*\.?\d+)([a-zA-Z]*)", str(quantity))
    if not found or found[2] not in _MULTIPLES:
        raise ValueError(f"'{quantity}' is not a quantity such as 500m, 2 or 4Gi")
    return Decimal(found[1]) * _MULTIPLES[found[2]]


def _checked_delay(duration: str) -> str:
    seconds(duration)
    return duration


def _checked_duration(duration: str) -> str:
    if not seconds(duration):
        raise ValueError("a duration must be longer than zero")
    return duration


def _checked_quantity(quantity: str | float) -> str | float:
    amount(quantity)
    return quantity


Delay = Annotated[str, AfterValidator(_checked_delay)]
Duration = Annotated[str, AfterValidator(_checked_duration)]
Quantity = Annotated[str | int | float, AfterValidator(_checked_quantity)]
Name = Annotated[str, Field(pattern=_NAME, max_length=128)]
ObjectName = Annotated[str, Field(pattern=_OBJECT_NAME, max_length=253)]
Priority = Annotated[int, Field(ge=-1000, le=1000)]
