"""Reading results from the store. This module loads no numpy, so that `status` starts quickly."""

import functools
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any

from voxpost.base.errors import VoxpostError
from voxpost.base.tables import Batch, batches_of, rows_of
from voxpost.store.fields import parse_measures, read_batches
from voxpost.store.subjects import known_spelling
from voxpost.voice.ages import YOUNGEST_YEARS, as_shown, is_child
from voxpost.voice.protocol import VOWEL

Record = dict[str, Any]

VERDICTS = ("typical", "refer", "unsure", "rejected")
MAX_ID = 2**63 - 1
VOWEL_FIGURES = (
    "duration_s", "pitch_hz", "cpps_db", "hnr_db", "jitter_percent", "shimmer_percent",
    "snr_db", "decay_db", "clipped_share",
)  # fmt: skip
RATINGS = ("severity", "severity_low", "severity_high", "roughness", "breathiness")
SPEECH_FIGURES = (
    "speech_s", "speech_cpps_db", "speech_pitch_hz", "speech_pitch_sd_hz", "speech_pitch_low_hz",
    "speech_pitch_high_hz",
)  # fmt: skip
WAVER_FIGURES = ("waver_hz", "waver_cents")
_LATER_FIGURES = (*RATINGS, "avqi", *SPEECH_FIGURES, "mpt_s")
FIGURES = (*VOWEL_FIGURES, *_LATER_FIGURES)
#: The keys of a result, in the order of an export's columns. New ones go at the end.
FIELDS = (
    "id", "time", "clock_set", "subject", "age_years", "sex", "verdict", "probability", "spread",
    "vowels", "cause", "reason", "notes", *VOWEL_FIGURES, "room_dbfs", "azimuth_deg", "state",
    "started_by", "board", "voice_model", "direction_model", "voxpost_version",
    "uuid", "device", "device_name", "site", "device_number",
    *_LATER_FIGURES, "vhi10", "hoarse_weeks", "age_carried", "sound_verdict",
    *WAVER_FIGURES, "measures_limited_by",
)  # fmt: skip
#: Enough for a line of a listing, and several times as quick to read.
BRIEF_FIELDS = (
    "id", "time", "clock_set", "started_by", "subject", "age_years", "verdict", "probability",
    "severity", "vowels", "device", "device_name",
)  # fmt: skip
#: Of the event that brought a take.
_EVENT_KEYS = ("event", "time_s", "start_s")


@dataclass(frozen=True)
class Selection:
    """Which results. Days are local, and both are included."""

    subject: str | None = None
    since: date | None = None
    until: date | None = None
    verdict: str | None = None
    #: A device's name or id.
    device: str | None = None


def count_results(database: sqlite3.Connection, selection: Selection) -> int:
    where, values = _where(database, selection)
    return int(database.execute(f"SELECT count(*) FROM results {where}", values).fetchone()[0])


def find_results(
    database: sqlite3.Connection,
    selection: Selection,
    last: int | None = None,
    fields: tuple[str, ...] = FIELDS,
) -> Iterator[Record]:
    """Oldest first, by running number: the clock may have been wrong."""
    return chain.from_iterable(map(rows_of, find_batches(database, selection, last, fields)))


def find_batches(
    database: sqlite3.Connection,
    selection: Selection,
    last: int | None = None,
    fields: tuple[str, ...] = FIELDS,
) -> Iterator[Batch]:
    """The same by column. `fields` must include `age_years`."""
    where, values = _where(database, selection)
    if last is not None:
        where = f"WHERE id IN (SELECT id FROM results {where} ORDER BY id DESC LIMIT ?)"
        values.append(last)
    return map(_shown, read_batches(database, fields, where, values))


def newest_result_id(database: sqlite3.Connection, selection: Selection) -> int | None:
    """A subject's goes by date, since their recordings of earlier years may be stored last."""
    where, values = _where(database, selection)
    order = "id" if selection.subject is None else "recorded_at DESC, id"
    query = f"SELECT id FROM results {where} ORDER BY {order} DESC LIMIT 1"
    return next((int(row[0]) for row in database.execute(query, values)), None)


def count_devices(database: sqlite3.Connection, selection: Selection) -> int:
    where, values = _where(database, selection)
    query = f"SELECT count(DISTINCT device) FROM results {where}"
    return int(database.execute(query, values).fetchone()[0])


def last_result(database: sqlite3.Connection) -> Record | None:
    return next(find_results(database, Selection(), last=1), None)


def load_result(database: sqlite3.Connection, result_id: int) -> Record:
    """One result, with the `thresholds` that decided it and all its `takes`."""
    result = load_stored(database, result_id)
    return as_shown(result, result["age_years"]) | {"takes": shown_takes(database, result)}


def load_stored(database: sqlite3.Connection, result_id: int) -> Record:
    """The same with a child's scores too, for working a verdict out and for no reader."""
    found = read_batches(database, (*FIELDS, "thresholds"), "WHERE id = ?", [result_id])
    if not 0 < result_id <= MAX_ID or (batch := next(found, None)) is None:
        raise VoxpostError(f"there is no result {result_id}; `voxpost results` lists them")
    (result,) = rows_of(batch)
    return result | {
        "thresholds": json.loads(result["thresholds"]),
        "takes": _takes(database, result_id),
    }


def shown_takes(database: sqlite3.Connection, result: Record) -> list[Record]:
    takes = _takes(database, result["id"])
    child = is_child(result["age_years"])
    for take in takes:
        if child and take["probability"] is not None:
            take.update(verdict="unsure", cause="child", reason=result["reason"])
        as_shown(take, result["age_years"] if child else YOUNGEST_YEARS)
    return takes


def counted_takes(result: Record, task: str = VOWEL) -> list[Record]:
    """A task's good takes."""
    return [take for take in kept_takes(result, task) if take["verdict"] != "rejected"]


def kept_takes(result: Record, task: str = VOWEL) -> list[Record]:
    return [take for take in result["takes"] if take["task"] == task and not take["discarded"]]


def local_minute(result: Record) -> str:
    return minute_of(result["time"], result["started_by"])


def minute_of(iso_time: str, started_by: str) -> str:
    """A manifest gives only the day."""
    return iso_time[:10] if started_by == "manifest" else iso_time[:16].replace("T", " ")


def _where(database: sqlite3.Connection, selection: Selection) -> tuple[str, list[Any]]:
    subject, since, until = selection.subject, selection.since, selection.until
    terms = {
        "subject = ?": None if subject is None else known_spelling(database, subject),
        "recorded_at >= ?": since and midnight_s(since),
        "recorded_at < ?": until and midnight_s(until + timedelta(days=1)),
        "verdict = ?": selection.verdict,
        "lower(?) IN (device, lower(device_name))": selection.device,
    }
    given = {term: value for term, value in terms.items() if value is not None}
    return f"WHERE {' AND '.join(given)}" if given else "", list(given.values())


def midnight_s(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _shown(batch: Batch) -> Batch:
    """`as_shown` for each row. An adult's stays as it is; with no age, only its reason changes."""
    ages = batch["age_years"]
    if any(map(is_child, set(ages))):
        return next(batches_of(map(as_shown, rows_of(batch), ages), tuple(batch)))
    if "reason" in batch and None in ages:
        rows = zip(batch["reason"], batch["probability"], ages, strict=True)
        batch["reason"] = [
            _ageless_reason(reason, probability is not None) if age_years is None else reason
            for reason, probability, age_years in rows
        ]
    return batch


@functools.lru_cache(256)
def _ageless_reason(reason: str | None, is_scored: bool) -> Any:
    return as_shown({"reason": reason, "probability": is_scored or None}, None)["reason"]


def _takes(database: sqlite3.Connection, result_id: int) -> list[Record]:
    rows = database.execute("SELECT * FROM takes WHERE result_id = ? ORDER BY number", [result_id])
    return [*map(_take_record, rows)]


def _take_record(row: sqlite3.Row) -> Record:
    screening = {k: v for k, v in parse_measures(row["screening"]).items() if k not in _EVENT_KEYS}
    kept = {"task": row["task"], "discarded": bool(row["discarded"]), "audio": row["audio"]}
    return {"number": row["number"], **screening, **kept}
