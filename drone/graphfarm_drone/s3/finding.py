"""Finds the objects that an `s3://` path stands for, by the rules for a volume."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from graphfarm_drone.formats import manifest
from graphfarm_drone.formats.finding import DELTA_LOG, GLOB_SIGNS, IGNORED, File, current_file, is_glob, refuse_tables
from graphfarm_drone.formats.manifest import Manifest
from graphfarm_drone.s3.bucket import Bucket
from graphfarm_drone.s3.settings import plain_errors, split_url
from graphfarm_drone.workspace import Workspace


def look(pattern: str, workspace: Workspace) -> list[File]:
    with plain_errors("read", pattern):
        bucket, key = Bucket.of(pattern, workspace), split_url(pattern)[1]
        if key and not key.endswith("/") and (found := bucket.find(key)):
            return [File(Path(key), pattern, {}, None, found["Size"], found["ETag"])]
        return _below(bucket, key.rstrip("/"))


def neighbours(url: str, workspace: Workspace) -> list[str]:
    """Some of the names in its folder."""
    folder = split_url(url.rpartition("/")[0] + "/")[1]
    with plain_errors("read", url):
        return Bucket.of(url, workspace).names_in(folder)


def _below(bucket: Bucket, pattern: str) -> list[File]:
    prefix = f"{pattern}/" if pattern else ""
    objects = bucket.objects(prefix)
    wanted: list[str] = []
    if not objects and is_glob(pattern):
        prefix = "".join(takewhile(lambda sign: sign not in GLOB_SIGNS, pattern))
        objects, wanted = bucket.objects(prefix), pattern.split("/")[prefix.count("/") :]
    root, keys = prefix[: prefix.rfind("/") + 1], {found["Key"] for found in objects}

    @cache
    def manifest_of(folder: Path) -> Manifest | None:
        key = str(folder / manifest.NAME).removeprefix("/")
        content = bucket.get(key) if key in keys or not key.startswith(prefix) else None
        return Manifest.parse(content) if content else None

    logs = {key[: key.index(f"{DELTA_LOG}/")] for key in keys if f"{DELTA_LOG}/" in key}

    @cache
    def has_log(folder: Path) -> bool:
        key = f"{folder}/".lstrip("/")
        return key in logs if key.startswith(prefix) else bool(bucket.names_in(f"{key}{DELTA_LOG}/"))

    def names(found: Any) -> list[str]:
        return str(found["Key"]).removeprefix(root).split("/")

    files: list[File] = []
    for found in sorted(objects, key=names):
        # A key that ends in a slash stands for an empty folder.
        if (below := names(found))[-1] and not any(map(IGNORED.fullmatch, below)) and _matches(below, wanted):
            path, name = Path("/", root.lstrip("/"), *below), bucket.url(found["Key"])
            facts = found["Size"], found["ETag"]
            files += current_file(path, name, facts, Path("/", root.lstrip("/")), manifest_of)
    refuse_tables(files, has_log)
    return files


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    """Whether the patterns match the object, or a folder above it."""
    places = {0}  # how many names the patterns so far may have taken
    for pattern in patterns:
        if pattern == "**":
            places = set(range(min(places, default=len(names)), len(names)))
        else:
            places = {at + 1 for at in places if at < len(names) and fnmatchcase(names[at], pattern)}
    return bool(places)
