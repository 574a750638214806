"""How each field of a result is read from its row, for many rows at once."""

import functools
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import repeat
from typing import Any

import orjson

from voxpost.base.tables import BATCH_ROWS, Batch, map_distinct
from voxpost.store.schema import column_names

DAY_S = 86400

#: Fields with few values. SQLite hands them over as one text, which is parsed only when it is new.
_LABELS = {
    **{name: name for name in (
        "sex", "verdict", "vowels", "reason", "state", "started_by", "board", "voxpost_version",
        "device", "device_name", "site", "clock_set", "age_carried",
    )},
    "voice_model": "models",
    "direction_model": "models",
}  # fmt: skip
_COMPUTED = {"device_number": "coalesce(device_number, id)", "time": "CAST(recorded_at AS INTEGER)"}
# orjson reads a row's figures in a fifth of the time that SQLite's json_extract takes.
_SCREENING = "CAST(coalesce(screening, '{}') AS BLOB)"


def read_batches(
    database: sqlite3.Connection, fields: Sequence[str], where: str, values: Sequence[Any]
) -> Iterator[Batch]:
    """By running number, and as stored: with a child's scores too.

    A field that is no column is a key of the screening. `fields` must include `time` and `verdict`.
    """
    labels = tuple(field for field in fields if field in _LABELS)
    columns = {*column_names("results"), *_COMPUTED}.difference(labels)
    own = [field for field in fields if field in columns]
    keys = {"sound", *fields}.difference(labels, own, ["sound_verdict"])
    as_one = f"CAST(json_array({', '.join(_label_sources(labels))}) AS BLOB)"
    sources = ", ".join([as_one, _SCREENING, *(_COMPUTED.get(field, field) for field in own)])
    cursor = database.cursor()
    cursor.row_factory = None
    cursor.execute(f"SELECT {sources} FROM results {where} ORDER BY id", values)
    while rows := cursor.fetchmany(BATCH_ROWS):
        texts, screenings, *selected = zip(*rows, strict=True)
        found: Batch = dict(zip(own, selected, strict=True))
        found |= _label_columns(labels, texts) | _figure_columns(keys, screenings)
        sounds = zip(found["sound"], found["verdict"], strict=True)
        found["sound_verdict"] = [sound[0] if sound else verdict for sound, verdict in sounds]
        found["time"] = _local_times(found["time"])
        yield {field: found[field] for field in fields}


def _label_columns(fields: tuple[str, ...], texts: Sequence[bytes]) -> Batch:
    parsed = {text: _parse_labels(fields, text) for text in set(texts)}
    rows, columns = [*map(parsed.__getitem__, texts)], Batch()
    for place, field in enumerate(fields):
        is_fixed = len({labels[place] for labels in parsed.values()}) == 1
        columns[field] = [rows[0][place]] * len(rows) if is_fixed else [row[place] for row in rows]
    return columns


def _figure_columns(keys: set[str], screenings: Sequence[bytes]) -> Batch:
    rows = parse_measures(b"[%s]" % b",".join(screenings))
    found: Batch = dict.fromkeys(keys, [None] * len(rows))
    present = keys & set().union(*rows)
    return found | {key: [*map(dict.get, rows, repeat(key))] for key in present}


def parse_measures(text: str | bytes) -> Any:
    """Stored JSON. A measure that is not finite reads as one that is missing."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return json.loads(text, parse_constant=lambda _: None)


def _label_sources(fields: Sequence[str]) -> list[str]:
    return [*dict.fromkeys(_LABELS[field] for field in fields)]


@functools.lru_cache(1024)
def _parse_labels(fields: tuple[str, ...], text: bytes) -> tuple[Any, ...]:
    found = dict(zip(_label_sources(fields), orjson.loads(text), strict=True))
    models = orjson.loads(found.get("models", "{}"))
    found |= {f"{name}_model": models.get(name) for name in ("voice", "direction")}
    found |= {flag: bool(found.get(flag)) for flag in ("clock_set", "age_carried")}
    return tuple(found[field] for field in fields)


def _local_times(times_s: Sequence[int]) -> list[str]:
    """In ISO 8601, four times as quickly as by `astimezone` and `isoformat`."""
    zones = map_distinct(_zone_all_day, [time_s // DAY_S for time_s in times_s])
    if None in zones:
        zones = [zone or _zone_at(time_s) for zone, time_s in zip(zones, times_s, strict=True)]
    texts: list[str] = orjson.loads(orjson.dumps([*map(datetime.fromtimestamp, times_s, zones)]))
    return texts


def _zone_all_day(day: int) -> timezone | None:
    """None on a day when the clocks change."""
    zone = _zone_at(day * DAY_S)
    return zone if zone == _zone_at((day + 1) * DAY_S) else None


def _zone_at(time_s: int) -> timezone:
    return timezone(timedelta(seconds=time.localtime(time_s).tm_gmtoff))
