"""The settings that `read` and `write` share, and what a file's name says about its content."""

import codecs
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from graphfarm_nodes.base import NodeType
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.settings import FilePath

Format = Literal["csv", "jsonl", "parquet", "arrow", "xlsx"]

EXTENSIONS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".psv": "csv",
    ".txt": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
_TEXT_FORMATS: tuple[Format, ...] = ("csv", "jsonl")
_REMEDIES = {
    ".xls": "save it as .xlsx",
    ".json": "if it has one object on each line, set format to jsonl",
}
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}


def compression_of(path: str | PurePath) -> str | None:
    return _COMPRESSIONS.get(PurePath(path).suffix.lower())


def extension_of(path: str | PurePath) -> str:
    """`.csv` for `calls.CSV.gz`."""
    path = PurePath(path)
    return (path.with_suffix("") if compression_of(path) else path).suffix.lower()


def is_s3(path: str) -> bool:
    return path.startswith("s3://")


def relative_path_use(path: str) -> str | None:
    return f"'{path}' is a relative path" if path and not (path.startswith("/") or is_s3(path)) else None


def valid_path(path: str) -> str:
    """Raises ValueError for any URL but a plain one of S3."""
    if path.startswith("~/"):
        raise ValueError("~ is not expanded; give the full path")
    if not is_s3(path):
        if "://" in path:
            raise ValueError("expected a path on the volume, or one that starts with s3://")
        return path
    bucket, *names = path.removeprefix("s3://").split("/")
    if not re.fullmatch(r"([\w.-]|\$\{[^}]*\})+", bucket, re.ASCII) or bucket.startswith("."):
        raise ValueError("expected a bucket's name after s3://; keys and the endpoint go in AWS_* variables")
    if {".", ".."} & set(names) or "" in names[:-1]:
        raise ValueError("a path in S3 cannot have '.', '..' or an empty name between its slashes")
    return path


class FileNode(NodeType):
    formats_by_setting: ClassVar[Mapping[str, tuple[Format, ...]]] = {
        "delimiter": ("csv",),
        "header": ("csv", "xlsx"),
        "encoding": _TEXT_FORMATS,
        "sheet": ("xlsx",),
    }

    # Sets of settings that stand in place of all those for files, each with the optional ones that go with it.
    alternatives: ClassVar[Mapping[tuple[str, ...], tuple[str, ...]]]

    path: FilePath = Field("", description="A relative path starts at the Graph's volume. `s3://bucket/key` is in S3.")
    format: Format | None = Field(
        None, description="By default, the extension says. Text files that end in `.gz` or `.zst` are compressed."
    )
    delimiter: str | None = Field(
        None,
        min_length=1,
        description="What separates the fields of delimited text; `\\t` is a tab. By default, `read` finds a comma, "
        "semicolon, tab or bar, and `write` goes by the extension.",
    )
    header: bool | None = Field(
        None,
        description="Whether a row holds the column names; without one, they are `column1`, `column2` and so on. "
        "By default there is one, and `read` fails if it looks like data.",
    )
    encoding: str = Field("utf-8", description="Of text files: any that Python knows, such as `cp1252` or `utf-16`.")
    date_format: str | None = Field(None, description="How dates are spelt as text, such as `%d/%m/%Y`.")
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark of numbers as text. By default, `read` finds it, and `write` uses a point."
    )
    nulls: list[str] = Field(
        [], description="Texts that `read` takes as null, besides an empty field. `write` spells null as the first."
    )
    sheet: str | None = Field(None, min_length=1, description="The name of a sheet in a workbook.")

    @field_validator("path")
    @classmethod
    def _path_is_valid(cls, path: str) -> str:
        return valid_path(path)

    @field_validator("delimiter")
    @classmethod
    def _delimiter_is_one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is None or "${" in delimiter:
            return delimiter
        delimiter = delimiter.replace("\\t", "\t")
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise ValueError("expected one character, other than a quote or a line break")
        return delimiter

    @field_validator("date_format")
    @classmethod
    def _date_format_has_a_field(cls, spelling: str | None) -> str | None:
        if spelling is not None and "%" not in spelling and "${" not in spelling:
            raise ValueError("expected a format in the notation of strptime, such as '%d/%m/%Y'")
        return spelling

    @field_validator("encoding")
    @classmethod
    def _encoding_is_known(cls, encoding: str) -> str:
        if "${" not in encoding:
            try:
                "".encode(encoding)
            except LookupError:
                raise ValueError(f"unknown encoding '{encoding}'; try cp1252, latin-1 or utf-16") from None
        return encoding

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        given = [name for name in type(self).model_fields if name in self.model_fields_set]
        for names, optional in self.alternatives.items():
            if found := next((name for name in (*names, *optional) if name in given), None):
                if missing := [name for name in names if not getattr(self, name)]:
                    raise ValueError(f"{found} needs {' and '.join(missing)} beside it")
                if other := next((name for name in given if name not in (*names, *optional)), None):
                    raise ValueError(f"{to_camel(other)} does not go with {names[0]}")
                return self
        if not self.path:
            raise ValueError(f"it needs a path, or else {', or '.join(map(' and '.join, self.alternatives))}")
        return self

    @model_validator(mode="after")
    def _settings_suit_the_format(self) -> Self:
        kind = self.format or EXTENSIONS.get(extension_of(self.path))
        if kind is None or "${" in kind:
            return self
        if kind not in _TEXT_FORMATS and compression_of(self.path):
            raise ValueError(f"only csv and jsonl can be compressed as a whole, not {kind}")
        for name, kinds in self.formats_by_setting.items():
            if name in self.model_fields_set and getattr(self, name) is not None and kind not in kinds:
                raise ValueError(f"{to_camel(name)} is a setting for {' and '.join(kinds)}, not for {kind}")
        return self

    @property
    def volume_use(self) -> str | None:
        return relative_path_use(self.path)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name == "utf-8"

    def format_of(self, path: str | PurePath) -> Format:
        if found := self.format or EXTENSIONS.get(extension_of(path)):
            return found
        remedy = _REMEDIES.get(extension_of(path), "set format to csv, jsonl, parquet, arrow or xlsx")
        raise NodeError(f"the name '{path}' does not tell its format; {remedy}")
