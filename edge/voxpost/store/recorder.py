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
from voxpost.settings.paths import make_private_folder, vowels_folder
from voxpost.settings.setup import Setup
from voxpost.store.writer import Store
from voxpost.voice.screening import Screening

log = logging.getLogger(__name__)


class Recorder:
    """`opening` is the card's current one. Call `set_provenance` before anything is written."""

    def __init__(self, store: Store) -> None:
        self.opening = 0
        self._store = store
        self._keep_vowels = False
        self._provenance: dict[str, str] = {}

    def set_provenance(self, setup: Setup, pipeline: Pipeline) -> None:
        """Name what the results from now on come from."""
        self._keep_vowels = setup.settings.screening.keep_vowels
        self._provenance = {
            "board": setup.board.name,
            "voxpost_version": __version__,
            "models": json.dumps(pipeline.model_ids),
            "thresholds": json.dumps(pipeline.screener.thresholds),
            "calibration": json.dumps(asdict(setup.calibration)),
            "boot_id": machine.read_system_file("proc/sys/kernel/random/boot_id"),
        }

    def begin(self, started_by: str, **person: str | float | None) -> int:
        """Open a result, with any of `subject`, `age_years`, `sex` and `notes`. Returns its id."""
        with self._store.transaction() as database:
            return self._insert_result(database, started_by=started_by, state="open", **person)

    def add_take(self, result_id: int, event: ScreeningEvent) -> int:
        """Returns the take's number."""
        with self._store.transaction() as database:
            if not database.execute("SELECT 1 FROM results WHERE id = ?", [result_id]).fetchone():
                raise VoxpostError(f"result {result_id} is no longer in the store")
            number, audio = self._insert_take(database, result_id, event)
        self._keep_audio(audio, event)
        return number

    def add_unattended(self, event: ScreeningEvent) -> int:
        """A whole result from one vowel. Returns its id."""
        verdict = verdict_columns(event.screening, event.azimuth_deg)
        verdict["vowels"] = event.screening.verdict != "rejected"
        with self._store.transaction() as database:
            result_id = self._insert_result(
                database, started_by="unattended", state="done", **verdict
            )
            _, audio = self._insert_take(database, result_id, event)
        self._keep_audio(audio, event)
        return result_id

    def _insert_result(self, database: sqlite3.Connection, **values: Any) -> int:
        when = {
            "recorded_at": time.time(),
            "clock_set": machine.clock_is_set(),
            "monotonic_s": time.monotonic(),
        }
        return _insert(database, "results", {**values, **when, **self._provenance})

    def _insert_take(
        self, database: sqlite3.Connection, result_id: int, event: ScreeningEvent
    ) -> tuple[int, str | None]:
        last = "SELECT coalesce(max(number), 0) FROM takes WHERE result_id = ?"
        number = database.execute(last, [result_id]).fetchone()[0] + 1
        # Running numbers start again after a database is set aside, hence the random part.
        audio = f"{result_id}-{number}-{os.urandom(4).hex()}.flac" if self._keep_vowels else None
        task, span = event.take.task, event.take.span
        details = {**event.as_dict(), "task": task, "vowel_samples": [span.start, span.stop]}
        take = {
            "result_id": result_id,
            "number": number,
            "recorded_at": time.time(),
            "verdict": event.screening.verdict,
            "probability": event.screening.probability,
            "azimuth_deg": event.azimuth_deg,
            "opening": self.opening,
            "audio": audio,
            "screening": json.dumps(details, separators=(",", ":")),
        }
        _insert(database, "takes", take)
        return number, audio

    def _keep_audio(self, name: str | None, event: ScreeningEvent) -> None:
        """After its row, so that a crash cannot leave audio that `forget` would not find."""
        if name is None:
            return
        # Imported here, so that a service that keeps no vowels does not carry libsndfile.
        from voxpost.audio.writing import audio_writer

        try:
            path = make_private_folder(vowels_folder()) / name
            with audio_writer(path, subtype="PCM_24") as file:
                file.write(np.clip(event.take.samples, -1, 1))
        except (VoxpostError, OSError) as error:
            log.warning("a vowel's audio was not kept: %s", describe(error))


def verdict_columns(screening: Screening | None, azimuth_deg: float | None) -> dict[str, Any]:
    details = screening.as_dict() if screening else {}
    # Small rows keep a listing of a hundred thousand results quick. The takes have the bands.
    measures = {key: value for key, value in details.items() if not key.startswith("gsts")}
    return {
        **{key: measures.pop(key, None) for key in ("verdict", "probability", "reason")},
        "azimuth_deg": azimuth_deg,
        "screening": json.dumps(measures, separators=(",", ":")) if screening else None,
    }


def _insert(database: sqlite3.Connection, table: str, values: dict[str, Any]) -> int:
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return database.execute(query, list(values.values())).lastrowid or 0
