"""Pitch periods and glottal pulses."""

from functools import cache
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native

SINC_TAPS = 32
SHORTEST_PERIOD = 16
LONGEST_PERIOD = 1000


class PeriodTrack(NamedTuple):
    """One value a frame. `strongest` is the highest correlation at any lag."""

    period_samples: Floats
    correlation: Floats
    strongest: Floats


def track_periods(signal: Floats, hop: int, shortest: int, longest: int) -> PeriodTrack:
    """Frame i compares the `longest` samples from i * hop with later ones."""
    if not (SHORTEST_PERIOD < shortest < longest < LONGEST_PERIOD and hop > 0):
        raise VoxpostError(f"cannot track periods of {shortest} to {longest} samples every {hop}")
    frames = 1 + (len(signal) - 2 * longest - SINC_TAPS) // hop
    if frames < 1:
        raise VoxpostError(f"{len(signal)} samples are too few to hold two periods")
    track = np.empty((3, frames), np.float32)
    if not native.kernel("track_periods")(
        native.pointer(_normalised(signal)), frames, hop, shortest, longest,
        native.pointer(_sinc_taps()), native.pointer(track),
    ):  # fmt: skip
        raise MemoryError
    return PeriodTrack(*track)


def find_pulses(signal: Floats, periods: Floats, spans: list[tuple[int, int]]) -> list[Floats]:
    """For each span, (pulses, 2): time in samples and amplitude. `periods` has one a sample."""
    signal, periods = _normalised(signal), np.ascontiguousarray(periods, np.float32)
    in_range = periods.min() >= SHORTEST_PERIOD and periods.max() <= LONGEST_PERIOD
    if periods.shape != signal.shape or not in_range:
        raise VoxpostError("pulses need one period of 16 to 1,000 samples for each sample")
    found: list[Floats] = []
    for start, stop in spans:
        if not 0 <= start < stop <= len(signal):
            raise VoxpostError(f"samples {start} to {stop} are outside the signal")
        pulses = np.empty(((stop - start) // 8 + 1, 2))
        count = native.kernel("find_pulses")(
            native.pointer(signal), native.pointer(periods), len(signal), start, stop,
            native.pointer(pulses), len(pulses),
        )  # fmt: skip
        found.append(pulses[:count])
    return found


def _normalised(signal: Floats) -> Floats:
    peak = float(np.abs(signal).max(initial=0))
    if signal.ndim != 1 or not np.isfinite(peak):
        raise VoxpostError("periods need one channel of finite samples")
    return np.ascontiguousarray(signal / (peak or 1.0), np.float32)


@cache
def _sinc_taps() -> Floats:
    distances = np.arange(SINC_TAPS)[:, None] - SINC_TAPS // 2 - np.arange(-1, 1, 0.25)
    taps: Floats = np.sinc(distances) * np.cos(np.pi * distances / (SINC_TAPS + 1)) ** 2
    return np.asarray(taps / taps.sum(axis=0), np.float32)
