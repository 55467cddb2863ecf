"""The settings with which `read` and `write` reach a database."""

import re
from typing import NamedTuple

from pydantic import Field

from graphfarm_nodes.settings import Settings

LONGEST_NAME = 63  # bytes; PostgreSQL would cut off the rest
_PART = r'"(?:[^"\0]|"")+"|[^."\0]+'


class Database(Settings):
    url_env: str = Field(
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The environment variable that holds its URL, such as `postgresql://user:password@host/name`.",
    )


class TableName(NamedTuple):
    """The spellings that each part may have. The first is what SQL would take it for, and what a new table gets."""

    schemas: list[str]  # empty for the search path
    names: list[str]

    @staticmethod
    def parse(text: str) -> "TableName":
        if not (found := re.fullmatch(rf"(?:({_PART})\.)?({_PART})", text)):
            raise ValueError("expected name or schema.name; put double quotes around a part that has a dot or a quote")
        return TableName(_spellings(found[1]) if found[1] else [], _spellings(found[2]))


def _spellings(part: str) -> list[str]:
    is_quoted = part.startswith('"')
    name = part[1:-1].replace('""', '"') if is_quoted else part
    if len(name.encode()) > LONGEST_NAME:
        raise ValueError(f"a name in PostgreSQL has at most {LONGEST_NAME} bytes")
    return [name] if is_quoted else [name.encode().lower().decode(), name]
