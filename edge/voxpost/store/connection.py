"""Connections to the database, and transactions that end with every result in its one file."""

import errno
import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from voxpost.base.errors import StateError, VoxpostError
from voxpost.settings.paths import JOIN_GROUP
from voxpost.store import checksums, tally, wal

# `forget` rewrites the whole file, which takes a while on an SD card.
LOCK_TIMEOUT_S = 120
LOCK_POLL_S = 0.01

STATE_BY_CODE = {
    sqlite3.SQLITE_FULL: "disk_full",
    sqlite3.SQLITE_READONLY: "read_only",
    sqlite3.SQLITE_CORRUPT: "corrupt",
    sqlite3.SQLITE_NOTADB: "corrupt",
}
STATE_BY_ERRNO = {errno.ENOSPC: "disk_full", errno.EDQUOT: "disk_full", errno.EROFS: "read_only"}

_locking = threading.local()


class StoreError(StateError):
    """The store cannot be used."""


class Connection(sqlite3.Connection):
    """`path` is the store's file, or None if nothing that is written here counts."""

    path: Path | None = None
    inode = 0


def connect(path: Path) -> Connection:
    """To a file that exists. Rows come by column name."""
    inode = path.stat().st_ino
    connection = connect_to(f"{file_uri(path)}?mode=rw")
    connection.path, connection.inode = path, inode
    try:
        # With a write-ahead log, only FULL makes each commit survive a power cut.
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON;"
            "PRAGMA journal_mode = WAL"
        )
    except BaseException:
        connection.close()
        raise
    return connection


def file_uri(path: Path) -> str:
    """`Path.as_uri` would load an HTTP client and OpenSSL. SQLite needs only these escapes."""
    return "file://" + str(path.absolute()).translate({ord(c): f"%{ord(c):X}" for c in "%?#"})


def connect_to(uri: str) -> Connection:
    connection = sqlite3.connect(
        uri, timeout=LOCK_TIMEOUT_S, isolation_level=None, uri=True, factory=Connection
    )
    connection.row_factory = sqlite3.Row
    return connection


@contextmanager
def peek(path: Path) -> Iterator[Connection]:
    """Read without changing or making any file, as on a full disk. Writers wait meanwhile."""
    with locked(path.parent, reading=True):
        # SQLite would delete a log that it can take nothing from, even when it only reads.
        uses_log = path.stat().st_size and wal.has_commit(path)
        options = "mode=ro&vfs=unix-none" if uses_log else "immutable=1"
        with closing(connect_to(f"{file_uri(path)}?{options}")) as connection:
            # This keeps the log's index in memory, and not in a file beside it.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            yield connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    path = connection.path if isinstance(connection, Connection) else None
    with locked(path and path.parent):
        if was_replaced(connection):
            raise StoreError("store_error", f"{path}: was replaced meanwhile; try again")
        changes = connection.total_changes
        # IMMEDIATE waits for the lock now; a later upgrade to writing would fail without waiting.
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            yield connection
            if changed := connection.total_changes != changes:
                checksums.seal(connection)
        if changed:
            fold_log(connection)


def fold_log(connection: sqlite3.Connection) -> None:
    """Move the log into the file, unless a reader still needs it, and bring the tally up to date.

    This never fails: what is committed is safe in the log until the next try.
    """
    if not isinstance(connection, Connection) or not (path := connection.path):
        return
    with suppress(sqlite3.OperationalError, OSError, StoreError), locked(path.parent):
        if was_replaced(connection):
            return
        connection.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        connection.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_S * 1000}")
        tally.write(path, tally.of(connection, path))


def scrub(connection: sqlite3.Connection) -> None:
    """Leave no byte of deleted rows in the file or its log."""
    path = connection.path if isinstance(connection, Connection) else None
    with locked(path and path.parent):
        # secure_delete misses the stale copies that splitting a page leaves behind.
        connection.execute("VACUUM")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise VoxpostError("another command is reading the results; end it and run this again")
        fold_log(connection)


def was_replaced(connection: sqlite3.Connection) -> bool:
    """Commits to a file that was removed or set aside would vanish with it."""
    if not isinstance(connection, Connection) or not connection.path:
        return False
    try:
        return connection.path.stat().st_ino != connection.inode
    except FileNotFoundError:
        return True


@contextmanager
def locked(folder: Path | None, *, reading: bool = False) -> Iterator[None]:
    """One writer at a time, for the files beside the database too. A thread may nest these.

    The lock is on the tally. Where there is none yet, `reading` makes none and locks nothing.
    """
    outer = getattr(_locking, "folder", None)
    if folder is None or folder == outer or (reading and not (folder / tally.NAME).exists()):
        yield
        return
    with tally.opened(folder, os.O_RDONLY) as descriptor:
        wait_for_lock(descriptor, folder)
        _locking.folder = folder
        try:
            yield
        finally:
            _locking.folder = outer


def wait_for_lock(descriptor: int, folder: Path) -> None:
    deadline_s = time.monotonic() + LOCK_TIMEOUT_S
    while time.monotonic() < deadline_s:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(LOCK_POLL_S)
    raise StoreError("store_error", f"{folder}: another command has held it for too long")


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError, BrokenPipeError):
        raise
    except sqlite3.DatabaseError as error:
        state = STATE_BY_CODE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "store_error")
        raise StoreError(state, f"{path}: {error}") from error
    except PermissionError as error:
        if not Path(error.filename or "").is_relative_to(path.parent):
            raise
        raise StoreError("store_error", f"{path}: is not open to you; {JOIN_GROUP}") from error
