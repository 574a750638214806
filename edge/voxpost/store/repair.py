"""Making the database file, and replacing a damaged one, in steps that a power cut may part.

Call each function with the store's folder locked.
"""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from voxpost.base.outputs import sync
from voxpost.store import losses, migrations, tally
from voxpost.store.connection import Connection, connect_to, file_uri, transaction
from voxpost.store.salvage import salvage
from voxpost.store.wal import PAGE_BYTES, log_path

SET_ASIDE_PATTERN = "results.corrupt-*.db"
SUCCESSOR_SUFFIX = ".successor"
DRAFT_NAME = ".voxpost-database"


def create(path: Path) -> None:
    """Whole or not at all, so that an empty file always means a loss."""
    with new_database(path) as database, transaction(database):
        migrations.create(database)


def repair(path: Path, cause: str) -> None:
    """Keep the damaged file under another name, and go on with all that it still held."""
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    aside = path.with_name(SET_ASIDE_PATTERN.replace("*", stamp))
    with new_database(Path(f"{aside}{SUCCESSOR_SUFFIX}")) as database:
        loss = salvage(path, database, tally.read(path), cause)
        kept = any(file.exists() and file.stat().st_size for file in (path, log_path(path)))
        with transaction(database):
            losses.record(database, loss._replace(set_aside=aside.name if kept else None))
    finish_repair(path)
    import logging  # slow to load, and every command that reads the store loads this file

    logging.getLogger(__name__).info(
        "the database %s, and was rebuilt. %s", cause, losses.cost(loss)
    )


def finish_repair(path: Path) -> None:
    """Each step can be repeated, and the successor waits under its name until the last."""
    for successor in path.parent.glob(SET_ASIDE_PATTERN + SUCCESSOR_SUFFIX):
        aside = successor.with_suffix("")
        for old, new in ((path, aside), (log_path(path), log_path(aside))):
            with suppress(FileNotFoundError):
                old.rename(new) if old.stat().st_size else old.unlink()
        Path(f"{path}-shm").unlink(missing_ok=True)
        sync(path.parent)
        successor.rename(path)
        sync(path.parent)


def set_aside_files(folder: Path) -> list[Path]:
    """Also one of which only the log was left."""
    logs = (file.with_name(file.name[:-4]) for file in folder.glob(f"{SET_ASIDE_PATTERN}-wal"))
    return sorted({*folder.glob(SET_ASIDE_PATTERN), *logs})


@contextmanager
def new_database(path: Path) -> Iterator[Connection]:
    """A blank database, which takes the place of `path` if the block ends well."""
    draft = path.with_name(DRAFT_NAME)
    draft.unlink(missing_ok=True)
    try:
        # SQLite would make the file 0644; it gives its log the mode that the file has.
        draft.touch(0o600)
        draft.chmod(path.parent.stat().st_mode & 0o660)
        with closing(connect_to(file_uri(draft))) as database:
            database.executescript(
                f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = MEMORY;"
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON"
            )
            yield database
            database.execute("PRAGMA journal_mode = WAL")
        sync(draft)
        draft.replace(path)
        sync(path.parent)
    finally:
        draft.unlink(missing_ok=True)
