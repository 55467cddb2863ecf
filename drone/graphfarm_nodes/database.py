"""The settings with which `read` and `write` reach a database."""

from pydantic import Field

from graphfarm_nodes.settings import Settings


class Database(Settings):
    url_env: str = Field(
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The environment variable that holds its URL, such as `postgresql://user:password@host/name`.",
    )
