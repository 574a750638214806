"""How each subject's latest visit compares with their own earlier ones. This loads no numpy."""

import functools
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from voxpost.store.fields import DAY_S, parse_measures
from voxpost.store.queries import Record
from voxpost.voice.ages import is_child

#: How far one voice's score may differ between two recordings, by the tasks that both had. Vowels
#: alone give no severity, so their probability is compared. `voxpost-tools evaluate change`
#: derives these and the next.
SCORE_NOISE = {"severity": 17.0, "speech_severity": 20.0, "vowel_probability": 0.27}
#: The same for the plain measures, best first. The sign is that of a change for the worse.
MEASURE_NOISE = {"avqi": 4.7, "speech_cpps_db": -4.5, "cpps_db": -7.8}
#: A second look, at the first visit, gives chance a second try, so it needs a larger change.
DRIFT_NOISE = {name: round(1.25 * noise, 2) for name, noise in SCORE_NOISE.items()}

OBSTACLES = {
    "no_recording": "has no usable recording",
    "too_few_vowels": "has too few takes to be sure that they are the subject's",
    "unattended": "was heard unattended, and may not be the subject's",
    "child": "is a child's, and has no score",
    "other_model": "comes from another model",
    "other_tasks": "has no task in common with the latest",
}
COLUMNS = (
    "subject", "change", "cause", "reason", "result", "date", "verdict", "earlier_result",
    "earlier_date", "score", "score_now", "score_before", "difference", "noise", "measure",
    "measure_now", "measure_before", "measure_change", "days_since", "overdue", "clock_set",
)  # fmt: skip
_UNTRUSTED = ("no_recording", "too_few_vowels", "unattended")
#: Lower is listed sooner.
_RANKS = {"worse": 0, "same": 2, "better": 3, "not_comparable": 4, None: 5}

_VISITS = """SELECT id, subject, recorded_at, clock_set, verdict, models, probability, vowels,
    started_by, age_years, board, CAST(coalesce(screening, '{{}}') AS BLOB)
    FROM results WHERE {} ORDER BY subject, recorded_at, id"""


class Visit(NamedTuple):
    id: int
    subject: str
    recorded_at: float
    clock_set: int
    verdict: str | None
    #: The hash of the voice model.
    model: str
    board: str
    #: Why its scores can be compared with no other's.
    obstacle: str | None
    severity: float | None
    speech_severity: float | None
    vowel_probability: float | None
    avqi: float | None
    speech_cpps_db: float | None
    cpps_db: float | None

    @property
    def day(self) -> str:
        return date.fromtimestamp(self.recorded_at).isoformat()

    @property
    def is_trusted(self) -> bool:
        """Whether its plain measures are surely the subject's."""
        return self.obstacle not in _UNTRUSTED


class Step(NamedTuple):
    """One figure at two visits. `noise` has the sign of a change for the worse."""

    name: str
    earlier: Visit
    before: float
    after: float
    noise: float

    @property
    def difference(self) -> float:
        return round(self.after - self.before, 2)

    @property
    def change(self) -> str:
        ratio = (self.after - self.before) / self.noise
        return "worse" if ratio > 1 else "better" if ratio < -1 else "same"


class Comparison(NamedTuple):
    """`score` is None if that cannot be compared, and `cause` then says why."""

    latest: Visit
    #: A visit with no usable recording does not put off the next one.
    last_screened: Visit
    #: None at a first visit.
    change: str | None = None
    score: Step | None = None
    measure: Step | None = None
    cause: str | None = None
    reason: str | None = None


class Schedule(NamedTuple):
    now_s: float
    every_days: float

    def days_since(self, comparison: Comparison) -> int:
        days = int((self.now_s - comparison.last_screened.recorded_at) / DAY_S)
        return days if days > 0 else 0

    def is_overdue(self, comparison: Comparison) -> bool:
        return self.days_since(comparison) > self.every_days


def subjects_visits(
    database: sqlite3.Connection, subject: str | None = None
) -> Iterator[list[Visit]]:
    """Each subject's visits, or one subject's, oldest first."""
    where, values = ("subject NOTNULL", []) if subject is None else ("subject = ?", [subject])
    cursor = database.cursor()
    cursor.row_factory = None
    visits = map(_visit_from_row, cursor.execute(_VISITS.format(where), values))
    return (list(group) for _, group in groupby(visits, attrgetter("subject")))


def visits_up_to(database: sqlite3.Connection, subject: str | None, result_id: int) -> list[Visit]:
    """A subject's visits, with this result last. With no subject there are none."""
    visits = next(subjects_visits(database, subject), []) if subject else []
    place = next((k for k, visit in enumerate(visits) if visit.id == result_id), -1)
    return visits[: place + 1]


def comparison_of(database: sqlite3.Connection, result: Record) -> Comparison | None:
    visits = visits_up_to(database, result["subject"], result["id"])
    return compare(visits) if visits else None


def compare(visits: Sequence[Visit]) -> Comparison:
    """The last visit against the one before it; and if that shows nothing, against the first."""
    latest, earlier = visits[-1], visits[:-1]
    screened = latest if latest.obstacle != "no_recording" else _last_screened(visits)
    if not earlier:
        return Comparison(latest, screened)
    recent = earlier[::-1]
    measure = _first_step(recent, latest, MEASURE_NOISE, _measures_compare)
    if latest.obstacle or not (step := _first_step(recent, latest, SCORE_NOISE, is_alike)):
        why_not = _why_not(recent, latest)
        return Comparison(latest, screened, "not_comparable", None, measure, *why_not)
    if len(earlier) > 1 and step.change == "same":
        drift = _first_step(earlier, latest, DRIFT_NOISE, is_alike) or step
        step = step if drift.change == "same" else drift
    return Comparison(latest, screened, step.change, step, measure)


def is_alike(visit: Visit, latest: Visit) -> bool:
    """Whether its scores can be compared with the latest's."""
    return not visit.obstacle and visit.model == latest.model


def worst_first(comparison: Comparison) -> tuple[int, float]:
    """A key to sort by. Those whose plain measures alone are worse follow those who are worse."""
    rank = _RANKS[comparison.change]
    if score := comparison.score:
        return rank, (score.before - score.after) / SCORE_NOISE[score.name]
    if measure := comparison.measure:
        return 1 if measure.change == "worse" else rank, -measure.difference / measure.noise
    return rank, 0


def as_record(comparison: Comparison, schedule: Schedule) -> Record:
    latest, score, measure = comparison.latest, comparison.score, comparison.measure
    step = score or measure
    return {
        "subject": latest.subject,
        "change": comparison.change,
        "cause": comparison.cause,
        "reason": comparison.reason,
        "result": latest.id,
        "date": latest.day,
        "verdict": latest.verdict,
        "earlier_result": step and step.earlier.id,
        "earlier_date": step and step.earlier.day,
        "score": score and score.name,
        "score_now": score and score.after,
        "score_before": score and score.before,
        "difference": score and score.difference,
        "noise": score and score.noise,
        "measure": measure and measure.name,
        "measure_now": measure and measure.after,
        "measure_before": measure and measure.before,
        "measure_change": measure and measure.change,
        "days_since": schedule.days_since(comparison),
        "overdue": schedule.is_overdue(comparison),
        "clock_set": bool(comparison.last_screened.clock_set),
    }


def _visit_from_row(row: tuple[Any, ...]) -> Visit:
    number, subject, recorded_at, clock_set, verdict, models = row[:6]
    probability, vowels, started_by, age_years, board, screening = row[6:]
    figure = parse_measures(screening).get
    obstacle = None
    if probability is None:
        obstacle = "no_recording"
    elif b'"too_few_vowels"' in screening:  # as the cause, or as the sound's under symptoms
        obstacle = "too_few_vowels"
    elif started_by == "unattended":
        obstacle = "unattended"
    elif is_child(age_years):
        obstacle = "child"
    # A visit with both tasks has each one's score beside its own. With one, the two are the same.
    return Visit._make((
        number, subject, recorded_at, clock_set, verdict, _voice_model(models), board, obstacle,
        figure("severity") if vowels else None,
        figure("speech_severity" if vowels else "severity"),
        figure("vowel_probability", probability) if vowels else None,
        figure("avqi"), figure("speech_cpps_db"), figure("cpps_db"),
    ))  # fmt: skip


@functools.lru_cache(64)
def _voice_model(models: str) -> str:
    """Its hash, whatever its file is called. `model_hash` would load numpy."""
    return str(orjson.loads(models)["voice"].rpartition(":")[2])


def _first_step(
    earlier: Sequence[Visit],
    latest: Visit,
    noises: Mapping[str, float],
    admits: Callable[[Visit, Visit], bool],
) -> Step | None:
    """From the first visit that has any of these figures in common with the latest."""
    for visit in earlier:
        for name in noises if admits(visit, latest) else ():
            before, after = getattr(visit, name), getattr(latest, name)
            if before is not None and after is not None:
                return Step(name, visit, before, after, noises[name])
    return None


def _measures_compare(visit: Visit, latest: Visit) -> bool:
    """From a booth's file to a board across a room, they move by more than their noise."""
    return visit.board == latest.board and visit.is_trusted and latest.is_trusted


def _last_screened(visits: Sequence[Visit]) -> Visit:
    return next((visit for visit in visits[::-1] if visit.obstacle != "no_recording"), visits[-1])


def _why_not(recent: Sequence[Visit], latest: Visit) -> tuple[str, str]:
    """The cause, and the same in words. `recent` is newest first."""
    last = next((visit for visit in recent if visit.is_trusted), recent[0])
    culprit = latest if latest.obstacle else last
    cause = culprit.obstacle or ("other_tasks" if last.model == latest.model else "other_model")
    return cause, f"Result {culprit.id} {OBSTACLES[cause]}."
