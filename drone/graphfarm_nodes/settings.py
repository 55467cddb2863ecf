"""The base of every manifest model, and the marks that say how parameters enter a setting."""

from enum import Enum, auto
from typing import Annotated

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Settings(BaseModel):
    """Reads as the API server does: camelCase keys, and no value is coerced to another type."""

    model_config = ConfigDict(
        alias_generator=to_camel, serialize_by_alias=True, extra="forbid", strict=True, frozen=True, defer_build=True
    )


class Clause(Enum):
    """Marks a setting as SQL, in which `$name` is a parameter's value. Unmarked settings are filled by `${name}`."""

    CONDITION = "one expression"
    COLUMN = "one column, such as 'price * 2 AS total'"
    ORDER = "one sort key, such as 'price DESC'"
    QUERY = "one SELECT query"


class Text(Enum):
    """Marks the text settings that `${name}` does not simply fill."""

    PATH = auto()  # a parameter cannot climb out of its folder
    URL = auto()  # a parameter's value is percent-encoded
    VERBATIM = auto()  # parameters never enter


Condition = Annotated[str, Clause.CONDITION]
Conditions = Annotated[list[str], Clause.CONDITION]
Columns = Annotated[list[str], Clause.COLUMN]
Ordering = Annotated[list[str], Clause.ORDER]
FilePath = Annotated[str, Text.PATH]
