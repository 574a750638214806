import tracemalloc

import numpy as np
import pytest
from scipy import signal

from tests.direction.scenes import LEVEL, LINE, RING, SQUARE, heard, locate, models, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction import vad
from voxpost.direction.geometry import Layout, unit_vectors
from voxpost.direction.locator import Locator
from voxpost_tools.simulation import noises, voices

ARRAYS = {
    "square": SQUARE,
    "triangle": 0.04 * unit_vectors([10, 130, 250]),
    "sixteen": 0.1 * unit_vectors(np.arange(16) * 22.5),
    "tetrahedron": 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]),
    "wide, off the origin": 5 * RING + [1, 2, 0.7],
}


@pytest.mark.parametrize("name", ARRAYS)
def test_one_model_serves_any_array(name):
    seed = len(name)
    azimuth_deg = np.random.default_rng(seed).uniform(0, 360)
    bearing = locate(talk(azimuth_deg, ARRAYS[name], seed=seed), ARRAYS[name])
    assert degrees_apart(bearing.azimuth_deg, azimuth_deg) < 3
    assert bearing.confidence > 0.8
    assert not bearing.front_back_ambiguous


@pytest.mark.native
@pytest.mark.parametrize("seed", range(12))
def test_random_arrays_bearings_and_elevations(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(4, 9)
    places_deg = np.arange(count) * 360 / count + rng.uniform(-20, 20, count)
    positions_m = rng.uniform(0.03, 0.07, (count, 1)) * unit_vectors(places_deg)
    azimuth_deg, elevation_deg = rng.uniform([0, 0], [360, 45])
    scene = talk(azimuth_deg, positions_m, seed=seed, elevation_deg=elevation_deg)
    assert degrees_apart(locate(scene, positions_m).azimuth_deg, azimuth_deg) < 4


@pytest.mark.parametrize(
    ("positions_m", "true_deg", "reported_deg"),
    [(LINE, 60, 60), (LINE, 300, 60), (LINE[1:3], 110, 110), (LINE[:, [1, 0, 2]], 20, 160)],
)
def test_a_line_reports_its_front_and_says_so(positions_m, true_deg, reported_deg):
    bearing = locate(talk(true_deg, positions_m), positions_m)
    assert bearing.front_back_ambiguous
    assert degrees_apart(bearing.azimuth_deg, reported_deg) < 4
    assert Layout(positions_m).error_deg(bearing.azimuth_deg, true_deg) < 4


def test_a_recording_may_start_with_speech():
    assert degrees_apart(locate(talk(200, start_s=0, talk_s=0.6)).azimuth_deg, 200) < 4


@pytest.mark.parametrize(("seconds", "breath_db"), [(0.4, -30), (2, -30), (1, -10)])
def test_a_held_vowel_after_digital_silence_is_a_talker(rng, seconds, breath_db):
    scene = heard(voices.vowel(rng, seconds, breath_db=breath_db), 310, start_s=0.5)
    bearing = Locator(MicrophoneArray(SQUARE), models=models())([scene])
    assert degrees_apart(bearing.azimuth_deg, 310) < 6


def test_a_faint_trace_before_an_onset_in_digital_silence_is_not_the_talker(rng):
    trace = 1e-4 * heard(rng.normal(size=RATE // 10), 130, start_s=0.42, seconds=1.1, seed=2)
    scene = heard(voices.vowel(rng, 0.6), 310, start_s=0.5) + trace
    bearing = Locator(MicrophoneArray(SQUARE), models=models())([scene])
    assert degrees_apart(bearing.azimuth_deg, 310) < 6


def test_the_talker_wins_over_a_fan_as_loud(rng):
    scene = talk(40, RING) + heard(noises.fan(rng, 2 * RATE), 220, RING, seed=5)
    assert degrees_apart(locate(scene, RING).azimuth_deg, 40) < 5


@pytest.mark.parametrize("start_s", [0, 1])
@pytest.mark.parametrize("kind", noises.NOISES)
def test_a_machine_is_no_talker(rng, kind, start_s):
    assert locate(heard(noises.NOISES[kind](rng, 2 * RATE), 100, start_s=start_s)) is None


@pytest.mark.parametrize("value", [0, 0.2])
def test_silence_has_no_talker(value):
    assert Locator(MicrophoneArray(SQUARE))([np.full((RATE, 4), value, np.float32)]) is None


def test_faults_of_gain_and_phase_are_measured_and_undone():
    errors = np.array([1.2, 0.8, 3, 0.9, 1, 1.1]) * np.exp(
        1j * np.radians([30, 25, 0, -30, -25, 5])
    )
    scene = (signal.hilbert(talk(115, RING), axis=0) * errors).real
    assert degrees_apart(locate(scene, RING).azimuth_deg, 115) < 3


def test_the_others_carry_on_without_a_dead_microphone():
    scene = with_hiss(talk(250)) * np.float32([1, 0, 1, 1])
    assert degrees_apart(Locator(MicrophoneArray(SQUARE))([scene]).azimuth_deg, 250) < 4


@pytest.mark.parametrize(("gain", "offset"), [(0.01, 0), (3e4, 0), (1, 0.3)])
def test_level_and_offset_make_no_difference(gain, offset):
    scene, find = with_hiss(talk(75)), Locator(MicrophoneArray(SQUARE), models=models())
    assert find([scene * gain + offset]).azimuth_deg == pytest.approx(
        find([scene]).azimuth_deg, abs=0.5
    )


@pytest.mark.native
def test_the_main_talker_is_whoever_spoke_most():
    scene = talk(350, talk_s=3, seconds=6) + 3 * talk(100, start_s=4.5, seconds=6, seed=1)
    assert degrees_apart(locate(scene).azimuth_deg, 350) < 3


@pytest.mark.native
def test_memory_does_not_grow_with_length():
    scene, find = with_hiss(talk(10, talk_s=4)), Locator(MicrophoneArray(SQUARE), models=models())
    peaks = []
    for repeats in (8, 20):
        tracemalloc.start()
        find(scene for _ in range(repeats))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 100_000


def test_the_doubt_is_that_of_the_microphones_that_heard_the_talker():
    triangle = ARRAYS["triangle"]
    find = Locator(MicrophoneArray(triangle), models=models())
    whole = with_hiss(talk(200, triangle, seconds=3))
    dead_then, dead_later = whole.copy(), whole.copy()
    dead_then[: 5 * RATE // 2, 1] = dead_later[5 * RATE // 2 :, 1] = 0
    assert find([dead_then]).front_back_ambiguous
    assert not find([dead_later]).front_back_ambiguous


def test_a_pair_with_a_dead_microphone_is_not_an_empty_room():
    scene = with_hiss(talk(60, LINE[1:3])) * np.float32([1, 0])
    with pytest.raises(VoxpostError, match="only one microphone works"):
        Locator(MicrophoneArray(LINE[1:3]), models=models())([scene])


@pytest.mark.parametrize("seed", range(3))
def test_a_soft_voice_is_found_when_only_its_lowest_harmonic_stands_above_the_hiss(seed):
    rng = np.random.default_rng(seed)
    words = signal.lfilter(*signal.butter(4, 230, fs=RATE), voices.speech(rng, 0.8, 210))
    scene = heard(words, 140, RING, start_s=1, seed=seed)
    scene += rng.normal(0, LEVEL, scene.shape)
    bearing = locate(scene, RING)
    # One tone among its echoes may mislead, but then the confidence must say so.
    assert degrees_apart(bearing.azimuth_deg, 140) < 30 or bearing.confidence < 0.4


@pytest.mark.parametrize(("between", "located"), [(None, True), (-8.0, False)])
def test_a_doubtful_sound_is_a_talker_only_if_nothing_else_stirred(monkeypatch, between, located):
    script = iter([-8.0] * 4 + [between] * 8 + [-0.5] * 4)

    def classify(detector, _):
        log_odds = next(script)
        detector.above_noise = log_odds is not None
        return log_odds or vad.INACTIVE_LOG_ODDS

    monkeypatch.setattr(vad.Vad, "classify", classify)
    assert (locate(talk(75, talk_s=0.5)) is not None) == located
