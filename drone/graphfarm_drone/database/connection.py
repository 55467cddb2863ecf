"""One transaction on a connection of its own, whose errors are worded for the user and hold no secret."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from adbc_driver_postgresql import StatementOptions, dbapi  # type: ignore[import-untyped]

from graphfarm_nodes.database import Database
from graphfarm_nodes.errors import NodeError

# libpq takes the pieces of a badly escaped password for a host, a port or an option, and quotes them in its errors.
_USER, _OPTION = r"(?:[^%@/\s]|%(?!00)[0-9a-fA-F]{2})*", r"\w+=(?:[^%@&=\s]|%(?!00)[0-9a-fA-F]{2})*"
_URL = re.compile(
    rf"(?P<place>postgres(?:ql)?://(?:(?P<user>{_USER})@)?[^@/?\s]*(?:/[^@?]*)?)(?:\?(?P<options>{_OPTION}(?:&{_OPTION})*))?"
)
_OPTIONS = (
    "connect_timeout=10&keepalives_idle=15&keepalives_interval=5&tcp_user_timeout=60000"
    "&fallback_application_name=graphfarm"
)
# The timeout and the keepalives let the server free the locks of a drone that is frozen or lost.
_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s'"
_SETTINGS = (
    "standard_conforming_strings = on",
    "IntervalStyle = postgres",
    "extra_float_digits = 1",
    "tcp_keepalives_idle = 15",
    "tcp_keepalives_interval = 5",
)
_BATCH_BYTES = 2 * 2**20
_FIELDS = (b"PG_DIAG_MESSAGE_PRIMARY", b"PG_DIAG_MESSAGE_DETAIL", b"PG_DIAG_MESSAGE_HINT")
_DRIVER_PREFIX = re.compile(r"^([A-Z_]+: )?(\[libpq\] )?(Failed to connect: |Execution error \[\w+\]: (ERROR: )?)?")
_LOST = re.compile(r"FATAL:|closed the connection|could not (receive|send) data|no connection to|SSL |PQ\w+CopyData")
_LONGEST_MESSAGE = 600


class DatabaseError(NodeError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code  # the SQLSTATE, if the server gave one


class Transaction:
    def __init__(self, cursor: dbapi.Cursor) -> None:
        self._cursor = cursor

    def run(self, statement: str) -> None:
        with _explaining():
            self._cursor.executescript(statement)

    def rows(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        with _explaining():
            return list(self._cursor.execute(query, values or None).fetchall())

    def value(self, query: str, *values: Any) -> Any:
        [(value,)] = self.rows(query, *values)
        return value

    def names(self, query: str) -> list[str]:
        """Of its columns, without running it."""
        with _explaining():
            return list(self._cursor.adbc_execute_schema(query).names)

    def stream(self, query: str) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
        """The driver streams only a query without parameters."""
        self._cursor.adbc_statement.set_options(**{StatementOptions.BATCH_SIZE_HINT_BYTES.value: str(_BATCH_BYTES)})
        with _explaining():
            reader = self._cursor.execute(query).fetch_record_batch()

        def batches() -> Iterator[pa.RecordBatch]:
            with _explaining():
                yield from reader

        return reader.schema, batches()

    def copy(self, schema: str, table: str, rows: pa.RecordBatchReader) -> None:
        """Each value goes in the binary form of its Arrow type, whatever the type of its column."""
        with _explaining(), self._cursor.connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows, mode="append", db_schema_name=schema)

    def lock(self, name: str) -> None:
        """Waits for other drones that hold the same name."""
        self.rows("SELECT pg_advisory_xact_lock(hashtext('graphfarm'), hashtext($1))::text", name)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """The transaction outlives an error."""
        self.run("SAVEPOINT trial")
        try:
            yield
        except DatabaseError:
            self.run("ROLLBACK TO trial")
            raise


@contextmanager
def transaction(database: Database, *, writes: bool = False) -> Iterator[Transaction]:
    """It is rolled back unless it runs COMMIT."""
    with _connect(database.url_env) as connection, connection.cursor() as cursor:
        (opened := Transaction(cursor)).run(
            "; SET LOCAL ".join([_WRITING if writes else "BEGIN READ ONLY", *_SETTINGS])
        )
        yield opened


def _connect(variable: str) -> dbapi.Connection:
    if not (url := os.environ.get(variable, "").strip()):
        raise NodeError(f"the variable {variable} is not set; give it the database's URL under drone.env")
    if not (parts := _URL.fullmatch(url)):
        raise NodeError(
            f"the variable {variable} must hold a URL such as postgresql://user:password@host:5432/name, "
            "with any @, /, % or space in the password percent-encoded"
        )
    options = "&".join(filter(None, [_OPTIONS, parts["options"], "client_encoding=UTF8"]))  # the last of a name counts
    try:
        return dbapi.connect(full_url := f"{parts['place']}?{options}", autocommit=True)
    except dbapi.Error as error:
        message = _DRIVER_PREFIX.sub("", str(error))
    passwords = [(parts["user"] or "").partition(":")[2], *re.findall(r"password=([^&]*)", options)]
    for secret in filter(None, [full_url, *passwords, *map(unquote, passwords)]):
        message = message.replace(secret, "[secret]")
    raise NodeError(f"cannot connect to the database in {variable}: {' '.join(message.splitlines()[0].split())}")


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (dbapi.Error, pa.ArrowException, OSError) as error:  # in mid-stream, only the text gets through
        details, code = dict(getattr(error, "details", None) or ()), getattr(error, "sqlstate", None) or ""
        told = "; ".join(details[field].decode(errors="replace").rstrip(".") for field in _FIELDS if field in details)
        message = " ".join((told or _DRIVER_PREFIX.sub("", str(error)).partition("Query was:")[0]).split())
        if code.startswith(("08", "57P")) or (not code and _LOST.search(message)):
            message = f"the connection to the database was lost: {message.partition(' This probably means')[0]}"
        raise DatabaseError(message[:_LONGEST_MESSAGE], code) from None
