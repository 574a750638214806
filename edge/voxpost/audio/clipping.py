"""The one measure of clipping, for a take from the microphones or from a file."""

import numpy as np

from voxpost.base.arrays import Floats

FULL_SCALE = 0.999
FLAT_TOP_TOLERANCE = 5e-4  # of the range from the lowest sample to the highest
HISTOGRAM_SAMPLES = 1 << 16
PEAK_RANK = 500  # the peak is the highest sample in so many, which ignores a click
PILE_RATIO = 3.0  # a sine's is 2.8


def is_full_scale(peak: float) -> bool:
    """A converter clips at 1. A peak above that comes from a float file, and is intact."""
    return FULL_SCALE <= peak <= 1


def clipped_share(samples: Floats) -> float:
    """The share of one channel's samples that were clipped, whatever the gain was afterwards."""
    low, high = float(samples.min(initial=np.inf)), float(samples.max(initial=-np.inf))
    if not high > low:
        return 0.0
    margin = FLAT_TOP_TOLERANCE * (high - low)
    extreme = (samples >= high - margin) | (samples <= low + margin)
    clipped = extreme & np.roll(extreme, 1)
    if is_full_scale(max(-low, high)):
        clipped |= np.abs(samples) >= FULL_SCALE
    return max(np.count_nonzero(clipped) / len(samples), _piled_share(samples))


def _piled_share(samples: Floats) -> float:
    """Resampling ripples flat tops, but the samples still pile up near both peaks."""
    ordered = np.sort(samples[:: len(samples) // HISTOGRAM_SAMPLES + 1])
    ordered = ordered - ordered.mean()
    piles = [_pile(side) for side in (ordered, -ordered[::-1])]
    if all(top > PILE_RATIO * max(middle, 1) for top, middle in piles):
        return sum(top for top, _ in piles) / len(ordered)
    return 0.0


def _pile(ordered: Floats) -> tuple[int, int]:
    """How many samples lie in the top fifth of the amplitude, and in the fifth around its half."""
    peak = ordered[-1 - len(ordered) // PEAK_RANK]
    low, high, top = ordered.searchsorted(peak * np.array([0.4, 0.6, 0.8], ordered.dtype))
    return int(len(ordered) - top), int(high - low)
