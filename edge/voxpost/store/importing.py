"""Storing a manifest's visits as results, so that doing it again adds nothing."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any, NamedTuple

from voxpost.base.errors import VoxpostError
from voxpost.pipeline.events import ScreeningEvent
from voxpost.settings import clock
from voxpost.store import amending, recorder
from voxpost.store.database import transaction
from voxpost.store.history import History
from voxpost.store.manifest import ListedVisit, Recording
from voxpost.store.queries import load_stored
from voxpost.store.subjects import as_read, spellings
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take

#: A day's middle is on that day in nearly every time zone.
NOON = time(12)

ScoredTakes = list[tuple[Take, Screening]]


@dataclass
class Plan:
    """What a visit adds to the store. `new` holds recordings by their source digest."""

    visit: ListedVisit
    new: dict[str, Recording]
    #: The result that holds some of its recordings already, or is of its subject and day.
    result_id: int | None = None
    remarks: list[str] = field(default_factory=list)
    #: `added`, `extended` or `known`.
    outcome: str = "known"


class _Stored(NamedTuple):
    result_id: int
    day: date


def source_digest(recording: Recording) -> str:
    """Of the file's bytes, so that it is known under any name."""
    with recording.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(f"{recording.task} {recording.channel.lower()}".encode())
    return digest.hexdigest()[:32]


def lend_details(stored: sqlite3.Connection, subjects: Sequence[Sequence[ListedVisit]]) -> None:
    """For visits that will not be stored: a child must not pass for an adult for that."""
    codes = spellings(stored)
    for visits in subjects:
        if code := codes.get(as_read(visits[0].subject)):
            history, listed = History(stored, code), {k for visit in visits for k in visit.details}
            for visit in visits:
                known = history.details_at(_noon_s(visit.day) if visit.day else clock.now(), True)
                known.pop("age_carried", None)  # there is no other visit to carry it from
                visit.details |= {key: known[key] for key in known.keys() - listed}


class Importer:
    """`provenance` has the columns that every new result gets."""

    def __init__(
        self,
        database: sqlite3.Connection,
        screener: Screener,
        provenance: Mapping[str, Any],
        *,
        keep_audio: bool,
    ) -> None:
        self._database, self._screener, self._provenance = database, screener, provenance
        self._keep_audio = keep_audio
        self._spellings = spellings(database)

    def plan(self, visits: Sequence[ListedVisit], digests: Mapping[Recording, str]) -> list[Plan]:
        """For one subject. Recordings that `digests` lacks are left out."""
        subject = self._spellings.setdefault(as_read(visits[0].subject), visits[0].subject)
        plans = []
        for visit in visits:
            visit.subject = subject
            new = {digests[each]: each for each in visit.recordings if each in digests}
            plans.append(Plan(visit, new))
        listed = {(source, plan.visit.day) for plan in plans for source in plan.new}
        for plan in plans:
            self._match(plan, listed)
        return plans

    def store(self, plans: Sequence[Plan], scored: Mapping[Recording, ScoredTakes]) -> None:
        """One subject's visits, all or none. Recordings that `scored` lacks are left out."""
        audio: list[tuple[str | None, Take]] = []
        with transaction(self._database):
            for plan in plans:
                new = {source: each for source, each in plan.new.items() if each in scored}
                if plan.result_id:
                    plan.outcome = "extended" if new else "known"
                    self._fill_in(plan, plan.result_id)
                elif new:
                    plan.outcome, plan.result_id = "added", self._insert(plan.visit, min(new))
                if new and plan.result_id:
                    for source, recording in new.items():
                        audio += self._add_takes(
                            plan.result_id, source, recording, scored[recording]
                        )
                    amending.combine_takes(self._database, plan.result_id, self._screener)
            amending.carry_over(self._database, plans[0].visit.subject)
            for plan in plans:
                self._require_age_of_child(plan)
        for name, take in audio:
            recorder.keep_audio(name, take)

    def _require_age_of_child(self, plan: Plan) -> None:
        """With no age, a child would get an adult's verdict and scores."""
        if not (plan.visit.may_be_child and plan.result_id):
            return
        if load_stored(self._database, plan.result_id)["age_years"] is None:
            raise VoxpostError("their age may be a child's, and is only on a row that is left out")

    def _match(self, plan: Plan, listed: set[tuple[str, date | None]]) -> None:
        visit, elsewhere = plan.visit, None
        if any(recorder.was_forgotten(self._database, _key(visit, each)) for each in plan.new):
            plan.new = {}
            plan.remarks.append("these recordings were forgotten, and are not stored again")
            return
        keys = {_key(visit, source) for source in plan.new}
        for source in list(plan.new):
            for stored in self._results_with(source, visit.subject, keys):
                if visit.day in (None, stored.day):
                    plan.result_id = stored.result_id
                elif (source, stored.day) in listed:
                    continue  # the manifest itself gives this recording both dates
                else:
                    elsewhere = stored
                plan.new.pop(source, None)
        if elsewhere:
            plan.remarks.append(
                f"a recording of {visit.day} is stored already, in result {elsewhere.result_id} "
                f"of {elsewhere.day}"
            )
        if not plan.result_id:
            known = elsewhere.result_id if elsewhere and not plan.new else None
            plan.result_id = known or self._result_of_day(visit)

    def _results_with(self, source: str, subject: str, keys: set[str]) -> Iterator[_Stored]:
        """This subject's, and those that were theirs until someone corrected the code."""
        query = """SELECT DISTINCT id, results.recorded_at, subject, source_digest
            FROM takes JOIN results ON id = result_id WHERE source = ?"""
        for result_id, recorded_at, owner, key in self._database.execute(
            query, [source]
        ).fetchall():
            if owner == subject or key in keys:
                yield _Stored(result_id, datetime.fromtimestamp(recorded_at).date())

    def _result_of_day(self, visit: ListedVisit) -> int | None:
        if not visit.day:
            return None
        query = """SELECT id FROM results
            WHERE subject = ? AND recorded_at = ? AND started_by = 'manifest'"""
        found = self._database.execute(query, [visit.subject, _noon_s(visit.day)]).fetchone()
        return int(found[0]) if found else None

    def _insert(self, visit: ListedVisit, source: str) -> int:
        dated = {"recorded_at": _noon_s(visit.day), "clock_set": True} if visit.day else {}
        return recorder.insert_result(
            self._database,
            started_by="manifest",
            state="done",
            subject=visit.subject,
            source_digest=_key(visit, source),
            **visit.details,
            **dated,
            **self._provenance,
        )

    def _fill_in(self, plan: Plan, result_id: int) -> None:
        """Give the result what it lacks. What it has may be a correction, and stays."""
        result, lacking = load_stored(self._database, result_id), {}
        if result["age_carried"]:
            result["age_years"] = None
        for key, value in plan.visit.details.items():
            if result[key] is None:
                lacking[key] = value
            elif result[key] != value and key not in ("age_carried", "notes"):
                plan.remarks.append(
                    f"result {result_id} keeps its {key} of {result[key]}, and not {value}; "
                    f"`voxpost results {result_id}` can correct it"
                )
        amending.set_person(self._database, result, lacking, reassign=False)

    def _add_takes(
        self, result_id: int, source: str, recording: Recording, takes: ScoredTakes
    ) -> Iterator[tuple[str | None, Take]]:
        name_file = """UPDATE takes SET screening = json_set(screening, '$.file', ?)
            WHERE result_id = ? AND number = ?"""
        for take, screening in takes:
            event = ScreeningEvent(0.0, take, 0.0, None, None, screening)
            with_audio = self._keep_audio and len(take.samples) > 0
            number, audio = recorder.insert_take(
                self._database, result_id, event, with_audio=with_audio, source=source
            )
            self._database.execute(name_file, [recording.name, result_id, number])
            yield audio, take


def _key(visit: ListedVisit, source: str) -> str:
    """A result's UUID follows from the key of one of its recordings."""
    text = f"{as_read(visit.subject)} {visit.day} {source}"
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _noon_s(day: date) -> float:
    return datetime.combine(day, NOON).timestamp()
