"""The requests that reading and writing make. All of them belong within `plain_errors`."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from botocore.exceptions import ClientError

from graphfarm_drone.s3.settings import THREADS, code_of, new_client, split_url
from graphfarm_drone.site import Site
from graphfarm_drone.workspace import Workspace

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BLOCK = 2**20
_clients: WeakKeyDictionary[Site, Any] = WeakKeyDictionary()  # each task has a Site of its own


@dataclass(frozen=True)
class Bucket:
    name: str
    client: Any

    @staticmethod
    def of(url: str, workspace: Workspace) -> "Bucket":
        if workspace.site not in _clients:
            _clients[workspace.site] = new_client()
        return Bucket(split_url(url)[0], _clients[workspace.site])

    def url(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def call(self, method: str, key: str, **arguments: Any) -> Any:
        return getattr(self.client, method)(Bucket=self.name, Key=key, **arguments)

    def find(self, key: str) -> Any:
        """By a listing, since the answer to a HEAD would not tell a wrong key from a missing permission."""
        page = self.client.list_objects_v2(Bucket=self.name, Prefix=key, MaxKeys=1)
        return next((found for found in page.get("Contents", ()) if found["Key"] == key), None)

    def objects(self, prefix: str) -> list[Any]:
        return self._all("list_objects_v2", "Contents", prefix)

    def uploads(self, prefix: str) -> list[Any]:
        """Those that have been neither completed nor aborted."""
        return self._all("list_multipart_uploads", "Uploads", prefix)

    def names_in(self, folder: str) -> list[str]:
        page = self.client.list_objects_v2(Bucket=self.name, Prefix=folder, Delimiter="/")
        keys = [each.get("Key") or each["Prefix"] for each in page.get("Contents", []) + page.get("CommonPrefixes", [])]
        return [name for key in keys if (name := key.removeprefix(folder).rstrip("/"))]

    def get(self, key: str) -> bytes | None:
        try:
            return b"".join(self.blocks(key))
        except ClientError as error:
            if code_of(error) != "NoSuchKey":
                raise
            return None

    def blocks(self, key: str, **conditions: str) -> Iterator[bytes]:
        yield from self.call("get_object", key, **conditions)["Body"].iter_chunks(BLOCK)

    def _all(self, method: str, field: str, prefix: str) -> list[Any]:
        pages = self.client.get_paginator(method).paginate(Bucket=self.name, Prefix=prefix)
        return [found for page in pages for found in page.get(field, ())]


def at_once(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """After a failure, nothing more is begun."""
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, items))
