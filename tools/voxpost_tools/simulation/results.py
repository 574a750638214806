"""A store as full as that of a site which has screened for years."""

import sqlite3

from voxpost.store.queries import VOWEL_FIGURES
from voxpost.store.schema import column_names


def multiply(database: sqlite3.Connection, count: int) -> None:
    """Copy the first result until there are `count`, a minute apart, under many subjects.

    Each has figures of its own, since an export formats a figure that repeats only once.
    """
    names = [name for name in column_names("results") if name not in ("id", "uuid", "take_count")]
    measures = ", ".join(f"'$.{name}', {_random(100)}" for name in VOWEL_FIGURES)
    varied = {
        "subject": "'S-' || (k % 20000)",
        "recorded_at": "recorded_at - 60 * k",
        "age_years": "CASE WHEN k % 4 THEN 20 + k % 50 END",
        "probability": _random(1),
        "azimuth_deg": _random(360),
        "screening": f"json_set(screening, {measures})",
    }
    database.execute(
        f"WITH RECURSIVE n(k) AS (SELECT 2 UNION ALL SELECT k + 1 FROM n WHERE k < {count}) "
        f"INSERT INTO results ({', '.join(names)}) "
        f"SELECT {', '.join(varied.get(name, name) for name in names)} FROM n, results WHERE id = 1"
    )


def _random(top: int) -> str:
    """SQL for a figure from 0 to `top` that looks random, and follows from the row's number."""
    return f"round({top} * (k * 7919 % 10007) / 10007.0, 3)"
