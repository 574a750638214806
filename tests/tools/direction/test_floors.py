"""The shipped models in the measured room, on speakers and noises that they were not trained on."""

import numpy as np
import pytest

from voxpost.audio.boards import load_board
from voxpost_tools.direction.evaluation import accuracy, gain, meetings, streams
from voxpost_tools.direction.evaluation.cases import CONDITIONS, TALK, simulated_cases
from voxpost_tools.direction.evaluation.setups import measured_setup, simulated_setup

MOST_MEAN_ERROR_DEG = {"quiet": 1.6, "hiss": 7, "noisy": 7, "imperfect": 4.5, "harsh": 15}


@pytest.fixture(scope="module")
def setup(corpus):
    return measured_setup(corpus)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_mean_error(setup, condition):
    errors = accuracy.our_errors(setup.positions_m, simulated_cases(setup, condition, 40))
    assert errors[accuracy.OURS].mean() < MOST_MEAN_ERROR_DEG[condition]


def test_talkers_in_hiss_seldom_go_unanswered(corpus):
    setup = simulated_setup(corpus, load_board("matrix-creator").array.positions_m)
    errors = accuracy.our_errors(setup.positions_m, simulated_cases(setup, "hiss", 200))
    assert np.mean(errors[accuracy.OURS] == accuracy.NO_ANSWER_DEG) <= 0.02


def test_a_recording_needs_no_lead_in_among_machines(setup):
    cut = simulated_cases(setup, "noisy", 60, TALK)
    assert accuracy.our_errors(setup.positions_m, cut)[accuracy.OURS].mean() < 15


def test_the_peers_are_set_up_right(setup):
    assert accuracy.best_peer(setup.positions_m, simulated_cases(setup, "quiet", 3))[1] < 3


def test_new_talkers_are_found_in_half_a_second(setup):
    assert np.mean(streams.finding_times_s(setup, 10, pause_s=0.2) <= 0.5) >= 0.85


def test_held_vowels_are_found(setup, corpus):
    assert streams.vowel_errors_deg(setup, corpus, 20).max() <= 10


def test_the_streaming_beam_gains_more_than_delay_and_sum_against_machines(setup):
    plain_db, streaming_db = gain.beam_gains_db(
        setup.positions_m, simulated_cases(setup, "noisy", 10)
    )
    assert streaming_db > plain_db > 0


@pytest.mark.parametrize(("method", "least_db"), [(meetings.live, 5), (meetings.whole_file, 7)])
def test_two_talkers_are_found_and_separated(setup, corpus, method, least_db):
    scenes = meetings.simulated_meetings(corpus, setup.positions_m, "two", 3)
    scores = meetings.mean_scores(method, setup.positions_m, scenes)
    assert (scores["found"], scores["false"]) == (1, 0)
    assert scores["gain_db"] > least_db


def test_sdr_forgives_a_short_filter_and_nothing_else(rng):
    voice, noise = rng.normal(size=(2, 100000))
    heard = np.convolve(voice, [0, 0.6, 0, 0.8])[: len(voice)] + 0.1 * noise
    assert meetings.sdr_db(voice, heard) == pytest.approx(20, abs=0.2)
    assert meetings.sdr_db(voice, np.roll(voice, 600)) < -15
