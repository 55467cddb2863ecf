from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class FetchRequest(_message.Message):
    __slots__ = ("spool",)
    SPOOL_FIELD_NUMBER: _ClassVar[int]
    spool: str
    def __init__(self, spool: _Optional[str] = ...) -> None: ...

class EndMark(_message.Message):
    __slots__ = ("segments", "rows", "checksum")
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    segments: int
    rows: int
    checksum: int
    def __init__(self, segments: _Optional[int] = ..., rows: _Optional[int] = ..., checksum: _Optional[int] = ...) -> None: ...
