"""Reading results from the store. This module loads no numpy, so that `status` starts quickly."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from voxpost.errors import VoxpostError
from voxpost.service.subjects import known_spelling

Record = dict[str, Any]

VERDICTS = ("typical", "refer", "unsure", "rejected")
MAX_ID = 2**63 - 1
FIGURES = (
    "duration_s", "pitch_hz", "cpps_db", "hnr_db", "jitter_percent", "shimmer_percent",
    "snr_db", "decay_db", "clipped_share",
)  # fmt: skip
#: The keys of a result, in the order of an export's columns.
FIELDS = (
    "id", "time", "clock_set", "subject", "age_years", "sex", "verdict", "probability", "spread",
    "vowels", "cause", "reason", "notes", *FIGURES, "room_dbfs", "azimuth_deg", "state",
    "started_by", "board", "voice_model", "direction_model", "voxpost_version",
)  # fmt: skip


@dataclass(frozen=True)
class Selection:
    """Which results. Days are local, and both are included."""

    subject: str | None = None
    since: date | None = None
    until: date | None = None
    verdict: str | None = None


def count_results(database: sqlite3.Connection, selection: Selection) -> int:
    where, values = _where(database, selection)
    return int(database.execute(f"SELECT count(*) FROM results {where}", values).fetchone()[0])


def find_results(
    database: sqlite3.Connection, selection: Selection, last: int | None = None
) -> Iterator[Record]:
    """Oldest first, by running number: the clock may have been wrong."""
    where, values = _where(database, selection)
    if last is not None:
        where = f"WHERE id IN (SELECT id FROM results {where} ORDER BY id DESC LIMIT ?)"
        values.append(min(last, MAX_ID))
    return map(_record, database.execute(f"SELECT * FROM results {where} ORDER BY id", values))


def last_result(database: sqlite3.Connection) -> Record | None:
    return next(find_results(database, Selection(), last=1), None)


def load_result(database: sqlite3.Connection, result_id: int) -> Record:
    """One result, with the `thresholds` that decided it and all its `takes`."""
    query = "SELECT * FROM results WHERE id = ?"
    row = database.execute(query, [result_id]).fetchone() if 0 < result_id <= MAX_ID else None
    if row is None:
        raise VoxpostError(f"there is no result {result_id}; `voxpost results` lists them")
    takes = database.execute("SELECT * FROM takes WHERE result_id = ? ORDER BY number", [result_id])
    return {
        **_record(row),
        "thresholds": json.loads(row["thresholds"]),
        "takes": [_take(take) for take in takes],
    }


def counted_takes(result: Record) -> list[Record]:
    """The takes that the verdict rests on."""
    return [t for t in result["takes"] if not t["discarded"] and t["verdict"] != "rejected"]


def local_minute(result: Record) -> str:
    return str(result["time"][:16].replace("T", " "))


def _where(database: sqlite3.Connection, selection: Selection) -> tuple[str, list[Any]]:
    subject, since, until = selection.subject, selection.since, selection.until
    terms = {
        "subject = ?": None if subject is None else known_spelling(database, subject),
        "recorded_at >= ?": since and _midnight(since),
        "recorded_at < ?": until and _midnight(until + timedelta(days=1)),
        "verdict = ?": selection.verdict,
    }
    given = {term: value for term, value in terms.items() if value is not None}
    return f"WHERE {' AND '.join(given)}" if given else "", list(given.values())


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _record(row: sqlite3.Row) -> Record:
    models = json.loads(row["models"])
    known = json.loads(row["screening"] or "{}")
    known.update(zip(row.keys(), row, strict=True))
    known.update(
        time=datetime.fromtimestamp(int(row["recorded_at"])).astimezone().isoformat(),
        clock_set=bool(row["clock_set"]),
        voice_model=models["voice"],
        direction_model=models["direction"],
    )
    return {field: known.get(field) for field in FIELDS}


def _take(row: sqlite3.Row) -> Record:
    screening = json.loads(row["screening"])
    del screening["event"], screening["time_s"], screening["start_s"]
    kept = {"discarded": bool(row["discarded"]), "audio": row["audio"]}
    return {"number": row["number"], **kept, **screening}
