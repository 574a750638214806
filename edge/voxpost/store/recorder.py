"""Writing results and their takes. Each call has committed by the time it returns."""

import json
import logging
import os
import sqlite3
import time
from dataclasses import asdict
from typing import Any

import numpy as np

from voxpost import __version__
from voxpost.base import machine
from voxpost.base.errors import VoxpostError, describe
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import ScreeningEvent
from voxpost.settings import clock
from voxpost.settings.paths import make_private_folder, state_folder, vowels_folder
from voxpost.settings.schema import Settings
from voxpost.settings.setup import Setup
from voxpost.store import identity
from voxpost.store.connection import locked
from voxpost.store.writer import Store
from voxpost.voice.ages import FOR_JOINING
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost.voice.takes import Take

log = logging.getLogger(__name__)


class Recorder:
    """`opening` is the card's current one. Call `set_provenance` before anything is written."""

    def __init__(self, store: Store) -> None:
        self.opening = 0
        self._store = store
        self._keep_vowels = False
        self._provenance: dict[str, Any] = {}

    def set_provenance(self, setup: Setup, pipeline: Pipeline) -> None:
        """Name what the results from now on come from."""
        self._keep_vowels = setup.settings.screening.keep_vowels
        self._provenance = file_provenance(setup.settings, pipeline.screener) | {
            "board": setup.board.name,
            "models": json.dumps(pipeline.model_ids),
            "calibration": json.dumps(asdict(setup.calibration)),
        }

    def begin(self, started_by: str, **person: str | float | None) -> int:
        """Open a result, with any of the columns about its subject. Returns its id."""
        with self._store.transaction() as database:
            return insert_result(
                database, started_by=started_by, state="open", **person, **self._provenance
            )

    def add_take(self, result_id: int, event: ScreeningEvent) -> int:
        """Returns the take's number."""
        with self._store.transaction() as database:
            if not database.execute("SELECT 1 FROM results WHERE id = ?", [result_id]).fetchone():
                raise VoxpostError(f"result {result_id} is no longer in the store")
            number, audio = insert_take(
                database, result_id, event, with_audio=self._keep_vowels, opening=self.opening
            )
        keep_audio(audio, event.take)
        return number

    def add_unattended(self, event: ScreeningEvent) -> int:
        """A whole result from one vowel. Returns its id."""
        verdict = verdict_columns(event.screening, event.azimuth_deg)
        verdict["vowels"] = event.screening.verdict != "rejected"
        with self._store.transaction() as database:
            result_id = insert_result(
                database, started_by="unattended", state="done", **verdict, **self._provenance
            )
            _, audio = insert_take(
                database, result_id, event, with_audio=self._keep_vowels, opening=self.opening
            )
        keep_audio(audio, event.take)
        return result_id


def file_provenance(settings: Settings, screener: Screener) -> dict[str, Any]:
    """The columns that say where a result comes from, for recordings made with no board."""
    return {
        "device_name": settings.device.name,
        "site": settings.device.site,
        "board": "file",
        "models": json.dumps({"voice": screener.model_id}),
        "thresholds": json.dumps(screener.thresholds),
        "calibration": "{}",
    }


def insert_result(database: sqlite3.Connection, **columns: Any) -> int:
    """Inside a transaction. It is dated now, unless the columns say otherwise. Returns its id."""
    filled = {
        "device": identity.claim(database),
        "voxpost_version": __version__,
        "recorded_at": clock.now(),
        "clock_set": clock.is_set(),
        "boot_id": machine.boot_id(),
        "monotonic_s": time.monotonic(),
    }
    if digest := columns.get("source_digest"):
        # So that two devices that store the same recordings make one result.
        filled["uuid"] = identity.uuid_from(digest)
    return _insert(database, "results", filled | columns)


def insert_take(
    database: sqlite3.Connection,
    result_id: int,
    event: ScreeningEvent,
    *,
    with_audio: bool,
    opening: int = 0,
    source: str | None = None,
) -> tuple[int, str | None]:
    """Inside a transaction. Returns its number, and the name to give `keep_audio` afterwards."""
    last = "SELECT coalesce(max(number), 0) FROM takes WHERE result_id = ?"
    number = database.execute(last, [result_id]).fetchone()[0] + 1
    # Other devices use the same running numbers, hence the random part.
    audio = f"{result_id}-{number}-{os.urandom(8).hex()}.flac" if with_audio else None
    take = event.take
    details = event.as_dict() | {
        "task": take.task,
        "vowel_samples": [take.span.start, take.span.stop],
        "skipped_samples": take.skipped_samples,
    }
    columns = {
        "result_id": result_id,
        "number": number,
        "task": take.task,
        "recorded_at": clock.now(),
        "verdict": event.screening.verdict,
        "probability": event.screening.probability,
        "azimuth_deg": event.azimuth_deg,
        "opening": opening,
        "source": source,
        "audio": audio,
        "screening": json.dumps(details, separators=(",", ":")),
    }
    _insert(database, "takes", columns)
    return number, audio


def keep_audio(name: str | None, take: Take) -> None:
    """After its row's commit, so that a crash cannot leave audio that `forget` would not find."""
    if name is None:
        return
    # Imported here, so that a service that keeps no vowels does not carry libsndfile.
    from voxpost.audio.writing import audio_writer

    try:
        path = make_private_folder(vowels_folder()) / name
        with locked(state_folder()), audio_writer(path, subtype="PCM_24") as file:
            file.write(np.clip(take.samples, -1, 1))
    except (VoxpostError, OSError) as error:
        log.warning("a vowel's audio was not kept: %s", describe(error))


def was_forgotten(database: sqlite3.Connection, source_digest: str) -> bool:
    """Whether a result of these recordings was removed by `forget`, and must not come back."""
    query = "SELECT 1 FROM forgotten_results WHERE uuid = ?"
    return bool(database.execute(query, [identity.uuid_from(source_digest)]).fetchone())


def verdict_columns(screening: Screening | None, azimuth_deg: float | None) -> dict[str, Any]:
    details = screening.as_dict() if screening else {}
    # Small rows keep a listing of a hundred thousand results quick. The takes have the rest.
    measures = {
        key: value
        for key, value in details.items()
        if value is not None and key not in FOR_JOINING and not key.startswith("gsts")
    }
    return {
        **{key: measures.pop(key, None) for key in ("verdict", "probability", "reason")},
        "azimuth_deg": azimuth_deg,
        "screening": json.dumps(measures, separators=(",", ":")) if screening else None,
    }


def _insert(database: sqlite3.Connection, table: str, values: dict[str, Any]) -> int:
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return database.execute(query, list(values.values())).lastrowid or 0
