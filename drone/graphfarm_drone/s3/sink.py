"""A `write` to S3. It stages uploads that are not completed, and notes them in a hidden object beside the target."""

import posixpath
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from botocore.exceptions import ClientError
from pydantic import BaseModel

from graphfarm_drone.exchange.reader import BrokenSpoolError
from graphfarm_drone.formats import manifest, writers, writing
from graphfarm_drone.formats.manifest import Manifest
from graphfarm_drone.formats.pipes import piped
from graphfarm_drone.s3.bucket import Bucket, at_once
from graphfarm_drone.s3.settings import code_of, plain_errors, split_url
from graphfarm_drone.s3.uploads import Checksum, Upload
from graphfarm_drone.sinks.base import Sink
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.types.write import Write

_PARTS_AT_ONCE = 3
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds, for the notes of other operators and of killed local runs


class _Note(BaseModel, defer_build=True):
    key: str
    mark: str
    uploads: list[Upload] = []
    manifest: Manifest | None = None
    receipt: str = ""  # once all is uploaded
    is_published: bool = False


class ObjectSink(Sink[Write]):
    def stage(self, rows: Relation) -> int:
        note = _Note(key=self._key, mark=uuid4().hex)
        rows = Relation(self.settings.path, rows.table, rows.columns)
        with plain_errors("write", self.settings.path):
            count, checksums = (self._stage_folder if self.settings.partition_by else self._stage_file)(rows, note)
            note.receipt = _receipt(checksums)
            self._save(note)
        return count

    def commit(self) -> str:
        with plain_errors("write", self.settings.path):
            content = self._bucket.get(self._note_key)
            if not content or not (note := _Note.model_validate_json(content)).receipt:
                raise NodeError(f"what it staged in {self._bucket.url(self._note_key)} has been removed")
            if not note.is_published:
                self._publish(note)
                self._save(note.model_copy(update={"is_published": True, "uploads": []}))
        return note.receipt

    def inspect(self, receipt: str) -> None:
        bucket = self._bucket
        with plain_errors("read", self.settings.path):
            if self.settings.partition_by:
                part = (self._manifest() or Manifest()).part
                keys = [key for key in self._keys_below() if posixpath.basename(key) == part]
            else:
                keys = [self._key] if bucket.find(self._key) else []
            checksums = at_once(lambda key: Checksum(bucket.blocks(key)), keys)
        if not keys:
            raise NodeError("it is missing")
        if (found := _receipt(dict(zip(keys, checksums, strict=True)))) != receipt:
            raise NodeError(f"it is damaged or has been replaced: it was {receipt}, and is now {found}")

    def sweep(self, dead_runs: Iterable[str]) -> set[str]:
        ended, others = {self.site.run, *dead_runs}, set[str]()
        with suppress(Exception):  # the next run that writes to this folder tries again
            scratch, owner, _, _ = self._note_key.rsplit("/", 3)
            for found in self._bucket.objects(f"{scratch}/"):
                with suppress(Exception):
                    its_owner, run, _ = found["Key"].removeprefix(f"{scratch}/").split("/")
                    is_abandoned = time.time() - found["LastModified"].timestamp() > _ABANDONED_AFTER
                    if is_abandoned or (its_owner == owner and run in ended):
                        self._discard(found["Key"])
                    elif its_owner == owner:
                        others.add(run)
        return others

    def _stage_file(self, rows: Relation, note: _Note) -> tuple[int, dict[str, Checksum]]:
        if not self._key or self._bucket.names_in(f"{self._key}/"):
            raise NodeError(f"'{self.settings.path}' is a folder; give the path of a file, or set partitionBy")
        note.uploads = [upload := Upload.begin(self._bucket, self._key, note.mark)]
        self._claim(note)
        count, checksum = piped(
            lambda pipe: writers.write(self.settings, rows, pipe, self.workspace),
            lambda content: upload.send(self._bucket, content, _PARTS_AT_ONCE),
        )
        return count, {self._key: checksum}

    def _stage_folder(self, rows: Relation, note: _Note) -> tuple[int, dict[str, Checksum]]:
        if self._key and self._bucket.find(self._key):
            raise NodeError(f"cannot write '{self.settings.path}': a file stands where its path needs a folder")
        folder = self.workspace.new_folder() / "partitions"
        count = writing.write_partitions(self.settings, rows, folder, self.workspace)
        note.manifest = Manifest.of(folder)
        self._claim(note)

        def send(part: Path) -> tuple[str, Checksum]:
            upload = Upload.begin(self._bucket, self._below(str(part.relative_to(folder))), note.mark)
            note.uploads.append(upload)
            with part.open("rb") as content:
                return upload.key, upload.send(self._bucket, content, 1)

        return count, dict(at_once(send, filter(manifest.is_part, folder.rglob("*"))))

    def _publish(self, note: _Note) -> None:
        bucket, key = self._bucket, self._below(manifest.NAME)
        if note.manifest and not self._manifest():  # until it has one, readers take every file that they find
            bucket.call("put_object", key, Body=Manifest().text)
        at_once(lambda upload: upload.complete(bucket, note.mark), note.uploads)
        if note.manifest:
            bucket.call("put_object", key, Body=note.manifest.text)
            at_once(lambda stale: bucket.call("delete_object", stale), self._other_parts(note.manifest.part))

    def _other_parts(self, current: str | None) -> list[str]:
        """Not those in a folder that is no partition, or that is the target of another `write`."""
        paths = {Path(key.removeprefix(self._below(""))): key for key in self._keys_below()}
        return [
            key
            for path, key in paths.items()
            if manifest.is_part(path)
            and path.name != current
            and all("=" in folder.name and folder / manifest.NAME not in paths for folder in path.parents[:-1])
        ]

    def _discard(self, note_key: str) -> None:
        bucket = self._bucket
        note = _Note.model_validate_json(bucket.get(note_key) or "")
        if note.manifest and not note.is_published:
            folder, part = posixpath.join(note.key, ""), f"/{note.manifest.part}"
            begun = (found for found in bucket.uploads(folder) if f"/{found['Key']}".endswith(part))
            note.uploads = [Upload(key=found["Key"], id=found["UploadId"]) for found in begun]
        at_once(lambda upload: upload.abort(bucket), note.uploads)
        if note.manifest and not note.is_published and self._manifest(note.key) != note.manifest:
            keys = (found["Key"] for found in bucket.objects(folder) if f"/{found['Key']}".endswith(part))
            at_once(lambda key: bucket.call("delete_object", key), keys)  # of a commit that was cut off
        bucket.call("delete_object", note_key)

    def _claim(self, note: _Note) -> None:
        try:
            self._save(note, IfNoneMatch="*")
        except ClientError as error:
            at_once(lambda upload: upload.abort(self._bucket), note.uploads)
            if code_of(error) == "PreconditionFailed":
                raise BrokenSpoolError("a lost drone had already begun its task") from None
            raise

    def _save(self, note: _Note, **conditions: str) -> None:
        self._bucket.call("put_object", self._note_key, Body=note.model_dump_json(), **conditions)

    def _manifest(self, folder: str | None = None) -> Manifest | None:
        content = self._bucket.get(posixpath.join(self._key if folder is None else folder, manifest.NAME))
        return Manifest.parse(content) if content else None

    def _keys_below(self) -> list[str]:
        return [found["Key"] for found in self._bucket.objects(self._below(""))]

    def _below(self, name: str) -> str:
        return posixpath.join(self._key, name)

    @property
    def _key(self) -> str:
        return split_url(self.settings.path)[1].rstrip("/")

    @property
    def _note_key(self) -> str:
        """Named like scratch on a volume, and in a folder that a key for the target is likely to be good for."""
        folder = self._key if self.settings.partition_by else posixpath.dirname(self._key)
        return posixpath.join(folder, self.site.scratch.spool(self.attempt or "note").relative_to(self.site.data))

    @cached_property
    def _bucket(self) -> Bucket:
        with plain_errors("write", self.settings.path):
            return Bucket.of(self.settings.path, self.workspace)


def _receipt(checksums: Mapping[str, Checksum]) -> str:
    whole = Checksum(f"{key} {checksums[key].digest}\n".encode() for key in sorted(checksums))
    return f"{sum(checksum.size for checksum in checksums.values()):,} bytes with checksum {whole.digest}"
