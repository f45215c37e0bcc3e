"""One SQLite file: telling it from other files, and transactions with plain errors."""

import os
import sqlite3
import stat
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from foldwise.data.errors import StoreError
from foldwise.store.schema import APPLICATION_ID, FORMAT_VERSION

_SECONDS_TO_WAIT_FOR_A_WRITER = 300
_SECONDS_BETWEEN_INTERRUPTS = 0.1
"""Python cannot see Ctrl-C while SQLite waits for a lock, so it waits in short steps."""

_FILES_LOCK = threading.RLock()
"""Closing a file drops all of this process's POSIX locks on it (sqlite.org/howtocorrupt.html,
section 2.2), so no header is read while another thread is in a transaction."""

_DAMAGED = "is cut short or damaged. Restore it from a copy, or start a study at another path."
_READ_ONLY = (
    "cannot be written: it or its folder is read-only. Copy it to a folder that you can write "
    "to, or only read it, with Study.open."
)
_EXPLANATIONS = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that its folder is not read-only.",
    sqlite3.SQLITE_BUSY: "is locked by another process. Try again when that one has finished.",
    sqlite3.SQLITE_FULL: (
        "cannot grow: the disk is full. Every fold stored so far is safe. Make room, and the "
        "same call does the rest."
    ),
    sqlite3.SQLITE_IOERR: (
        "met a disk error; the disk may be full. Every fold stored so far is safe. Fix that, "
        "and the same call does the rest."
    ),
}


class Database:
    """A study's file, or a database in memory when `path` is None.

    SQLite's default rollback journal keeps a study one file, readable from a read-only folder,
    and syncs each commit to the disk.
    """

    def __init__(self, path: Path | None, create: bool) -> None:
        self.path = path
        self.refuses_writes = False
        self._file = path and path.absolute()
        self._lock = threading.RLock() if path is None else _FILES_LOCK
        self._status: os.stat_result | None = None
        self._progress: tuple[Any, ...] = ()
        if path is not None:
            with self._lock:
                _check_file(path, create)
        try:
            self._connection = sqlite3.connect(
                self._file or ":memory:",
                timeout=_SECONDS_BETWEEN_INTERRUPTS,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error
        self._close = weakref.finalize(self, self._connection.close)
        with self.closing_on_error():
            self.read("PRAGMA trusted_schema = OFF")
            self._check_length()

    def read(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._lock:
            if not self._close.alive:
                raise self._error("has been closed. Open it again.")
            try:
                if not self._connection.in_transaction:
                    self._check_same_file()
                return self._execute(statement, parameters)
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

    def write(self, statement: str, parameters: Sequence[Any] = ()) -> None:
        with self._writing():
            self.read(statement, parameters)

    def write_many(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._writing() if rows else nullcontext():
            try:
                self._connection.executemany(statement, rows)
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

    def _writing(self) -> AbstractContextManager[None]:
        if self.refuses_writes:
            raise self._error(_READ_ONLY)
        return self.transaction()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, with no other writer in between. An inner one joins the outer."""
        with self._lock:
            if self._close.alive and self._connection.in_transaction:
                yield
                return
            try:
                self.read("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self.read("COMMIT")
                if write and self._status:
                    self.watch()
            finally:
                if self._close.alive:
                    self._connection.rollback()

    def watch(self) -> None:
        """From now on, refuse to go on if the path no longer holds this study."""
        if self._file is not None:
            with self._lock, suppress(OSError, sqlite3.DatabaseError):  # The next call reports it.
                self._status, self._progress = self._file.stat(), self._read_progress()

    def close(self) -> None:
        with self._lock:
            self._close()

    @contextmanager
    def closing_on_error(self) -> Iterator[None]:
        """A traceback would keep the file open, and Windows could then not replace or delete it."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _execute(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WRITER
        while True:
            try:
                return self._connection.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise

    def _read_progress(self) -> tuple[Any, ...]:
        """The study's id, and two counts that never fall: its candidates and its looks."""
        return self._execute(
            """SELECT (SELECT value FROM records WHERE kind = 'settings' AND name = 'id'),
            (SELECT coalesce(max(rowid), 0) FROM candidates),
            (SELECT count(*) FROM records WHERE kind = 'looks')"""
        )[0]

    def _check_same_file(self) -> None:
        if self._file is None or self._status is None:
            return
        try:
            status = self._file.stat()
        except OSError:
            raise self._error(
                "was moved or deleted while it was open. Put it back, or open it where it is now."
            ) from None
        is_same = os.path.samestat(status, self._status)
        if is_same and (status.st_mtime_ns, status.st_ctime_ns, status.st_size) != (
            self._status.st_mtime_ns,
            self._status.st_ctime_ns,
            self._status.st_size,
        ):
            is_same = self._holds_same_study()
        if not is_same:
            raise self._error("was overwritten or replaced while it was open. Open it again.")
        self._status = status

    def _holds_same_study(self) -> bool:
        # SQLite would keep its cached pages if the new file had the same change counter.
        self._execute("PRAGMA shrink_memory")
        try:
            study_id, *counts = progress = self._read_progress()
        except sqlite3.DatabaseError as error:
            if _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR):
                raise
            return False
        is_older = any(now < then for now, then in zip(counts, self._progress[1:], strict=True))
        if self.refuses_writes or study_id != self._progress[0] or is_older:
            return False
        self._progress = progress
        return True

    def _check_length(self) -> None:
        # SQLite notices whole pages that are missing, but not the tail of the last one.
        with self.transaction(write=False):
            [(pages,)], [(size,)] = self.read("PRAGMA page_count"), self.read("PRAGMA page_size")
            if self._file is not None and self._file.stat().st_size < pages * size:
                raise self._error(_DAMAGED)

    def _error(self, explanation: str) -> StoreError:
        return StoreError(f"The study {self.path or 'in memory'} {explanation}")

    def _explained(self, error: sqlite3.DatabaseError) -> StoreError:
        return self._error(_EXPLANATIONS.get(_code(error), f"cannot be used: {error}."))


def is_writable(path: Path) -> bool:
    """The permission bits count too, since `os.access` lets root write anything."""
    existing = [each for each in (path, path.parent) if each.exists()]
    return all(os.access(each, os.W_OK) and _has_write_bits(each.stat()) for each in existing)


def _has_write_bits(status: os.stat_result) -> bool:
    # Windows marks folders such as Documents as read-only, and does not mean it.
    is_windows_folder = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_DIRECTORY
    return bool(is_windows_folder or status.st_mode & 0o222)


def _code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _check_file(path: Path, create: bool) -> None:
    """Refuse a file before SQLite opens it, since opening can change someone else's database."""
    try:
        with path.open("rb") as file:
            _check_header(path, file.read(100))
    except FileNotFoundError:
        if not create:
            raise StoreError(f"There is no study at {path}. Check the path.") from None
        if not path.parent.is_dir():
            raise StoreError(f"The folder {path.parent} does not exist. Make it first.") from None
    except OSError as error:
        raise StoreError(f"{path} cannot be read: {error.strerror}. Name a study file.") from error
    if create and not is_writable(path):
        raise StoreError(f"The study {path} {_READ_ONLY}")


def _check_header(path: Path, header: bytes) -> None:
    """The offsets are those of sqlite.org/fileformat.html, section 1.3."""
    if not header:
        return
    is_sqlite = b"SQLite format 3\0".startswith(header[:16])
    if is_sqlite and len(header) < 100:
        raise StoreError(f"The study {path} {_DAMAGED}")
    if not is_sqlite or header[68:72] != APPLICATION_ID:
        kind = "another program's SQLite database" if is_sqlite else "some other kind of file"
        raise StoreError(f"{path} is not a foldwise study but {kind}. Choose another path.")
    version = int.from_bytes(header[60:64])
    if version > FORMAT_VERSION:
        raise StoreError(
            f"The study {path} has format version {version}, newer than the {FORMAT_VERSION} "
            "that this foldwise reads. Upgrade foldwise."
        )
