"""Merging backups into the store by UUID, inside one transaction."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from voxpost.store import amending, checksums, forgetting, identity, migrations, tombstones
from voxpost.store.backup.reading import Backup
from voxpost.store.backup.reconciling import grounds, later_parts, merged_takes, numbered_as
from voxpost.store.backup.validation import Row
from voxpost.store.schema import PARTS, column_names
from voxpost.store.subjects import as_read, spellings
from voxpost.store.tombstones import ForgottenSubjects, SubjectTombstone

RESULT_COLUMNS = ", ".join(column_names("results"))
TAKE_COLUMNS = ", ".join(column_names("takes"))
PRIVATE_PARTS = {"subject", "notes"}
# Each step is done for many results at once, which keeps the processor's caches warm.
BATCH_ROWS = 32

#: Passes on the items, of which there are so many, and may show how far it is.
Progress = Callable[[Iterable[Any], int], Iterable[Any]]


@dataclass
class Merged:
    #: For each backup, how many results were `added`, `updated`, `known` or `forgotten`.
    counts: list[Counter[str]] = field(default_factory=list)
    #: What this store held, and a backup says is forgotten. Its files are still to be removed.
    doomed: forgetting.Doomed = field(default_factory=forgetting.Doomed)


class Merger:
    """`settle` works a verdict out again. A store `replacing` another inherits all of it."""

    def __init__(
        self, database: sqlite3.Connection, settle: Callable[[int], object], *, replacing: bool
    ) -> None:
        self._database, self._settle, self._replacing = database, settle, replacing
        self._device = identity.device_id(database)
        query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence"
        self._last_number: int = database.execute(query).fetchone()[0]
        self._spellings = spellings(database)
        self._forgotten = ForgottenSubjects(())
        #: The backup that brought each code first, or None if the store held it.
        self._origins: dict[str, Backup | None] = dict.fromkeys(self._spellings.values())
        #: Subjects whose visits were not together before, or have changed.
        self._regrouped: set[str] = set()
        self._unwritten: list[tuple[Row, list[Row]]] = []
        self._doomed: set[int] = set()
        self._of_forgotten_subjects: set[int] = set()

    def merge(self, backups: Sequence[Backup], progress: Progress) -> Merged:
        """Every tombstone comes before any result, so the order of the files cannot matter."""
        database, merged = self._database, Merged()
        news: list[SubjectTombstone] = []
        applied = [self._add_tombstones(backup, news) for backup in backups]
        self._forgotten = ForgottenSubjects(tombstones.subject_tombstones(database))
        self._find_forgotten(ForgottenSubjects(news))
        merged.counts = [Counter() for _ in backups]
        every = (
            (counts, outcome)
            for counts, backup, stones in zip(merged.counts, backups, applied, strict=True)
            for outcome in self._add_results(backup, stones)
        )
        for counts, outcome in progress(every, sum(backup.head.results for backup in backups)):
            counts[outcome] += 1
        for backup in backups:
            if self._replacing or backup.head.device == self._device:
                self._last_number = max(self._last_number, backup.head.last_number)
        doomed = sorted(self._doomed | self._of_forgotten_subjects)
        merged.doomed = forgetting.with_files(database, doomed, forgetting.Criterion())
        self._close_the_books()
        forgetting.remove_rows(database, doomed)
        for subject in sorted(self._regrouped):
            amending.carry_over(database, subject)
        return merged

    def _add_tombstones(
        self, backup: Backup, news: list[SubjectTombstone]
    ) -> set[SubjectTombstone]:
        """Returns those of subjects, which the backup's own store had already acted on."""
        applied = set()
        is_same = backup.head.device == self._device
        is_own = self._replacing or is_same
        for table, row in backup.tombstones():
            if table == "forgotten_subjects":
                applied.add(stone := SubjectTombstone(**row))
                inherited = stone._replace(adopted=stone.adopted if is_own else 0)
                news += [inherited] if tombstones.put(self._database, inherited) else []
            # What another device cleared for its age is never taken from a store that holds it.
            elif row["everywhere"] or is_same or (is_own and not self._held(row["uuid"])):
                self._database.execute(
                    """INSERT INTO forgotten_results (uuid, everywhere) VALUES (:uuid, :everywhere)
                    ON CONFLICT DO UPDATE SET everywhere = 1
                    WHERE excluded.everywhere > everywhere""",
                    row,
                )
        return applied

    def _find_forgotten(self, news: ForgottenSubjects) -> None:
        held = "SELECT id FROM forgotten_results JOIN results USING (uuid)"
        self._doomed = {number for (number,) in self._database.execute(held)}
        marks = "SELECT id, subject, device, device_number, recorded_at FROM results"
        rows = self._database.execute(marks) if news else ()
        self._of_forgotten_subjects = {row["id"] for row in rows if news.covering(row)}

    def _add_results(self, backup: Backup, applied: set[SubjectTombstone]) -> Iterator[str]:
        """Yields what became of each."""
        rows = backup.results()
        while batch := list(islice(rows, BATCH_ROWS)):
            uuids = json.dumps([result["uuid"] for result, _ in batch])
            buried = self._present("forgotten_results", uuids)
            held = self._present("results", uuids)
            for result, takes in batch:
                if (uuid := result["uuid"]) in buried:
                    yield "forgotten"
                    continue
                ours = self._held(uuid) if uuid in held else None
                yield self._add(backup, result, takes, ours, applied)
                held.add(uuid)
            self._flush()

    def _present(self, table: str, uuids: str) -> set[str]:
        query = f"SELECT uuid FROM json_each(?) CROSS JOIN {table} ON uuid = value"
        return {uuid for (uuid,) in self._database.execute(query, [uuids])}

    def _held(self, uuid: str) -> Row | None:
        self._flush()
        query = f"SELECT {RESULT_COLUMNS} FROM results WHERE uuid = ?"
        row = self._database.execute(query, [uuid]).fetchone()
        return dict(zip(column_names("results"), row, strict=True)) if row else None

    def _add(
        self,
        backup: Backup,
        result: Row,
        takes: list[Row],
        ours: Row | None,
        applied: set[SubjectTombstone],
    ) -> str:
        is_forgotten = bool(self._forgotten) and self._is_forgotten(result, applied)
        if is_forgotten and not ours:
            return "forgotten"
        if code := result["subject"]:
            code = result["subject"] = self._spellings.setdefault(as_read(code), code)
        if not ours:
            if code and self._origins.setdefault(code, backup) is not backup:
                self._regrouped.add(code)
            self._insert(result, takes, self._number_for(backup, result["id"]))
            return "added"
        if is_forgotten and "subject" in later_parts(result, ours):
            self._doomed.add(ours["id"])
            return "forgotten"
        if not is_forgotten and result["subject"] == ours["subject"]:
            self._of_forgotten_subjects.discard(ours["id"])
        if not self._update(ours, result, takes):
            return "known"
        self._regrouped.update(filter(None, (code, ours["subject"])))
        return "updated"

    def _is_forgotten(self, result: Row, applied: set[SubjectTombstone]) -> bool:
        """What a store still holds after it forgot a code was given that code again, on purpose."""
        return any(
            stone._replace(adopted=1) not in applied
            and not (stone._replace(adopted=0) in applied and stone.device == result["device"])
            for stone in self._forgotten.covering(result)
        )

    def _number_for(self, backup: Backup, number: int) -> int:
        """The number that its reports carry, unless this store has given that one to another."""
        if number <= self._last_number and backup.head.device == self._device:
            self._flush()
            taken = self._database.execute("SELECT 1 FROM results WHERE id = ?", [number])
            if not taken.fetchone():
                return number
        self._last_number = max(number, self._last_number + 1)
        return self._last_number

    def _insert(self, result: Row, takes: list[Row], number: int) -> None:
        at_home = result["device_number"] or result["id"]
        result.update(
            id=number, device_number=None if at_home == number else at_home, take_count=len(takes)
        )
        for take in takes:
            take["result_id"] = number
        self._unwritten.append((result, takes))

    def _flush(self) -> None:
        if self._unwritten:
            self._write("results", [result for result, _ in self._unwritten])
            self._write("takes", [take for _, takes in self._unwritten for take in takes])
            self._unwritten.clear()

    def _update(self, ours: Row, theirs: Row, their_takes: list[Row]) -> bool:
        """Each part of a result goes by its own revision, so rival corrections both survive."""
        if ours["revisions"] == theirs["revisions"] and ours["take_count"] >= len(their_takes):
            return False
        later = later_parts(theirs, ours)
        query = f"SELECT {TAKE_COLUMNS} FROM takes WHERE result_id = ? ORDER BY number"
        our_takes = [*map(dict, self._database.execute(query, [ours["id"]]))]
        their_takes = numbered_as(our_takes, their_takes)
        judge, judged = (theirs, their_takes) if "outcome" in later else (ours, our_takes)
        takes = merged_takes(our_takes, their_takes, judged, ours["id"])
        merged = ours | {column: theirs[column] for part in later for column in PARTS[part]}
        merged["take_count"] = len(takes)
        changed = merged != ours or takes != our_takes
        if later or changed:
            revisions = json.loads(ours["revisions"]) | later
            self._replace(
                merged | {"revisions": json.dumps(revisions, separators=(",", ":"))}, takes
            )
        if any(ours[part] not in (None, merged[part]) for part in PRIVATE_PARTS):
            self._database.execute("UPDATE store SET needs_scrubbing = 1")
        if changed and grounds(merged, takes) != grounds(judge, judged):
            self._settle(ours["id"])
        return changed

    def _replace(self, result: Row, takes: list[Row]) -> None:
        """A write that brings its own checksum is not stamped as a correction."""
        self._database.execute("DELETE FROM takes WHERE result_id = ?", [result["id"]])
        self._write("takes", takes)
        self._database.execute("UPDATE results SET checksum = NULL WHERE id = ?", [result["id"]])
        values = tuple(result.values())
        query = f"UPDATE results SET ({RESULT_COLUMNS}, checksum) = ({'?, ' * len(values)}?)"
        self._database.execute(
            f"{query} WHERE id = ?", [*values, checksums.checksum(values), result["id"]]
        )

    def _write(self, table: str, rows: list[Row]) -> None:
        query = f"INSERT INTO {table} VALUES ({'?, ' * len(column_names(table))}?)"
        values = [tuple(row.values()) for row in rows]
        self._database.executemany(query, [(*row, checksums.checksum(row)) for row in values])

    def _close_the_books(self) -> None:
        database = self._database
        given = database.execute("SELECT last_number FROM store").fetchone()[0]
        if given < self._last_number:
            migrations.skip_numbers_to(database, self._last_number)
        gaps = checksums.missing(checksums.numbers_held(database), self._last_number)
        if gaps != checksums.gaps(database):
            checksums.set_gaps(database, gaps)
