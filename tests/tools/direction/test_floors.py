"""The shipped models in the measured room, on speakers and noises that they never heard."""

import numpy as np
import pytest

from voxpost.audio.boards import load_board
from voxpost_tools.direction.evaluation import accuracy, gain, streams
from voxpost_tools.direction.evaluation.cases import CONDITIONS, TALK, Case, staged_cases
from voxpost_tools.direction.evaluation.worlds import measured_world, simulated_world
from voxpost_tools.direction.sounds import WITHHELD_NOISES, load_sounds

MOST_MEAN_ERROR_DEG = {"quiet": 1.6, "hiss": 7, "noisy": 7, "imperfect": 4.5, "harsh": 15}


@pytest.fixture(scope="module")
def world(corpus):
    return measured_world(corpus, WITHHELD_NOISES)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_mean_error(world, condition):
    errors = accuracy.our_errors(world.positions_m, staged_cases(world, CONDITIONS[condition], 40))
    assert errors[accuracy.OURS].mean() < MOST_MEAN_ERROR_DEG[condition]


def test_talkers_in_hiss_seldom_go_unanswered(corpus):
    world = simulated_world(corpus, load_board("matrix-creator").array.positions_m)
    errors = accuracy.our_errors(world.positions_m, staged_cases(world, CONDITIONS["hiss"], 200))
    assert np.mean(errors[accuracy.OURS] == accuracy.NO_ANSWER_DEG) <= 0.02


def test_a_recording_needs_no_lead_in_among_machines(world):
    staged = staged_cases(world, CONDITIONS["noisy"], 60)
    cut = (Case(case.samples[TALK], case.azimuth_deg) for case in staged)
    assert accuracy.our_errors(world.positions_m, cut)[accuracy.OURS].mean() < 15


def test_the_peers_are_set_up_right(world):
    assert accuracy.best_peer(world.positions_m, staged_cases(world, CONDITIONS["quiet"], 3))[1] < 3


def test_new_talkers_are_found_in_half_a_second(world):
    assert np.mean(streams.finding_times_s(world, 10, pause_s=0.2) <= 0.5) >= 0.85


def test_held_vowels_are_found(world, corpus):
    assert streams.vowel_errors_deg(world, load_sounds(corpus, True).vowels[:20]).max() <= 10


def test_the_streaming_beam_gains_more_than_delay_and_sum_against_machines(world):
    plain_db, streaming_db = gain.beam_gains_db(
        world.positions_m, staged_cases(world, CONDITIONS["noisy"], 10)
    )
    assert streaming_db > plain_db > 0
