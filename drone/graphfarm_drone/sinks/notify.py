"""A `notify`: rows wait on the volume as JSON Lines, and a commit posts them in batches."""

import json
import os
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote_to_bytes

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError, NameResolutionError, NewConnectionError

from graphfarm_drone import formats
from graphfarm_drone.sinks.base import Sink
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.notify import Notify, is_header_value, is_url
from graphfarm_nodes.types.write import Write

_ROWS = "rows.jsonl"
_BATCH_ROWS, _BATCH_BYTES = 1000, 2**20
_TIMEOUT = urllib3.Timeout(connect=10, read=30)
_ANSWER_BYTES = 2**16  # after a longer answer, the connection is closed rather than used again
_FAILURES = {  # urllib3's own words quote the URL
    NameResolutionError: "its host is not known",
    NewConnectionError: "it takes no connection",
    urllib3.exceptions.TimeoutError: "it does not answer in time",
    urllib3.exceptions.SSLError: "its certificate is not trusted, or it does not speak TLS",
}


class _Retry(urllib3.Retry):
    RETRY_AFTER_STATUS_CODES = frozenset()  # the status alone says whether to try again

    def parse_retry_after(self, retry_after: str) -> float:
        with suppress(InvalidHeader):
            return super().parse_retry_after(retry_after)
        return 0  # the back-off applies


_RETRY = _Retry(
    total=5,
    allowed_methods=["POST"],
    status_forcelist=[HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)],
    backoff_factor=0.5,
    retry_after_max=300,
    raise_on_status=False,
)


class NotifySink(Sink[Notify]):
    def stage(self, rows: Relation) -> int:
        self._destination()  # so that a missing variable fails before anything is committed
        file = self.new_staging() / _ROWS
        count = formats.stage(Write.model_validate({"path": _ROWS}), f"FROM {rows.table}", file, self.workspace)
        with file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if len(line) > _BATCH_BYTES:
                    raise NodeError(f"row {number:,} is over 1 MiB as JSON, too much to post; select fewer columns")
        return count

    def commit(self) -> str:
        (url, headers), staging = self._destination(), self.staging()
        total, count = sum(1 for _ in _batches(staging / _ROWS)), 0
        with urllib3.PoolManager(retries=_RETRY, timeout=_TIMEOUT) as pool:
            for number, rows in enumerate(_batches(staging / _ROWS), 1):
                count += len(rows)
                if (acknowledged := staging / f"sent-{number}").exists():
                    continue
                headers["Idempotency-Key"] = self._key(number, rows)
                if problem := _post(pool, url, headers, self._body(number, total, rows)):
                    raise NodeError(f"cannot post batch {number} of {total} to {self.settings.target}: {problem}")
                acknowledged.touch()
        return f"{count:,} row{'s' * (count != 1)} in {total:,} request{'s' * (total != 1)}"

    def inspect(self, receipt: str) -> None:
        """What was sent cannot be looked at."""

    def _key(self, number: int, rows: list[bytes]) -> str:
        """A rerun may give the same rows in another order."""
        return sha256(f"{self.site.origin} {self.node} {number} ".encode() + b"".join(sorted(rows))).hexdigest()

    def _body(self, number: int, total: int, rows: list[bytes]) -> bytes:
        envelope = json.dumps({"graph": self.site.state.name, "node": self.node, "batch": number, "batches": total})
        listed = b",".join(row.rstrip() for row in rows)
        return b'%s, "rows": [%s]}' % (envelope[:-1].encode(), listed)

    def _destination(self) -> tuple[str, urllib3.HTTPHeaderDict]:
        url = self.settings.url or _variable(str(self.settings.url_env))
        try:
            address = urllib3.util.parse_url(url) if is_url(url) else None
        except HTTPError:
            address = None
        if not address:
            raise NodeError(f"{self.settings.target} is not a valid http:// or https:// URL")
        headers = urllib3.HTTPHeaderDict({"Content-Type": "application/json", "User-Agent": "graphfarm"})
        if address.auth:
            headers["Authorization"] = f"Basic {b64encode(unquote_to_bytes(address.auth)).decode()}"
        secret = {name: _variable(variable) for name, variable in self.settings.headers_env.items()}
        for name, value in (self.settings.headers | secret).items():
            headers[name] = os.fsencode(value).decode("latin-1")  # which http.client turns back into these bytes
        return address._replace(auth=None).url, headers


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise NodeError(f"the environment variable {name} is not set; set it under the drone's env or envFrom")
    if not is_header_value(value):
        raise NodeError(f"the environment variable {name} has a line break or another control character")
    return value


def _batches(file: Path) -> Iterator[list[bytes]]:
    rows: list[bytes] = []
    size = 0
    with file.open("rb") as lines:
        for line in lines:
            if len(rows) == _BATCH_ROWS or size + len(line) > _BATCH_BYTES:
                yield rows
                rows, size = [], 0
            rows.append(line)
            size += len(line)
    if rows:
        yield rows


def _post(pool: urllib3.PoolManager, url: str, headers: urllib3.HTTPHeaderDict, body: bytes) -> str | None:
    """Returns what went wrong. It repeats nothing of an answer but its status, since that may echo the request."""
    try:
        answer = pool.request("POST", url, headers=headers, body=body, redirect=False, preload_content=False)
    except HTTPError as error:
        cause = error.reason if isinstance(error, MaxRetryError) else error
        return next((words for kind, words in _FAILURES.items() if isinstance(cause, kind)), "the connection was lost")
    with suppress(HTTPError), answer:
        answer.read(_ANSWER_BYTES, decode_content=False)
    if answer.status // 100 == 2:
        return None
    advice = "; a redirect is not followed, so give the URL that it leads to" if answer.status // 100 == 3 else ""
    return f"it answers {answer.status}{advice}"
