"""Whose voice counts at a session's edges: at its end, under backlog, and with no bearings."""

import threading

import numpy as np
import pytest

from tests.session.clinic import SUBJECT_DEG, press, sing, vowel
from tests.support.microphone import wait_until
from tests.support.service import ARCHIVE, UNATTENDED, next_event, rows, wait_for_audio
from tests.support.sounds import held_vowel, quiet
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.pipeline import Pipeline
from voxpost.pipeline.takes import PAUSE_SAMPLES
from voxpost.service.archive import Archive

pytestmark = pytest.mark.native

PAIR, ONE_DEAD = "respeaker-2mic-v2", [1, 0]
CLICK = np.full((1, 4), 0.02)


@pytest.fixture
def catch_up(monkeypatch):
    """The pipeline stalls at a click, while capture goes on, until this is called."""
    released, feed = threading.Event(), Pipeline.feed_unscored

    def stalling(pipeline, block):
        assert np.abs(block).max() < 0.01 or released.wait(60)
        return feed(pipeline, block)

    monkeypatch.setattr(Pipeline, "feed_unscored", stalling)
    yield released.set
    released.set()


@pytest.mark.parametrize("break_s", [0, 0.2, 1])
def test_a_vowel_that_its_session_stopped_in_is_neither_stored_nor_archived(
    clinic, monkeypatch, break_s
):
    archived = [np.zeros(1)]
    monkeypatch.setattr(Archive, "wants_audio", lambda *_: True)
    monkeypatch.setattr(Archive, "add", lambda _, beam: archived.append(beam.samples))
    clinic = clinic(settings=UNATTENDED + ARCHIVE)
    clinic.ask("start", subject="S-1", age_years=9)
    clinic.until("prompt")
    before, after = np.split(held_vowel(seconds=20), [18 * RATE])
    clinic.microphone.play(np.concatenate([before, quiet(break_s), after]))
    next_event(clinic.events, "vowel", phase="start")
    clinic.ask("stop")
    clinic.microphone.wait_until_played()
    wait_for_audio(clinic.client, PAUSE_SAMPLES / RATE + 1)
    assert 0 < np.abs(np.concatenate(archived)).max() < 0.01
    clinic.microphone.play(vowel())  # the next person's is screened as usual
    assert next_event(clinic.events, "screening")["duration_s"] == pytest.approx(1.5, abs=0.2)
    assert [row["subject"] for row in rows("SELECT * FROM results")] == ["S-1", None]


def test_under_backlog_a_vowel_from_before_its_prompt_does_not_count(clinic, catch_up):
    clinic = clinic()
    clinic.ask("start", paced=True, seat_deg=SUBJECT_DEG)
    clinic.until("ready")
    clinic.microphone.play(np.concatenate([CLICK, held_vowel(seconds=2.5)]))
    clinic.microphone.wait_until_played()
    clinic.ask("next")
    catch_up()
    clinic.microphone.play(vowel())
    assert clinic.until("take")["duration_s"] == pytest.approx(1.5, abs=0.2)


def test_under_backlog_a_vowel_from_an_ended_session_is_no_bystanders(clinic, catch_up):
    clinic = clinic(settings=UNATTENDED)
    clinic.ask("start", subject="S-1", paced=True, seat_deg=SUBJECT_DEG)
    clinic.until("ready")
    clinic.microphone.play(np.concatenate([CLICK, vowel()]))
    clinic.microphone.wait_until_played()
    clinic.ask("stop")
    clinic.client.request("reload_calibration")
    catch_up()
    next_event(clinic.events, "vowel", phase="end")
    wait_for_audio(clinic.client, 1)
    assert [row["subject"] for row in rows("SELECT * FROM results")] == ["S-1"]


def lose_a_microphone(clinic):
    clinic.microphone.set_room(quiet(2, PAIR) * ONE_DEAD)
    wait_until(lambda: clinic.client.status()["state"] == "bad_microphone")


@pytest.mark.parametrize("seat_deg", [None, SUBJECT_DEG])
def test_with_one_microphone_an_operator_is_told_and_starts_each_take(clinic, seat_deg):
    clinic = clinic(PAIR)
    lose_a_microphone(clinic)
    clinic.ask("start", paced=True, seat_deg=seat_deg)
    clinic.until("no_bearing")
    for vowels in (1, 2, 3):
        clinic.until("ready")
        clinic.ask("next")
        assert sing(clinic, vowel(board=PAIR) * ONE_DEAD)["vowels"] == vowels
    assert clinic.until("end")["ending"] == "done"


def test_a_seat_counts_again_once_the_bearings_are_back(clinic):
    clinic = clinic(PAIR)
    lose_a_microphone(clinic)
    clinic.ask("start", paced=True, seat_deg=SUBJECT_DEG)
    assert clinic.until("ready")["seat_deg"] is None
    clinic.microphone.set_room(quiet(2, PAIR))
    clinic.until("bearings_back")
    assert clinic.until("ready")["seat_deg"] == SUBJECT_DEG


def test_unplugging_a_card_with_a_dead_microphone_brings_no_bearings_back(clinic):
    clinic = clinic(PAIR)
    lose_a_microphone(clinic)
    clinic.microphone.unplug()
    wait_until(lambda: clinic.client.status()["state"] == "no_card")
    assert not clinic.service.worker.observe().has_bearings


def test_when_only_a_line_is_left_the_mirror_image_discards_no_take(clinic):
    clinic, line = clinic(), [0, 1, 0, 1]
    clinic.ask("start", paced=True, seat_deg=SUBJECT_DEG)
    clinic.until("ready")
    clinic.ask("next")
    sing(clinic)
    clinic.microphone.set_room(quiet(2) * line)
    clinic.until("no_bearing")
    clinic.until("ready")
    clinic.ask("next")
    take = sing(clinic, vowel() * line)
    assert (take["vowels"], abs(take["azimuth_deg"] - SUBJECT_DEG) > 30) == (2, True)


def test_with_one_microphone_a_session_that_needs_bearings_says_why_it_cannot_start(clinic):
    clinic = clinic(PAIR, "[direction]\nexcluded_sectors_deg = [[150, 180]]")
    lose_a_microphone(clinic)
    for start in (press, lambda clinic: clinic.ask("start", paced=True)):
        with pytest.raises(VoxpostError, match=r"too few microphones .*microphone 1 is dead"):
            start(clinic)
    assert rows("SELECT * FROM results") == []


def test_a_session_that_needs_bearings_ends_when_they_are_lost(clinic):
    clinic = clinic(PAIR)
    clinic.ask("start", seat_deg=SUBJECT_DEG)
    clinic.until("prompt")
    lose_a_microphone(clinic)
    assert clinic.until("end")["ending"] == "no_bearing"
