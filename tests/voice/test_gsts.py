import numpy as np
import pytest
from scipy import signal

import voxpost
from tests.voice import sounds
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost_tools.voice.reference import plain_gsts

WINDOW = round(0.77 * RATE)


@pytest.mark.native
@pytest.mark.parametrize("rate", [8000, 16000, 25000, 44100])
@pytest.mark.parametrize("pitch_hz", [95.0, 240.0])
def test_it_is_within_one_percent_of_the_definition(rate, pitch_hz):
    samples = signal.resample_poly(sounds.vowel(1.0, pitch_hz).astype(float), rate, RATE)
    samples += sounds.hiss(len(samples), 60)
    np.testing.assert_allclose(voxpost.gsts(samples, rate), plain_gsts(samples, rate), rtol=0.01)


def test_a_hoarse_voice_changes_more_from_frame_to_frame():
    clear, hoarse = (
        voxpost.gsts(x, RATE) for x in (sounds.vowel(1.0, 150.0), sounds.hoarse_vowel())
    )
    assert clear.shape == (24, 4)
    assert np.all(hoarse[3:9, 3] < clear[3:9, 3])


def test_level_and_sample_type_change_nothing():
    loud = np.round(sounds.vowel() * 1e5).astype(np.int16)
    np.testing.assert_allclose(voxpost.gsts(loud, RATE), voxpost.gsts(loud * 1e-9, RATE), rtol=1e-3)


def test_short_and_long_sounds_are_on_one_scale():
    noise = sounds.hiss(3 * WINDOW, 0)
    short, long = (voxpost.gsts(x, RATE)[12:, 1:3] for x in (noise[: WINDOW // 2], noise))
    assert np.median(short / long) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [
        (np.zeros(100), RATE, "0.05 s"),
        (np.zeros((RATE, 2)), RATE, "one channel"),
        (np.full(RATE, np.nan), RATE, "NaN"),
        (np.zeros(RATE), 16, "rate"),
    ],
)
def test_bad_input_is_named(samples, rate, words):
    with pytest.raises(VoxpostError, match=words):
        voxpost.gsts(samples, rate)
