"""How a parameter's value, which is a string, is written into SQL.

DuckDB casts a string to the type of whatever stands beside it, and rounds if it must: beside an integer, '1.5' is 2.
So a value with a fraction is written as a number where only a number makes sense, and refused where either might.
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import literal

_NUMBER = re.compile(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?\s*")
_OPERATORS = {"+", "-", "*", "/", "//", "%", "**", "^"}
_ORDERINGS = ("COMPARE_LESSTHAN", "COMPARE_GREATERTHAN", "COMPARE_BETWEEN")


class Role(Enum):
    """What the SQL around a parameter does with it."""

    OPERAND = auto()
    BOUND = auto()  # of an ordering, which may be one of texts or dates
    TEXT = auto()  # or a cast, which says what it is
    OTHER = auto()

    @staticmethod
    def under(parent: Mapping[str, Any], *, takes_text: bool) -> "Role":
        if parent.get("function_name") in _OPERATORS:
            return Role.OPERAND
        if parent.get("type", "").startswith(_ORDERINGS):
            return Role.BOUND
        return Role.TEXT if takes_text or parent.get("class") == "CAST" else Role.OTHER


def written(name: str, value: str, role: Role) -> str:
    if not _NUMBER.fullmatch(value) or role is Role.TEXT:
        return f"({literal(value)})"
    number = Decimal(value)
    has_fraction = number != number.to_integral_value()
    if has_fraction and role is Role.OTHER:
        raise NodeError(
            f"here ${name} could be the number {value} or text; "
            f"say which, with ${name}::DECIMAL(18, {len(f'{number:f}'.partition('.')[2])}) or ${name}::VARCHAR"
        )
    return f"({number:f})" if has_fraction or role is Role.OPERAND else f"({literal(value)})"
