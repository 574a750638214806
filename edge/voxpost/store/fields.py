"""How each field of a result is read from its row, for many rows at once."""

import functools
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from itertools import islice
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
    keys = [*{"sound", *fields}.difference(labels, own, ["sound_verdict"])]
    as_one = f"CAST(json_array({', '.join(_label_sources(labels))}) AS BLOB)"
    sources = ", ".join([as_one, _SCREENING, *(_COMPUTED.get(field, field) for field in own)])
    cursor = database.cursor()
    cursor.row_factory = None
    cursor.execute(f"SELECT {sources} FROM results {where} ORDER BY id", values)
    rows = _unpacked(cursor, labels, keys)
    while some := list(islice(rows, BATCH_ROWS)):
        found: Batch = dict(zip((*labels, *keys, *own), zip(*some, strict=True), strict=True))
        sounds = zip(found["sound"], found["verdict"], strict=True)
        found["sound_verdict"] = [sound[0] if sound else verdict for sound, verdict in sounds]
        found["time"] = _local_times(found["time"])
        yield {field: found[field] for field in fields}


def _unpacked(
    rows: Iterable[tuple[Any, ...]], labels: tuple[str, ...], keys: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    """Each row's two texts are parsed and dropped at once, while they are in the cache."""
    labels_in = functools.lru_cache(1024)(functools.partial(_parse_labels, labels))
    for row in rows:
        yield *labels_in(row[0]), *map(parse_measures(row[1]).get, keys), *row[2:]


def parse_measures(text: str | bytes) -> Any:
    """A stored screening. A measure that is not finite reads as one that is missing."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return json.loads(text, parse_constant=lambda _: None)


def _label_sources(fields: Sequence[str]) -> list[str]:
    return [*dict.fromkeys(_LABELS[field] for field in fields)]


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
