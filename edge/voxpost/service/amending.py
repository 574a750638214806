"""Changing a stored result, and keeping its verdict in step with its takes.

Call each function inside a transaction.
"""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from voxpost.errors import VoxpostError
from voxpost.service.queries import Record, counted_takes, load_result
from voxpost.service.recorder import verdict_columns
from voxpost.service.subjects import checked_person
from voxpost.voice.screener import Screener, Screening

WANTED_VOWELS = 3
# One vowel alone has nothing to be checked against, and may not even be the subject's.
FEWEST_VOWELS = 2
ONE_VOWEL = "Only one usable vowel was recorded, which is too few for a verdict. Screen again."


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


def describe_person(database: sqlite3.Connection, result_id: int, given: Mapping[str, Any]) -> None:
    if person := checked_person(database, given):
        update(database, result_id, **person)


def update(database: sqlite3.Connection, result_id: int, **values: Any) -> None:
    columns = ", ".join(f"{column} = ?" for column in values)
    database.execute(f"UPDATE results SET {columns} WHERE id = ?", [*values.values(), result_id])


def require_same_model(result: Record, screener: Screener) -> None:
    """One model's probabilities mean nothing against another's thresholds."""
    if result["voice_model"] != screener.model_id:
        raise VoxpostError(
            f"result {result['id']} comes from the model {result['voice_model']}, which is no "
            "longer in use, so its verdict cannot be worked out again; screen the subject anew"
        )


def _combined(result: Record, screener: Screener) -> Screening | None:
    takes = [Screening.from_dict(take) for take in result["takes"] if not take["discarded"]]
    if not takes:
        return None
    combined = screener.combine(takes, age_years=result["age_years"])
    guided = result["started_by"] != "unattended"
    if guided and 0 < len(counted_takes(result)) < FEWEST_VOWELS and combined.cause != "child":
        return replace(combined, verdict="unsure", cause="one_vowel", reason=ONE_VOWEL)
    return combined
