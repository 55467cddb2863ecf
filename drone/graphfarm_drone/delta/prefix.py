"""A table's folder on S3."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from graphfarm_drone.formats.finding import DELTA_LOG
from graphfarm_drone.s3.bucket import Bucket
from graphfarm_drone.s3.settings import plain_errors, split_url, storage_options, without_secrets
from graphfarm_drone.workspace import Workspace

_PLACEHOLDER = f"{DELTA_LOG}/_graphfarm"  # S3 has no empty folders


class Prefix:
    def __init__(self, url: str, workspace: Workspace) -> None:
        self._url, self._workspace = url, workspace
        self._prefix = f"{split_url(url)[1].rstrip('/')}/".lstrip("/")

    def address(self) -> tuple[str, dict[str, str]]:
        with self._bucket("read") as bucket:
            return bucket.url(quote(self._prefix)), storage_options() | {"max_retries": "3"}

    def without_secrets(self, text: str) -> str:
        return without_secrets(text.partition("<?xml")[0])  # a server's own message may quote the request

    def has_log(self) -> bool:
        with self._bucket("read") as bucket:
            return bool(bucket.names_in(f"{self._prefix}{DELTA_LOG}/"))

    def is_empty(self) -> bool:
        with self._bucket("read") as bucket:
            return not bucket.names_in(self._prefix)

    def begin_log(self) -> None:
        with self._bucket("write") as bucket:
            bucket.call("put_object", self._prefix + _PLACEHOLDER)

    def settle(self, files: Iterable[str], version: int) -> None:
        if not version:
            with self._bucket("write") as bucket:
                bucket.call("delete_object", self._prefix + _PLACEHOLDER)

    def checksums(self, files: Iterable[str]) -> dict[str, str]:
        with self._bucket("read") as bucket:
            tags = {found["Key"].removeprefix(self._prefix): found["ETag"] for found in bucket.objects(self._prefix)}
        return {name: tags[name] for name in files if name in tags}

    @contextmanager
    def _bucket(self, verb: str) -> Iterator[Bucket]:
        with plain_errors(verb, self._url):
            yield Bucket.of(self._url, self._workspace)
