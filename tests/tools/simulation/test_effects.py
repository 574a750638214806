import numpy as np
import pytest

from voxpost.base.arrays import decibels
from voxpost.base.timing import RATE
from voxpost_tools.simulation import distractors, editing, filters, microphones, scenes
from voxpost_tools.simulation.codecs import Codec
from voxpost_tools.simulation.noises import harmonic_tone


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).astype(np.float32)


def peak_hz(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


def test_speed_changes_pitch_and_length_together(rng):
    faster = editing.at_speed(tone(400), 1.25)
    assert (len(faster), peak_hz(faster)) == (RATE / 1.25, 500)
    looped = editing.looped_excerpt(rng, tone(400), 3 * RATE, 0.8)
    assert (len(looped), peak_hz(looped)) == (3 * RATE, 320)


def test_the_cuts_are_3_db_down_at_their_corners():
    def gain_db(hertz):
        cut = filters.filtered(
            tone(hertz), lambda hz: filters.low_cut(hz, 100) * filters.high_cut(hz, 4000, 30)
        )
        return decibels(2 * cut[2000:-2000].var())

    assert [gain_db(hz) for hz in (100, 1000, 4000)] == pytest.approx([-3, 0, -3], abs=0.1)
    assert gain_db(5000) < -55


def test_colouring_has_the_tilt_and_the_ripple_asked(rng):
    colouring, hertz = filters.Colouring(2, (3, 3)), np.array([250.0, 1000, 2000])
    gains_db = 20 * np.log10([colouring.response(rng, hertz) for _ in range(1000)])
    assert gains_db.mean(axis=0) == pytest.approx([-6, 0, 3], abs=0.2)
    assert gains_db.std(axis=0) == pytest.approx(2, abs=0.2)


def test_mismatch_scales_and_turns_each_microphone():
    gains = microphones.mismatch(np.array([0, 0.2]), np.array([0, 30]))
    spectra = np.fft.rfft(microphones.with_mismatch(np.c_[tone(500), tone(500)], gains), axis=0)
    assert spectra[500, 1] / spectra[500, 0] == pytest.approx(1.2 * np.exp(1j * np.pi / 6))


def test_eight_bits_add_their_quantising_noise():
    samples = 0.5 * tone(441)
    copy, kbit_s = Codec("PCM_U8").round_trip(samples)
    assert kbit_s == pytest.approx(128, abs=1)
    assert (copy - samples).std() == pytest.approx(2**-7 / 12**0.5, rel=0.1)


def test_a_clip_has_the_snr_asked(rng):
    noise = microphones.self_noise(rng, 3 * RATE, 0)
    samples, span = scenes.mix(tone(300), np.array([0, 3, 0.5]), noise, 20)
    assert decibels(samples[span].var() / samples[: span.start].var()) == pytest.approx(20, abs=0.3)


def test_no_harmonic_aliases():
    samples = harmonic_tone(np.full(RATE, 3000.0), np.arange(1, 5), np.ones(4))
    assert np.flatnonzero(np.abs(np.fft.rfft(samples)) > 10).tolist() == [3000, 6000]


@pytest.mark.parametrize("make", [*distractors.DISTRACTORS, distractors.buzz, distractors.tones])
def test_a_distractor_fills_any_length(make, rng):
    for samples in (RATE // 3, 9 * RATE):
        sound = make(rng, samples)
        assert sound.shape == (samples,)
        assert 0 < sound.std() < np.inf
