import numpy as np
import pytest

from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.kernels import native
from voxpost.kernels.steadiness import Steadiness

TIME_S = np.arange(9 * HOP_SAMPLES) / RATE
HARMONICS = sum(np.sin(2 * np.pi * 200 * k * TIME_S) / k for k in range(1, 15))
PITCH, STEADINESS = 94, 96


def heard(samples):
    steadiness = Steadiness()
    levels = [steadiness.process(hop) for hop in samples.reshape(-1, HOP_SAMPLES)]
    return steadiness.features[0], levels[-1]


def test_a_tone_has_its_known_level(each_isa):
    # By Parseval, for a Hann window of 1,024; the kernel's powers are four times the spectrum's.
    assert heard(np.sin(2 * np.pi * 1000 * TIME_S))[1] == pytest.approx(np.log10(1024 * 384), 1e-4)


def test_harmonics_are_steady_and_noise_is_not(each_isa, rng):
    features, _ = heard(HARMONICS)
    assert 160 * 2 ** features[PITCH] == pytest.approx(200, rel=0.03)
    assert features[STEADINESS] > 2
    assert heard(rng.standard_normal(len(TIME_S)))[0][STEADINESS] < 0.3


def test_level_changes_nothing_and_every_instruction_set_agrees(each_isa, rng):
    samples = HARMONICS + 0.2 * rng.standard_normal(len(TIME_S))
    with native.using_isa("plain"):
        expected, _ = heard(samples)
    np.testing.assert_allclose(heard(1e-3 * samples)[0], expected, atol=0.01)


def test_silence_is_finite_and_a_wrong_hop_is_refused(each_isa):
    assert np.isfinite(heard(0 * TIME_S)[0]).all()
    with pytest.raises(ValueError, match="broadcast"):
        Steadiness().process(np.zeros(HOP_SAMPLES + 1))
