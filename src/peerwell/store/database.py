"""A workspace's SQLite file: connections, transactions and migrations."""

import json
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from peerwell.errors import WorkspaceError
from peerwell.text.excerpts import headline

DAY = 86_400.0  # stored times are in seconds
WEEK = 7 * DAY

DATABASE_NAME = "peerwell.db"
_APPLICATION_ID = 0x5057454C  # "PWEL"
_WRITER_WAIT_SECONDS = 120
_FLUSH_TRIES = 10

LISTED = "IN (SELECT value FROM json_each(?))"
"""SQL for being in a list of any length, given as one parameter by `as_list`."""
HAS_WORDS = "(title != '' OR text != '')"
"""SQL for a post or document that has a title or a text."""

Parameters = Sequence[Any] | Mapping[str, Any]


class _Connection(sqlite3.Connection):
    """Unlike its base, it can be weakly referenced, so it closes when its thread ends."""


class Database:
    """Safe to share between threads, each of which gets a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self._start(folder, folder / DATABASE_NAME)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / DATABASE_NAME).touch(mode=0o600)
            self._migrate(migrations())
            self._first = self.connection  # outlives its thread, so a restore sees that it is open
        except (OSError, sqlite3.DatabaseError) as error:
            self.close()
            cause = error.strerror if isinstance(error, OSError) else error
            raise WorkspaceError(f"Cannot open the workspace {folder}: {cause}.") from error

    def _start(self, folder: Path, file: Path | str) -> None:
        self.folder, self._file = folder, file
        self._local = threading.local()
        self._connections: weakref.WeakSet[_Connection] = weakref.WeakSet()

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        connection: sqlite3.Connection = self._local.connection
        return connection

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        """Rows can be read by position or by column name."""
        return self.connection.execute(sql, parameters)

    def write(self, sql: str, parameters: Parameters = ()) -> None:
        with self.writing():
            self.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.connection.executemany(sql, rows)

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        rows = self.execute(sql, parameters)
        rows.row_factory = None
        return [row[0] for row in rows]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first cell of a query, or None if it has no rows."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def version(self) -> tuple[int, int]:
        """Differs after anyone has written. Compare it only with one from the same thread."""
        return self.value("PRAGMA data_version"), self.connection.total_changes

    def kept_column(self, sql: str) -> Sequence[Any]:
        """As `column`, but the thread's last answer stands for as long as nobody writes."""
        if self.connection.in_transaction:  # what it sees may yet be rolled back
            return self.column(sql)
        asked = sql, self.version()
        if getattr(self._local, "asked", None) != asked:
            self._local.answer, self._local.asked = tuple(self.column(sql)), asked
        answer: Sequence[Any] = self._local.answer
        return answer

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that holds the one write lock: all of it is kept, or none."""
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction in which every query sees the same moment."""
        with self._transaction("BEGIN"):
            yield

    def flush_log(self) -> bool:
        """Empty the write-ahead log, where text that was deleted would otherwise linger.

        A try holds up writers while it waits for readers, so each is brief. If a long reader
        outlasts them all, this returns False and the log is emptied by the next call.
        """
        self.execute("PRAGMA busy_timeout = 100")
        try:
            for _ in range(_FLUSH_TRIES):
                if not self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                    return True
                time.sleep(0.2)
            return False
        finally:
            self.execute(f"PRAGMA busy_timeout = {_WRITER_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        for connection in list(self._connections):
            connection.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file,
            timeout=_WRITER_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,  # so that one thread can close them all
            factory=_Connection,
            cached_statements=512,  # one new post takes nearly all of the usual 128
        )
        self._connections.add(connection)
        connection.row_factory = sqlite3.Row
        connection.create_function("headline", 1, headline, deterministic=True)
        for pragma in ("secure_delete = ON", "foreign_keys = ON", "cache_size = -32000"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        try:
            connection.execute(begin)
            with connection:
                yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_ERROR:  # a fault in our SQL
                raise
            raise WorkspaceError(
                f"Cannot write to the workspace {self.folder}: {error}. Nothing was changed."
            ) from error

    def _migrate(self, scripts: Mapping[int, str]) -> None:
        version = self.value("PRAGMA user_version")
        if version and self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise sqlite3.DatabaseError(f"{DATABASE_NAME} belongs to another program")
        if version > max(scripts):
            raise sqlite3.DatabaseError("a newer Peerwell wrote it, so upgrade Peerwell")
        if 0 < version < min(scripts):
            raise sqlite3.DatabaseError("no release of Peerwell wrote it, so import into a new one")
        if version == max(scripts):
            return
        self.execute("PRAGMA journal_mode = WAL")
        with self.writing():
            version = self.value("PRAGMA user_version")  # another process may have just done this
            for script in (script for number, script in scripts.items() if number > version):
                for statement in _statements(script):
                    self.execute(statement)
            self.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            self.execute(f"PRAGMA user_version = {max(scripts)}")


def migrations() -> dict[int, str]:
    """The schema and the scripts that change it, in order, by the version that each leads to."""
    scripts = sorted(Path(__file__).with_name("migrations").iterdir())
    return {int(script.name[:4]): script.read_text(encoding="utf-8") for script in scripts}


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, which would let a killed migration half happen."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def as_list(values: Iterable[str | int]) -> str:
    """A list as one parameter, for `LISTED` or `json_each`."""
    return json.dumps(list(values))


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def as_optional_time(seconds: float | None) -> datetime | None:
    return None if seconds is None else as_time(seconds)
