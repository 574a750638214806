"""GSTS: how unsteady the short-time spectrum of each gammatone band is (Zhao et al. 2022).

The four formulas, the pre-emphasis and the band centres are reconstructed from the paper's prose.
"""

from functools import cache

import numpy as np

from voxpost.base.arrays import Complexes, Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels.gsts import BAND_GROUP, Changes, spectral_changes

MEASURES = ("nr", "nad", "ned", "mcs")
BANDS = 24
LOWEST_CENTRE_HZ = 50.0
BANDWIDTH_ERBS = 1.109
PRE_EMPHASIS = 0.97
SKIP_S = 0.02
WINDOW_S = 0.75
FRAME_S = 0.012
FFT_SIZE = 1024
SHORTEST_S = 0.05
RATE_LIMITS_HZ = (8000, 192000)

_ERB_SLOPE = 4.37e-3


def gsts(samples: Floats, rate: int) -> Floats:
    """(24, 4): NR, NAD, NED and MCS by band, of one channel of a held vowel sampled at `rate`.

    The first 20 ms are skipped. Whole windows of 0.75 s are averaged; a shorter vowel's NAD and
    NED are scaled to that length.
    """
    samples = _checked(samples, rate)
    signal = pre_emphasise(samples)[round(SKIP_S * rate) :]
    size = min(len(signal), round(WINDOW_S * rate))
    starts = range(0, len(signal) - size + 1, size)
    windows = [
        summarise(band_changes(signal[start : start + size], rate), rate) for start in starts
    ]
    return np.asarray(np.mean(windows, axis=0))


def pre_emphasise(samples: Floats) -> Floats:
    return np.concatenate([samples[:1], samples[1:] - PRE_EMPHASIS * samples[:-1]])


def band_changes(signal: Floats, rate: int) -> Changes:
    """The terms of the four measures, frame by frame, for a pre-emphasised signal of any length."""
    window = _window(rate)
    span = _frames(min(len(signal), round(WINDOW_S * rate)), rate)
    groups = [
        spectral_changes(signal, window, poles, span, size, coarseness)
        for poles, size, coarseness in _band_groups(rate)
    ]
    return Changes(*(np.hstack(field) for field in zip(*groups, strict=True)))


def summarise(changes: Changes, rate: int) -> Floats:
    """The (24, 4) measures, with NAD and NED as over 0.75 s."""
    steps = _frames(round(WINDOW_S * rate), rate) - 1
    terms = (changes.ranges, changes.absolute, changes.euclidean, changes.cosine)
    means = np.stack([term.mean(axis=0, dtype=float) for term in terms], axis=1)
    return np.asarray(means * [1, steps, steps, 1])


def band_centres_hz(rate: int) -> Floats:
    """Even on the ERB-rate scale, from 50 Hz up to and without half the rate."""
    low, high = 1 + _ERB_SLOPE * LOWEST_CENTRE_HZ, 1 + _ERB_SLOPE * rate / 2
    return np.asarray((np.geomspace(low, high, BANDS, endpoint=False) - 1) / _ERB_SLOPE)


def band_poles(rate: int) -> Complexes:
    """Each band's impulse response is the real part of n^3 pole^n."""
    centres_hz = band_centres_hz(rate)
    widths_hz = BANDWIDTH_ERBS * 24.7 * (_ERB_SLOPE * centres_hz + 1)
    return np.asarray(np.exp(2 * np.pi * (1j * centres_hz - widths_hz) / rate))


@cache
def _band_groups(rate: int) -> list[tuple[Complexes, int, int]]:
    """Poles, FFT size and coarseness. A wider band's sums stay within 1% on a coarser spectrum."""
    length = len(_window(rate))
    finest = max(FFT_SIZE, 1 << (length - 1).bit_length())
    groups = []
    for first in range(0, BANDS, BAND_GROUP):
        centre_hz = band_centres_hz(rate)[first]
        padding = 5.0 if centre_hz < 600 else 2.5
        size = min(finest, 1 << int(padding * length).bit_length())
        groups.append((band_poles(rate)[first : first + BAND_GROUP], size, finest // size))
    return groups


@cache
def _window(rate: int) -> Floats:
    return np.hamming(round(FRAME_S * rate)).astype(np.float32)


def _frames(count: int, rate: int) -> int:
    length = len(_window(rate))
    return 1 + (count - length) // (length // 4)


def _checked(samples: Floats, rate: int) -> Floats:
    samples = np.asarray(samples, float)
    if not RATE_LIMITS_HZ[0] <= rate <= RATE_LIMITS_HZ[1]:
        raise VoxpostError(f"GSTS needs a rate of 8 to 192 kHz, not {rate} Hz")
    if samples.ndim != 1:
        raise VoxpostError(f"GSTS needs one channel, not an array of shape {samples.shape}")
    if len(samples) < SHORTEST_S * rate:
        raise VoxpostError(f"GSTS needs {SHORTEST_S} s of sound, not {len(samples) / rate:.3f} s")
    if not np.isfinite(samples).all():
        raise VoxpostError("GSTS needs finite samples, without NaN or infinity")
    return samples
