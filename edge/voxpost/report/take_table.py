"""A row for each take, for statistics."""

import sqlite3
from collections.abc import Iterable, Iterator

from voxpost.store.queries import (
    RATINGS,
    SPEECH_FIGURES,
    VOWEL_FIGURES,
    WAVER_FIGURES,
    Record,
    shown_takes,
)

OF_THE_RESULT = ("uuid", "time", "subject", "age_years", "sex", "voice_model")
OF_THE_TAKE = (
    "task", "file", "discarded", "probability", *RATINGS, *VOWEL_FIGURES, *SPEECH_FIGURES,
    "azimuth_deg", *WAVER_FIGURES,
)  # fmt: skip
TAKE_COLUMNS = ("result", "take", "counted", "rejected_for", *OF_THE_RESULT, *OF_THE_TAKE)


def take_rows(database: sqlite3.Connection, results: Iterable[Record]) -> Iterator[Record]:
    for result in results:
        shared = {key: result[key] for key in OF_THE_RESULT}
        for take in shown_takes(database, result):
            is_rejected = take["verdict"] == "rejected"
            yield {
                "result": result["id"],
                "take": take["number"],
                "counted": not (is_rejected or take["discarded"]),
                "rejected_for": take["cause"] if is_rejected else None,
                **shared,
                **{key: take.get(key) for key in OF_THE_TAKE},
            }
