"""Multipart uploads. Until one is completed, no listing shows it, and the object that it replaces stays as it is."""

import zlib
from base64 import b64encode
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import BinaryIO

import xxhash
from botocore.exceptions import ClientError
from pydantic import BaseModel

from graphfarm_drone.s3.bucket import Bucket
from graphfarm_drone.s3.settings import code_of
from graphfarm_nodes.errors import NodeError

_PART = 2**23  # bytes; it grows by as much with every thousand parts
_MOST_PARTS = 10_000
_MARK = "graphfarm-write"


class Checksum:
    def __init__(self, blocks: Iterable[bytes] = ()) -> None:
        self.size, self._digest = 0, xxhash.xxh3_64()
        deque(map(self.add, blocks), maxlen=0)

    def add(self, block: bytes) -> None:
        self.size += len(block)
        self._digest.update(block)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()


class Upload(BaseModel, defer_build=True):
    key: str
    id: str
    tags: list[str] = []  # the ETag of each part

    @staticmethod
    def begin(bucket: Bucket, key: str, mark: str) -> "Upload":
        """`mark` goes into the object's metadata, and tells later which write it is from."""
        return Upload(key=key, id=bucket.call("create_multipart_upload", key, Metadata={_MARK: mark})["UploadId"])

    def send(self, bucket: Bucket, content: BinaryIO, parts_at_once: int) -> Checksum:
        checksum, sending = Checksum(), deque[Future[str]]()
        with ThreadPoolExecutor(parts_at_once) as pool:
            for number, part in enumerate(_parts(content), 1):
                checksum.add(part)
                sending.append(pool.submit(self._send_part, bucket, number, part))
                if len(sending) > parts_at_once:
                    self.tags.append(sending.popleft().result())
            self.tags += [future.result() for future in sending]
        return checksum

    def complete(self, bucket: Bucket, mark: str) -> None:
        """It can be repeated."""
        parts = [{"PartNumber": number, "ETag": tag} for number, tag in enumerate(self.tags, 1)]
        try:
            bucket.call("complete_multipart_upload", self.key, UploadId=self.id, MultipartUpload={"Parts": parts})
        except ClientError:
            with suppress(ClientError):
                metadata = bucket.call("head_object", self.key)["Metadata"]
                if (_MARK, mark) in ((name.lower(), value) for name, value in metadata.items()):
                    return
            raise

    def abort(self, bucket: Bucket) -> None:
        try:
            bucket.call("abort_multipart_upload", self.key, UploadId=self.id)
        except ClientError as error:
            if code_of(error) != "NoSuchUpload":
                raise

    def _send_part(self, bucket: Bucket, number: int, part: bytes) -> str:
        crc = b64encode(zlib.crc32(part).to_bytes(4)).decode()
        sent = bucket.call("upload_part", self.key, UploadId=self.id, PartNumber=number, Body=part, ChecksumCRC32=crc)
        return str(sent["ETag"])


def _parts(content: BinaryIO) -> Iterator[bytes]:
    """At least one, which may be empty."""
    for earlier in count():
        if not (part := content.read(_PART * (1 + earlier // 1000))) and earlier:
            return
        if earlier == _MOST_PARTS:
            raise NodeError("one object can take 460 GB at most; set partitionBy")
        yield part
