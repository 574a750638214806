"""Removing a subject's, or one result's, records and audio for good."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_toml
from voxpost.settings import paths
from voxpost.store import database as store
from voxpost.store.queries import Record, Selection, find_results, load_result
from voxpost.store.quota import archived_files
from voxpost.store.subjects import same_subject, subject_code

OF_RESULTS = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class SubjectData:
    """What there is to remove. A fixture is named by its TOML file."""

    result_ids: list[int]
    vowels: list[Path]
    fixtures: list[Path]

    def __bool__(self) -> bool:
        return bool(self.result_ids or self.fixtures)


@dataclass(frozen=True)
class RemainingCopy:
    """Something that may still hold the subject's data, and why it is left."""

    path: Path
    reason: str


def data_of_subject(database: sqlite3.Connection, typed: str) -> SubjectData:
    code = subject_code(typed)
    return _data_of(database, list(find_results(database, Selection(subject=code))), code)


def data_of_result(database: sqlite3.Connection, result_id: int) -> SubjectData:
    query = f"SELECT id FROM results WHERE id {OF_RESULTS}"
    found = database.execute(query, [json.dumps([result_id])]).fetchall()
    return _data_of(database, [load_result(database, row["id"]) for row in found], None)


def erase(database: sqlite3.Connection, data: SubjectData) -> None:
    """Audio goes before the record that names it, so that a failed run can be repeated."""
    for path in data.vowels:
        path.unlink(missing_ok=True)
    for path in data.fixtures:
        path.with_suffix(".flac").unlink(missing_ok=True)
        path.unlink(missing_ok=True)
    with store.transaction(database):
        query = f"DELETE FROM results WHERE id {OF_RESULTS}"
        database.execute(query, [json.dumps(data.result_ids)])
    store.scrub(database)


def other_copies() -> Iterator[RemainingCopy]:
    for path in sorted(paths.state_folder().glob(store.SET_ASIDE_PATTERN)):
        yield RemainingCopy(path, "part of a damaged database that was set aside")
    for path in sorted(paths.state_folder().glob("*")):
        if not path.is_socket() and _is_stray(path):
            yield RemainingCopy(path, "the service did not write it")
    if archived_files():
        yield RemainingCopy(
            paths.archive_folder(), "the room's speech outside sessions, under no name"
        )
    described = {path for path, labels in _fixture_labels().items() if labels is not None}
    described |= {path.with_suffix(".flac") for path in described}
    for path in sorted(paths.fixtures_folder().glob("*")):
        if path not in described:
            yield RemainingCopy(path, "a fixture whose subject cannot be read")


def stray_vowels(database: sqlite3.Connection) -> Iterator[RemainingCopy]:
    """Audio that no result names, as after a database was set aside."""
    named = {name for (name,) in database.execute("SELECT audio FROM takes WHERE audio NOTNULL")}
    if count := sum(path.name not in named for path in paths.vowels_folder().glob("*")):
        yield RemainingCopy(
            paths.vowels_folder(), f"{count} of its files belong to no stored result"
        )


def _is_stray(path: Path) -> bool:
    database = paths.database_path().name
    ours = (database, f"{database}-wal", f"{database}-shm", paths.calibration_path().name)
    folders = (paths.vowels_folder(), paths.archive_folder(), paths.fixtures_folder())
    return path.name not in ours and path not in folders and not path.match(store.SET_ASIDE_PATTERN)


def _data_of(database: sqlite3.Connection, results: list[Record], code: str | None) -> SubjectData:
    result_ids = [result["id"] for result in results]
    query = f"SELECT audio FROM takes WHERE audio NOTNULL AND result_id {OF_RESULTS}"
    names = database.execute(query, [json.dumps(result_ids)]).fetchall()
    labelled = _fixture_labels().items()
    fixtures = [path for path, labels in labelled if labels and _belongs(labels, results, code)]
    return SubjectData(result_ids, [paths.vowels_folder() / name for (name,) in names], fixtures)


def _belongs(labels: dict[str, object], results: list[Record], code: str | None) -> bool:
    subject = labels.get("subject")
    if code and isinstance(subject, str) and same_subject(subject, code):
        return True
    return any(_recorded_during(labels, result) for result in results)


def _recorded_during(labels: dict[str, object], result: Record) -> bool:
    """The number decides, unless the time shows that it was an earlier database's."""
    if labels.get("result") != result["id"]:
        return False
    with suppress(ValueError):
        then = datetime.fromisoformat(str(labels.get("result_time")))
        return then == datetime.fromisoformat(result["time"])
    return True


def _fixture_labels() -> dict[Path, dict[str, object] | None]:
    """Not `load_fixture`: one that no longer replays must still be forgotten."""
    labels: dict[Path, dict[str, object] | None] = {}
    for path in sorted(paths.fixtures_folder().glob("*.toml")):
        try:
            labels[path] = read_toml(path)
        except VoxpostError:
            labels[path] = None
    return labels
