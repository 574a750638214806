import numpy as np
import pytest

from tests.support.rates import resample
from tests.voice import sounds
from voxpost.audio.clipping import clipped_share
from voxpost.base.timing import RATE
from voxpost_tools.simulation.codecs import through_phone_codec


def clipped(samples, share):
    limit = np.quantile(np.abs(samples), 1 - share)
    return samples.clip(-limit, limit) / limit


@pytest.mark.parametrize("gain", [0.01, 1, 100])
def test_an_intact_voice_has_none_at_any_level(gain):
    vowel = sounds.vowel()
    assert clipped_share(gain * vowel / np.abs(vowel).max()) < 0.001


@pytest.mark.parametrize("share", [0.005, 0.02, 0.1])
def test_clipping_at_full_scale_is_counted_exactly(share):
    assert clipped_share(clipped(sounds.vowel(), share)) == pytest.approx(share, rel=0.05)


def test_it_shows_after_a_change_of_gain():
    assert 0.04 < clipped_share(0.2 * clipped(sounds.vowel(), 0.1)) <= 0.1


def test_a_click_above_the_flat_tops_does_not_hide_them():
    samples = 0.2 * clipped(sounds.vowel(), 0.1)
    samples[5000:5002] = 0.3, -0.3
    assert 0.04 < clipped_share(samples) <= 0.1


def test_heavy_clipping_shows_after_resampling():
    wide = clipped(resample(sounds.vowel(), RATE, 48000), 0.4)
    assert clipped_share(0.2 * resample(wide, 48000, RATE)) == pytest.approx(0.4, abs=0.15)


@pytest.mark.parametrize("share", [0, 0.05, 0.2])
def test_clipping_below_full_scale_shows_through_a_codec(share):
    memo = through_phone_codec(0.5 * clipped(sounds.vowel(), share), "aac", 64)
    assert (clipped_share(memo) > 0.01) == (share > 0)


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(9), np.full(9, 0.5)])
def test_silence_has_none(samples):
    assert clipped_share(samples) == 0
