"""Sounds that are faults of the board, found in a few seconds of a room where nobody speaks."""

import numpy as np

from voxpost.base.arrays import Floats, decibels
from voxpost.base.timing import RATE

LEVEL_BLOCK_SAMPLES = RATE // 10
TICK_BLOCK_SAMPLES = RATE // 500
TICK_RISE_DB = 12.0
FEWEST_TICKS = 6
TICK_RATES_HZ = (2.0, 30.0)
SPECTRUM_SAMPLES = RATE // 4
LINE_NEIGHBOUR_BINS = 15
LINE_RISE_DB = 15.0
LOWEST_LINE_HZ = 40.0
# Below 500 Hz, microphones a hand's width apart hear much the same; a converter's noise differs.
LOW_BAND_SAMPLES = 16
UNRELATED = 0.25


def levels_dbfs(samples: Floats) -> Floats:
    """(moments, microphones)"""
    return np.asarray(decibels(_blocks(samples, LEVEL_BLOCK_SAMPLES).var(axis=1)))


def tick_rate_hz(mono: Floats) -> float | None:
    """The rate of evenly spaced clicks, if there are any."""
    levels_db = decibels(np.square(_blocks(np.diff(mono), TICK_BLOCK_SAMPLES)).mean(axis=1))
    loud = levels_db > np.median(levels_db) + TICK_RISE_DB
    intervals = np.diff(np.flatnonzero(loud[1:] & ~loud[:-1]))
    if len(intervals) < FEWEST_TICKS:
        return None
    usual = np.median(intervals)
    rate_hz = float(RATE / TICK_BLOCK_SAMPLES / usual)
    even = np.mean(np.abs(intervals - usual) <= 1) > 0.8
    return rate_hz if even and TICK_RATES_HZ[0] <= rate_hz <= TICK_RATES_HZ[1] else None


def steady_lines(mono: Floats) -> tuple[list[float], float]:
    """The frequencies of tones that never pause, loudest first, and their share of the power."""
    frames = _blocks(mono - mono.mean(), SPECTRUM_SAMPLES) * np.hanning(SPECTRUM_SAMPLES)
    frequencies_hz = np.fft.rfftfreq(SPECTRUM_SAMPLES, 1 / RATE)
    powers = np.median(np.abs(np.fft.rfft(frames)) ** 2, axis=0)
    padded = np.pad(powers, LINE_NEIGHBOUR_BINS, mode="reflect")
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * LINE_NEIGHBOUR_BINS + 1)
    raised = decibels(powers) > decibels(np.median(around, axis=1)) + LINE_RISE_DB
    raised &= frequencies_hz >= LOWEST_LINE_HZ
    peaks = np.flatnonzero(raised & (powers > np.roll(powers, 1)) & (powers >= np.roll(powers, -1)))
    share = float(powers[raised].sum() / (powers.sum() or 1))
    return frequencies_hz[peaks[np.argsort(-powers[peaks])]].tolist(), share


def all_unrelated(samples: Floats) -> bool:
    low = np.diff(_blocks(samples, LOW_BAND_SAMPLES).sum(axis=1), axis=0)
    correlations = np.abs(np.corrcoef(low.T)) - np.eye(samples.shape[1])
    return bool(correlations.max() < UNRELATED)


def copies(samples: Floats) -> tuple[int, int] | None:
    """Two channels with the very same samples, which two microphones never give."""
    seen: dict[bytes, int] = {}
    for channel in np.flatnonzero(np.ptp(samples, axis=0)).tolist():
        if (first := seen.setdefault(samples[:, channel].tobytes(), channel)) != channel:
            return first, channel
    return None


def _blocks(samples: Floats, size: int) -> Floats:
    return samples[: len(samples) // size * size].reshape(-1, size, *samples.shape[1:])
