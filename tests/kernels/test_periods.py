import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels.periods import find_pulses, track_periods


def pulse_train(times, count, gains=1.0):
    since = np.arange(count)[:, None] - times
    return (gains * np.exp(-((since / 9) ** 2)) * np.cos(0.45 * since)).sum(axis=1)


@pytest.mark.parametrize("period", [40.3, 80.0, 133.71, 262.5])
def test_a_period_is_found_between_samples(each_isa, period):
    signal = pulse_train(np.arange(-period, 1600, period), 1400)
    track = track_periods(signal, 160, 25, 272)
    np.testing.assert_allclose(track.period_samples, period, rtol=5e-4)
    assert track.correlation.min() > 0.999


def test_the_correlation_is_the_periodic_share(each_isa, rng):
    tone = np.sin(2 * np.pi * np.arange(4000) / 100) + np.sin(2 * np.pi * np.arange(4000) / 20)
    noise = np.convolve(rng.standard_normal(4003), [0.5] * 4, "valid")
    assert track_periods(tone + noise / 3, 160, 25, 272).strongest.mean() == pytest.approx(
        0.9, 0.02
    )


def test_pulses_have_the_times_and_heights_that_were_put_in(each_isa, rng):
    times, gains = 90 + np.cumsum(rng.normal(100, 2, 14)), rng.uniform(0.8, 1.2, 14)
    signal = pulse_train(times, 1750, gains)
    [pulses] = find_pulses(signal, np.full(1750, 100), [(130, int(times[-1]) + 40)])
    np.testing.assert_allclose(np.diff(pulses[:, 0]), np.diff(times), atol=0.03)
    assert np.corrcoef(pulses[1:-1, 1], gains[1:-1])[0, 1] > 0.99


def test_any_signal_and_periods_stay_within_bounds(each_isa, rng):
    for _ in range(25):
        count = rng.integers(1, 2500)
        signal = rng.standard_normal(count) * (rng.random(count) < rng.choice([0, 0.01, 1]))
        start = rng.integers(count)
        periods = np.clip(np.exp(rng.uniform(2.5, 7) + rng.normal(0, 0.3, count)), 16, 1000)
        [pulses] = find_pulses(signal, periods, [(start, count)])
        assert np.all((pulses[:, 0] >= start) & (pulses[:, 0] < count))
        assert np.all(np.diff(pulses[:, 0]) > 0)


def test_bad_arguments_are_refused():
    ones = np.ones(1000)
    for call in (
        lambda: track_periods(ones[:500], 160, 25, 272),
        lambda: track_periods(ones * np.nan, 160, 25, 272),
        lambda: track_periods(np.ones(9000), 160, 25, 2000),
        lambda: find_pulses(ones, ones * np.nan, [(0, 1000)]),
        lambda: find_pulses(ones, ones[1:] * 100, [(0, 900)]),
        lambda: find_pulses(ones, ones * 100, [(0, 1001)]),
    ):
        with pytest.raises(VoxpostError):
            call()
