"""The steps of one guided screening. Every method runs on the desk's thread.

room -> seat* -> locate -> ready* -> prompt <-> rest

A paced session waits at the steps marked * until the operator goes on. A session that is not
paced cannot tell the operator's talk from the subject's, so it skips `locate` too: unless it was
given a seat, it wants all its vowels in a row from one direction. Either way, the takes that
count at the end come from one place.
"""

import itertools
import time
from typing import TYPE_CHECKING, Any

from voxpost.audio.geometry import degrees_apart
from voxpost.pipeline import Cancel, Prompt
from voxpost.pipeline.events import ScreeningEvent
from voxpost.service.wire import Message
from voxpost.session.listening import NOISY_ROOM_DBFS, RoomMeter, SpeechTimer
from voxpost.store import amending
from voxpost.store.amending import WANTED_VOWELS
from voxpost.store.queries import Record, counted_takes

if TYPE_CHECKING:
    from voxpost.service.worker import Desk

REST_S = 1.5
MAX_ATTEMPTS = 12
# A prompt that nobody attends must not stand until the next person sits down.
PATIENCE_S = 60.0
PATIENCE_WITH_OPERATOR_S = 600.0
LOCATE_PATIENCE_S = 20.0
ABANDONED_S = 15.0

_prompt_ids = itertools.count(1)


class Guide:
    """`ending` is None until the session should end, and then says why."""

    def __init__(self, desk: "Desk", result: Record, seat_deg: float | None, paced: bool) -> None:
        self.result = result
        self.ending: str | None = None
        self._desk, self._paced = desk, paced
        self._seat_deg, self._seat_given = seat_deg, seat_deg is not None
        self._attempts = self._prompt_id = 0
        self._opening = desk.status()["capture"]["opening"]
        self._enter("room")
        self._room, self._speech = RoomMeter(self._entered_stream_s), SpeechTimer(0)

    def snapshot(self) -> Message:
        """It names no subject and no verdict."""
        return {
            "result": self.result["id"],
            "result_time": self.result["time"],
            "started_by": self.result["started_by"],
            "step": self._step,
            "vowels": self.result["vowels"],
            "wanted": WANTED_VOWELS,
            "seat_deg": self._seat_deg,
        }

    @property
    def abandoned(self) -> bool:
        """Whether whoever pressed the button has left a prompt standing, and may have gone."""
        unattended = self.result["started_by"] == "button" and not self._paced
        unanswered = self._step == "prompt" and time.monotonic() - self._entered_s >= ABANDONED_S
        return unattended and unanswered

    def announce(self, step: str, **facts: Any) -> None:
        when = {"event": "session", "time_s": self._stream_s()}
        self._desk.announce({**when, **self.snapshot(), "step": step, **facts})

    def tick(self, talker_deg: float | None) -> None:
        """`talker_deg` is the bearing of the talker who was last announced."""
        status, waited_s = self._desk.status(), time.monotonic() - self._entered_s
        heard = status["pipeline"]
        self._watch_opening(status["capture"]["opening"])
        if self._step == "room" and (level_dbfs := self._room.hear(heard)) is not None:
            self._keep_room(level_dbfs)
        elif self._step == "locate" and self._speech.hear(heard) and talker_deg is not None:
            self._keep_seat(talker_deg)
        elif self._step == "locate" and waited_s > LOCATE_PATIENCE_S:
            self._keep_seat(None)  # someone who can only whisper must still be screened
        elif self._step == "rest" and heard["time_s"] - self._entered_stream_s >= REST_S:
            self._prompt()
        elif waited_s > (PATIENCE_WITH_OPERATOR_S if self._waiting else PATIENCE_S):
            self.ending = "timed_out"

    def go_on(self) -> None:
        if self._step == "seat":
            self._enter("locate")
            self._speech = SpeechTimer(self._entered_stream_s)
        elif self._step == "ready":
            self._prompt()

    def pace(self, *, paced: bool) -> None:
        """Whoever joins may have no Enter to press."""
        self._paced = paced
        if self._waiting and not paced:
            self._prompt()

    def relocate(self) -> None:
        """Forget the seat: the subject has moved, or someone else was taken for them."""
        self._seat_deg, self._seat_given = None, False
        if self._step != "room":
            self._seat()

    def take(self, event: ScreeningEvent) -> None:
        if self._step != "prompt" or event.prompt_id != self._prompt_id:
            return
        rejected = event.screening.verdict == "rejected"
        # After a rejected take too: the subject's may all be rejected, and the operator's not.
        self._drop_other_voices(event.azimuth_deg if self._seat_deg is None else self._seat_deg)
        number = self._desk.recorder.add_take(self.result["id"], event)
        self._settle()
        self._attempts += 1
        self.announce("take", **_take_facts(number, event))
        self._desk.cue("again" if rejected else "got_it")
        if self.result["vowels"] >= WANTED_VOWELS:
            self.ending = "done"
        elif self._attempts >= MAX_ATTEMPTS:
            self.ending = "too_many_attempts"
        else:
            self._enter("rest")

    def discard(self, number: object, cause: str = "asked") -> None:
        with self._desk.store.transaction() as database:
            amending.discard_take(database, self.result["id"], number)
            self.result = amending.settle(database, self.result["id"], self._desk.screener)
        self.announce("discarded", take=number, cause=cause)

    @property
    def _waiting(self) -> bool:
        return self._step in ("seat", "ready")

    def _stream_s(self) -> float:
        return float(self._desk.status()["pipeline"]["time_s"])

    def _enter(self, step: str) -> None:
        self._step = step
        self._entered_s, self._entered_stream_s = time.monotonic(), self._stream_s()
        if step != "prompt":
            self._desk.command(Cancel())
        if step != "rest":
            self._desk.cue("prompt" if step == "prompt" else "wait")
            self.announce(step)

    def _keep_room(self, level_dbfs: float) -> None:
        with self._desk.store.transaction() as database:
            amending.update(database, self.result["id"], room_dbfs=level_dbfs)
        self.announce("measured", room_dbfs=level_dbfs, noisy=level_dbfs > NOISY_ROOM_DBFS)
        self._seat()

    def _seat(self) -> None:
        if self._paced:
            self._enter("seat" if self._seat_deg is None else "ready")
        else:
            self._prompt()

    def _keep_seat(self, azimuth_deg: float | None) -> None:
        self._seat_deg = azimuth_deg
        self.announce("located")
        self._enter("ready")

    def _prompt(self) -> None:
        self._prompt_id = next(_prompt_ids)
        self._desk.command(Prompt(self._prompt_id, self.result["age_years"], self._seat_deg))
        self._enter("prompt")

    def _watch_opening(self, opening: int) -> None:
        """A card may come back with its channels slipped, which puts the seat somewhere else."""
        reopened, self._opening = opening != self._opening, opening
        if reopened and self._seat_deg is not None and not self._seat_given:
            self.announce("reopened")
            self.relocate()

    def _drop_other_voices(self, azimuth_deg: float | None) -> None:
        """A subject who has moved repeats a vowel; that is better than scoring someone else's."""
        if azimuth_deg is None:
            return
        for take in counted_takes(self.result):
            then_deg = take["azimuth_deg"]
            if then_deg is not None and degrees_apart(then_deg, azimuth_deg) > Prompt.tolerance_deg:
                self.discard(take["number"], cause="other_voice")

    def _settle(self) -> None:
        with self._desk.store.transaction() as database:
            self.result = amending.settle(database, self.result["id"], self._desk.screener)


def _take_facts(number: int, event: ScreeningEvent) -> Message:
    """How it was recorded, but not how it scored: nobody should pick takes by their score."""
    screening = event.screening
    return {
        "take": number,
        "rejection": screening.reason if screening.verdict == "rejected" else None,
        "duration_s": screening.duration_s,
        "snr_db": screening.snr_db,
        "azimuth_deg": event.azimuth_deg,
    }
