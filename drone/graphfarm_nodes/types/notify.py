import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.settings import Text

Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_OWN_HEADERS = ("content-length", "transfer-encoding", "idempotency-key")


class Notify(NodeType):
    """Posts its input rows, if there are any, as JSON, once the other sinks of its region have committed.

    A request has at most 1,000 rows and 1 MiB of them. It may arrive more than once, with the same `Idempotency-Key`.
    See [notify.md](notify.md).
    """

    is_sink: ClassVar = True
    announces: ClassVar = True
    example: ClassVar = """
        - name: stored
          from: [orders]
          merge: {path: tables/orders, keys: [id]}
        - name: result
          from: [stored.changes]
          notify:
            urlEnv: ORDERS_WEBHOOK
            headers: {X-Team: billing}
    """

    url: Annotated[str | None, Text.URL] = Field(
        None, description="Where to post. The value of a parameter is percent-encoded."
    )
    url_env: Variable | None = Field(None, description="The environment variable that holds the URL, in place of it.")
    headers: dict[str, str] = Field({}, description="Further headers, by name.")
    headers_env: dict[str, Variable] = Field(
        {}, description="Further headers, each with the environment variable that holds its value."
    )

    @field_validator("url")
    @classmethod
    def _url_is_usable(cls, url: str | None) -> str | None:
        if url is not None and not is_url(url):
            raise ValueError("expected an http:// or https:// URL, with no space and no . or .. among its folders")
        return url

    @field_validator("headers", "headers_env")
    @classmethod
    def _headers_are_usable(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError(f"{name!r} is not the name of a header")
            if name.lower() in _OWN_HEADERS:
                raise ValueError(f"notify sets {name} itself")
            if not is_header_value(value):
                raise ValueError(f"the value of {name} has a line break or another control character")
        return headers

    @model_validator(mode="after")
    def _has_one_url(self) -> Self:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either url or urlEnv")
        return self

    @property
    def ports(self) -> Sequence[str]:
        return ()

    @property
    def target(self) -> str:
        """Any part of a URL but its host may be a secret."""
        if found := re.match(r"(\w+://)(?:[^/?#]*@)?([^/?#]*)", self.url or ""):
            return found[1] + found[2]
        return f"${self.url_env}"

    @property
    def volume_use(self) -> str:
        return "it stages its rows on the volume"


def is_url(text: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(text)
        is_plain = text.isprintable() and " " not in text and not {".", ".."} & set(parts.path.split("/"))
        return is_plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return False


def is_header_value(text: str) -> bool:
    return not re.search(r"[\x00-\x08\x0a-\x1f\x7f]", text)
