"""Turns the standard AWS_* variables into clients, and their errors into messages. Nothing outlives a task."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectionError,
    HTTPClientError,
    IncompleteReadError,
    NoCredentialsError,
)
from botocore.loaders import create_loader

from graphfarm_nodes.errors import NodeError

THREADS = 8  # requests at a time
_CONFIG = Config(
    connect_timeout=5,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=2 * THREADS,
    s3={"payload_signing_enabled": False},  # each part has a checksum, which is quicker, in a signed header
    request_checksum_calculation="when_required",  # not every server takes one in a trailer
    response_checksum_validation="when_required",
)
_MODELS = create_loader()  # of the services: most of the cost of a client, and the same for all
_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_PROBLEMS = {
    "InvalidAccessKeyId": "the server does not know the key; check AWS_ACCESS_KEY_ID",
    "SignatureDoesNotMatch": "the secret key is wrong; check AWS_SECRET_ACCESS_KEY",
    "ExpiredToken": "AWS_SESSION_TOKEN has expired",
    "InvalidToken": "AWS_SESSION_TOKEN is wrong",
    "AccessDenied": "access is denied; check the key and its permissions",
    "NoSuchBucket": "the bucket does not exist",
    "NoSuchKey": "it does not exist",
    "NoSuchUpload": "what it had uploaded has been removed",
    "PreconditionFailed": "it was replaced while it was being read; run again",
}


class _SettingError(BotoCoreError):  # type: ignore[misc]
    fmt = "{problem}"


def split_url(url: str) -> tuple[str, str]:
    """The bucket and the key."""
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return bucket, key


def new_client(session: Any = None) -> Any:
    """Call it within `plain_errors`."""
    try:
        client = (session or _new_session()).create_client("s3", config=_CONFIG)
    except ValueError as error:
        raise _SettingError(problem=f"check AWS_ENDPOINT_URL and AWS_REGION ({error})") from None
    client.meta.events.register("before-sign.s3.UploadPart", _mark_as_bytes)
    return client


def storage_options() -> dict[str, str]:
    """The same keys, region and endpoint as `new_client` has, for deltalake. Call it within `plain_errors`."""
    session = _new_session()
    if (credentials := session.get_credentials()) is None:
        raise NoCredentialsError
    keys, meta = credentials.get_frozen_credentials(), new_client(session).meta
    options = {
        "AWS_ACCESS_KEY_ID": keys.access_key,
        "AWS_SECRET_ACCESS_KEY": keys.secret_key,
        "AWS_SESSION_TOKEN": keys.token,
        "AWS_REGION": meta.region_name.replace("aws-global", "us-east-1"),
        "AWS_ENDPOINT_URL": meta.endpoint_url,
        "AWS_ALLOW_HTTP": str(meta.endpoint_url.startswith("http://")).lower(),
    }
    return {name: value for name, value in options.items() if value}


@contextmanager
def plain_errors(verb: str, url: str) -> Iterator[None]:
    """Raises NodeError, as in "cannot read 's3://a/b': the bucket does not exist"."""
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise NodeError(f"cannot {verb} '{url}': {_problem(error)}") from None


def code_of(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def without_secrets(text: str) -> str:
    """For the words of a library or a server."""
    for secret in filter(None, map(os.environ.get, _SECRETS)):
        text = text.replace(secret, "***")
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _new_session() -> Any:
    for name in _SECRETS:  # it would be refused as a header, by an error that quotes it
        if re.search(r"[^!-~]", os.environ.get(name, "")):
            raise _SettingError(problem=f"{name} has a space or a line break in it, or a character that no key has")
    session = botocore.session.Session()
    session.register_component("data_loader", _MODELS)
    if region := os.environ.get("AWS_REGION"):  # botocore by itself knows only AWS_DEFAULT_REGION
        session.set_config_variable("region", region)
    return session


def _mark_as_bytes(request: Any, **_: Any) -> None:
    """SeaweedFS would compress a part that looks like text, at twice the cost."""
    request.headers["Content-Type"] = "binary/octet-stream"


def _problem(error: Exception) -> str:
    match error:
        case ClientError():  # a server's own message may quote the request, with its token
            return _PROBLEMS.get(code_of(error)) or f"the server answers {without_secrets(code_of(error))!r}"
        case NoCredentialsError():
            return "there is no key; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY under the drone's env"
        case ConnectionError():
            return f"the server cannot be reached; check AWS_ENDPOINT_URL ({without_secrets(str(error))})"
        case HTTPClientError() | IncompleteReadError():
            return "the connection to the server was lost"
    return without_secrets(str(error))
