"""Changing a stored result, and keeping its verdict in step with its takes.

Call each function inside a transaction.
"""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from voxpost.base.errors import VoxpostError
from voxpost.inference.model import model_hash
from voxpost.store.queries import Record, counted_takes, kept_takes, load_result
from voxpost.store.recorder import verdict_columns
from voxpost.store.subjects import checked_person
from voxpost.voice.protocol import PROTOCOL, VOWEL
from voxpost.voice.screener import YOUNGEST_YEARS, Screener
from voxpost.voice.screening import Screening

# One vowel alone has nothing to be checked against, and may not even be the subject's.
# With the button, only all of them in a row from one place tell the subject from a demonstration.
FEWEST_VOWELS = {"unattended": 1, "command": 2, "button": PROTOCOL[VOWEL]}
TOO_FEW = "Too few usable vowels were recorded for a verdict. Screen again."


def settle(database: sqlite3.Connection, result_id: int, screener: Screener) -> Record:
    """Work the verdict out from the takes that are stored, and return the result."""
    result = load_result(database, result_id)
    require_same_model(result, screener)
    counted = counted_takes(result)
    probabilities = [take["probability"] for take in counted]
    azimuth_deg = counted[-1]["azimuth_deg"] if counted else None
    update(
        database,
        result_id,
        **verdict_columns(_combined(result, screener), azimuth_deg),
        vowels=len(counted),
        spread=round(max(probabilities) - min(probabilities), 4) if len(counted) > 1 else None,
    )
    return load_result(database, result_id)


def discard_take(database: sqlite3.Connection, result_id: int, number: object) -> None:
    """The take stays in the store, marked, so that the report can say that there was one."""
    if number not in [take["number"] for take in load_result(database, result_id)["takes"]]:
        raise VoxpostError(f"result {result_id} has no take {str(number)[:20]}")
    query = "UPDATE takes SET discarded = 1 WHERE result_id = ? AND number = ?"
    database.execute(query, [result_id, number])


def set_person(
    database: sqlite3.Connection, result: Record, given: Mapping[str, Any], *, reassign: bool
) -> None:
    """A mistyped number must not take a result from its subject, so that needs `reassign`."""
    person, owner = checked_person(database, given), result["subject"]
    if owner and person.get("subject", owner) != owner and not reassign:
        raise VoxpostError(f"result {result['id']} belongs to {owner}; --force changes that")
    if person:
        update(database, result["id"], **person)


def age_changes_verdict(result: Record, age_years: float | None) -> bool:
    return age_years is not None and (age_years < YOUNGEST_YEARS) != (result["cause"] == "child")


def update(database: sqlite3.Connection, result_id: int, **values: Any) -> None:
    columns = ", ".join(f"{column} = ?" for column in values)
    database.execute(f"UPDATE results SET {columns} WHERE id = ?", [*values.values(), result_id])


def require_same_model(result: Record, screener: Screener) -> None:
    """One model's probabilities cannot be compared with another's thresholds."""
    if model_hash(result["voice_model"]) != model_hash(screener.model_id):
        raise VoxpostError(
            f"result {result['id']} comes from the model {result['voice_model']}, which is no "
            "longer in use, so its verdict cannot be worked out again; screen the subject anew"
        )


def _combined(result: Record, screener: Screener) -> Screening | None:
    takes = [Screening.from_dict(take) for take in kept_takes(result)]
    if not takes:
        return None
    combined = screener.combine(takes, age_years=result["age_years"])
    too_few = 0 < len(counted_takes(result)) < FEWEST_VOWELS[result["started_by"]]
    if too_few and combined.cause != "child":
        return replace(combined, verdict="unsure", cause="too_few_vowels", reason=TOO_FEW)
    return combined
