"""One SQLite file: telling it from other files, and transactions with plain errors."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from foldwise.data.errors import StoreError

FORMAT_VERSION = 1
_APPLICATION_ID = b"FOLD"
_SECONDS_TO_WAIT_FOR_A_WRITER = 300
_FILES_LOCK = threading.RLock()
"""Closing a file drops all of this process's POSIX locks on it (sqlite.org/howtocorrupt.html,
section 2.2), so no header is read while another thread is in a transaction."""
_SCHEMA = (
    "CREATE TABLE record (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    """CREATE TABLE candidates (key TEXT PRIMARY KEY, label TEXT NOT NULL, model TEXT NOT NULL,
        origin TEXT NOT NULL, digest TEXT, complete INTEGER NOT NULL, stopped INTEGER NOT NULL)""",
    """CREATE TABLE predictions (key TEXT NOT NULL, fold INTEGER NOT NULL, layout TEXT NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (key, fold))""",
    """CREATE TABLE scores (digest TEXT NOT NULL, metric TEXT NOT NULL, scores BLOB NOT NULL,
        influence BLOB, PRIMARY KEY (digest, metric))""",
    """CREATE TABLE entries (position INTEGER PRIMARY KEY, shelf TEXT NOT NULL,
        name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (shelf, name))""",
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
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
        "cannot grow: the disk is full. Every fold stored so far is safe; make room, and the "
        "same call does the rest."
    ),
    sqlite3.SQLITE_IOERR: (
        "met a disk error; the disk may be full. Every fold stored so far is safe; mend that, "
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
        self._lock = threading.RLock() if path is None else _FILES_LOCK
        if path is not None:
            with self._lock:
                _check_file(path, create)
        with self._explained():
            self._connection = sqlite3.connect(
                ":memory:" if path is None else path.absolute(),
                timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
                isolation_level=None,
                check_same_thread=False,
            )
        weakref.finalize(self, self._connection.close)
        self.run("PRAGMA trusted_schema = OFF")
        with self.transaction(write=create):
            if self.run("PRAGMA application_id") != [(0,)]:
                self._check_length()
            elif create:
                for statement in _SCHEMA:
                    self.run(statement)
            else:
                raise StoreError(f"{path} is empty: no study was stored in it. Check the path.")

    def run(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing, with no other writer in between. An inner one joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                self.run("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self.run("COMMIT")
            finally:
                self._connection.rollback()

    def _check_length(self) -> None:
        # SQLite notices whole pages that are missing, but not the tail of the last one.
        [(pages,)], [(page_size,)] = self.run("PRAGMA page_count"), self.run("PRAGMA page_size")
        if self.path is not None and self.path.stat().st_size < pages * page_size:
            raise StoreError(f"The study {self.path} {_DAMAGED}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            explanation = _EXPLANATIONS.get(primary_code, f"cannot be used: {error}.")
            raise StoreError(f"The study {self.path or 'in memory'} {explanation}") from error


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
    if create and not all(os.access(p, os.W_OK) for p in (path, path.parent) if p.exists()):
        raise StoreError(f"The study {path} {_READ_ONLY}")


def _check_header(path: Path, header: bytes) -> None:
    """The offsets are those of sqlite.org/fileformat.html, section 1.3."""
    if not header:
        return
    is_sqlite = b"SQLite format 3\0".startswith(header[:16])
    if is_sqlite and len(header) < 100:
        raise StoreError(f"The study {path} {_DAMAGED}")
    if not is_sqlite or header[68:72] != _APPLICATION_ID:
        kind = "another program's SQLite database" if is_sqlite else "some other kind of file"
        raise StoreError(f"{path} is not a foldwise study but {kind}. Choose another path.")
    version = int.from_bytes(header[60:64])
    if version > FORMAT_VERSION:
        raise StoreError(
            f"The study {path} has format version {version}, newer than the {FORMAT_VERSION} "
            "that this foldwise reads. Upgrade foldwise."
        )
