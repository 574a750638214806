"""Removing results and their audio for good: a subject's, one result's, or all up to a day."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_toml
from voxpost.settings import clock, paths
from voxpost.store import connection, repair, scrubbing, tally, tombstones
from voxpost.store.examining import find_damage
from voxpost.store.queries import midnight_s
from voxpost.store.quota import archived_files, sweep_drafts_in
from voxpost.store.salvage import salvage
from voxpost.store.subjects import as_read, same_subject

AMONG = "IN (SELECT value FROM json_each(?))"

Labels = dict[str, object]


@dataclass(frozen=True)
class Criterion:
    """One of the first three. `undated` lets `until` go by a date that cannot be trusted."""

    subject: str | None = None
    uuids: tuple[str, ...] = ()
    until: date | None = None
    undated: bool = False


@dataclass
class Doomed:
    """What there is to remove. A fixture is named by its TOML file."""

    result_ids: list[int] = field(default_factory=list)
    vowels: list[Path] = field(default_factory=list)
    fixtures: list[Path] = field(default_factory=list)
    #: The UUIDs of its results in databases that were set aside.
    set_aside: set[str] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.result_ids or self.fixtures or self.set_aside)


@dataclass(frozen=True)
class RemainingCopy:
    """Something that may still hold the subject's data, and why it is left."""

    path: Path
    reason: str


def find(database: sqlite3.Connection, criterion: Criterion) -> Doomed:
    doomed = with_files(database, matching(database, criterion), criterion)
    for path in repair.set_aside_files(paths.state_folder()):
        with closing(connection.connect_to(":memory:")) as aside:
            salvage(path, aside, None, "")
            found = with_files(aside, matching(aside, criterion), Criterion())
            query = f"SELECT uuid FROM results WHERE id {AMONG}"
            doomed.set_aside |= set(_column(aside, query, json.dumps(found.result_ids)))
            doomed.vowels = sorted({*doomed.vowels, *found.vowels})
            doomed.fixtures = sorted({*doomed.fixtures, *found.fixtures})
    return doomed


def matching(database: sqlite3.Connection, criterion: Criterion) -> list[int]:
    if criterion.until:
        return _made_before(database, _end_of(criterion.until), undated=criterion.undated)
    column, values = "uuid", list(criterion.uuids)
    if criterion.subject:
        stored = _column(database, "SELECT DISTINCT subject FROM results WHERE subject NOTNULL")
        wanted = as_read(criterion.subject)
        column, values = "subject", [code for code in stored if as_read(code) == wanted]
    query = f"SELECT id FROM results WHERE {column} {AMONG} ORDER BY id"
    return _column(database, query, json.dumps(values))


def with_files(database: sqlite3.Connection, result_ids: list[int], criterion: Criterion) -> Doomed:
    query = f"SELECT audio FROM takes WHERE audio NOTNULL AND result_id {AMONG}"
    names = _column(database, query, json.dumps(result_ids))
    fixtures = [
        path
        for path, labels in _fixture_labels().items()
        if labels and (_names(labels, criterion) or result_of(database, labels) in result_ids)
    ]
    return Doomed(result_ids, [paths.vowels_folder() / Path(name).name for name in names], fixtures)


def result_of(database: sqlite3.Connection, labels: Labels) -> int | None:
    """The result during which a fixture was made, unless its time shows that it was another's."""
    query = """SELECT id, recorded_at, redated_s FROM results
        WHERE ? IN (id, device_number) ORDER BY device_number NOTNULL"""
    number = labels.get("result")
    for row in database.execute(query, [number]) if type(number) is int else ():
        with suppress(ValueError):
            then = datetime.fromisoformat(str(labels.get("result_time"))).timestamp()
            if not any(-1 < row[1] - shift_s - then < 2 for shift_s in (0, row[2])):
                continue
        return int(row[0])
    return None


def erase(database: sqlite3.Connection, criterion: Criterion) -> Doomed:
    """Files go before the rows that name them, so that a run which is cut short can be repeated.

    The store is left in need of scrubbing.
    """
    with connection.locked(paths.state_folder()):
        doomed = find(database, criterion)  # a take may have come while the question stood
        remove_files(doomed)
        sweep_drafts_in(paths.vowels_folder())
        held = f"SELECT uuid FROM results WHERE id {AMONG} ORDER BY id"
        uuids = _column(database, held, json.dumps(doomed.result_ids))
        uuids += doomed.set_aside.difference(uuids)
        step = scrubbing.results_at_once()
        for start in range(0, len(uuids) or 1, step):
            with connection.transaction(database):
                _bury(database, uuids[start : start + step], everywhere=not criterion.until)
                if criterion.subject and start + step >= len(uuids):
                    tombstones.bury_subject(database, criterion.subject)
    return doomed


def _bury(database: sqlite3.Connection, uuids: list[str], *, everywhere: bool) -> None:
    query = "INSERT OR IGNORE INTO forgotten_results (uuid, everywhere) VALUES (?, ?)"
    database.executemany(query, [(uuid, everywhere) for uuid in uuids])
    database.execute(f"DELETE FROM results WHERE uuid {AMONG}", [json.dumps(uuids)])
    if repair.set_aside_files(paths.state_folder()):  # even what cannot be read there must go
        database.execute("UPDATE store SET needs_scrubbing = 1")


def remove_files(doomed: Doomed) -> None:
    for path in doomed.vowels:
        path.unlink(missing_ok=True)
    for path in doomed.fixtures:
        path.with_suffix(".flac").unlink(missing_ok=True)
        path.unlink(missing_ok=True)


def remove_rows(database: sqlite3.Connection, result_ids: list[int]) -> None:
    database.execute(f"DELETE FROM results WHERE id {AMONG}", [json.dumps(result_ids)])


def other_copies(database: sqlite3.Connection) -> Iterator[RemainingCopy]:
    for path in repair.set_aside_files(paths.state_folder()):
        if not path.exists() or find_damage(path):
            yield RemainingCopy(path, "a damaged database, of which some cannot be read")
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
    named = set(_column(database, "SELECT audio FROM takes WHERE audio NOTNULL"))
    if count := sum(path.name not in named for path in paths.vowels_folder().glob("*")):
        yield RemainingCopy(
            paths.vowels_folder(), f"{count} of its files belong to no stored result"
        )


def _made_before(database: sqlite3.Connection, end_s: float, *, undated: bool) -> list[int]:
    """A clock that was not set runs behind, so such a result may be newer than it looks.

    It is no newer than its device's next dated result, nor than the present.
    """
    query = """SELECT id FROM (
            SELECT id, recorded_at, clock_set, min(recorded_at) FILTER (
                WHERE clock_set AND started_by != 'manifest'
            ) OVER (PARTITION BY device ORDER BY coalesce(device_number, id) DESC) AS latest
            FROM results
        ) WHERE iif(clock_set OR :undated, recorded_at, coalesce(latest, max(recorded_at, :now)))
        < :end ORDER BY id"""
    values = {"undated": undated, "now": clock.now(), "end": end_s}
    return [number for (number,) in database.execute(query, values)]


def _end_of(day: date) -> float:
    return midnight_s(day + timedelta(days=1))


def _is_stray(path: Path) -> bool:
    database = paths.database_path()
    ours = (
        *(Path(f"{database}{suffix}") for suffix in ("", "-wal", "-shm")),
        tally.tally_path(database), paths.calibration_path(), clock.clock_path(),
        paths.runtime_folder() / "under-voltage",
        paths.vowels_folder(), paths.archive_folder(), paths.fixtures_folder(),
    )  # fmt: skip
    return path not in ours and not path.match(f"{repair.SET_ASIDE_PATTERN}*")


def _names(labels: Labels, criterion: Criterion) -> bool:
    subject, recording = labels.get("subject"), labels.get("recording")
    if not isinstance(subject, str):
        return False
    if criterion.until and isinstance(recording, dict):
        with suppress(ValueError):
            made_s = datetime.fromisoformat(str(recording.get("time"))).timestamp()
            return made_s < _end_of(criterion.until)
    return bool(criterion.subject and same_subject(subject, criterion.subject))


def _fixture_labels() -> dict[Path, Labels | None]:
    """Not `load_fixture`: one that no longer replays must still be forgotten."""
    labels: dict[Path, Labels | None] = {}
    for path in sorted(paths.fixtures_folder().glob("*.toml")):
        try:
            labels[path] = read_toml(path)
        except VoxpostError:
            labels[path] = None
    return labels


def _column(database: sqlite3.Connection, query: str, *values: object) -> list[Any]:
    return [row[0] for row in database.execute(query, values)]
