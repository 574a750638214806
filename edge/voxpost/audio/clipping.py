"""The one measure of clipping, for a take from the microphones or from a file."""

import numpy as np

from voxpost.base.arrays import Floats

FULL_SCALE = 0.999
FLAT_TOP_TOLERANCE = 5e-4  # of the range between the two peaks
PEAK_RANK = 500  # a peak is the most extreme sample in so many, which ignores a click
MOST_SORTED_SAMPLES = 1 << 16
PILE_RATIO = 3.0  # a sine's is 2.8
#: The widths of a codec's ripple that are tried, as shares of the peak.
RIPPLE_WIDTHS = np.array([0.03, 0.05, 0.08, 0.12])
RIPPLE_RATIO = 3.3  # a rounded peak's is 2.4
LEAST_RIPPLE_SHARE = 0.01  # a few loud cycles can make a smaller pile
LEAST_RIPPLE_VALUES = 16  # fewer are the steps of a faint or an exactly periodic sound


def is_full_scale(peak: float) -> bool:
    """A converter clips at 1. A peak above that comes from a float file, and is intact."""
    return FULL_SCALE <= peak <= 1


def clipped_share(samples: Floats) -> float:
    """The share of one channel's samples that were clipped, whatever the gain was afterwards."""
    ordered = np.sort(samples[:: len(samples) // MOST_SORTED_SAMPLES + 1])
    if not len(ordered) or ordered[0] == ordered[-1]:
        return 0.0
    low, high = ordered[len(ordered) // PEAK_RANK], ordered[-1 - len(ordered) // PEAK_RANK]
    from_middle, half_range = np.abs(samples - (high + low) / 2), (high - low) / 2
    at_peak = np.abs(from_middle - half_range) < 2 * FLAT_TOP_TOLERANCE * half_range
    clipped = np.concatenate([[False], at_peak[1:] & at_peak[:-1]])
    if is_full_scale(max(-ordered[0], ordered[-1])):
        clipped |= np.abs(samples) >= FULL_SCALE
    hidden = _piled_share(ordered, low, high), _rippled_share(ordered, low, high)
    return max(np.count_nonzero(clipped) / len(samples), *hidden)


def _piled_share(ordered: Floats, low: float, high: float) -> float:
    """Resampling ripples flat tops, but the samples still pile up near both peaks.

    A pile is the top fifth of the amplitude, compared with the fifth around its half.
    """
    mean, fifths = ordered.mean(), np.array([0.4, 0.6, 0.8], ordered.dtype)
    below = ordered.searchsorted(mean + fifths * (low - mean))
    above = len(ordered) - ordered.searchsorted(mean + fifths * (high - mean))
    if all(side[2] > PILE_RATIO * max(int(side[0] - side[1]), 1) for side in (below, above)):
        return float(below[2] + above[2]) / len(ordered)
    return 0.0


def _rippled_share(ordered: Floats, low: float, high: float) -> float:
    """A codec ripples flat tops too, but leaves far more samples at a peak than just under it."""
    mean, shares = ordered.mean(), [0.0]
    for rising, peak in ((ordered - mean, high - mean), (mean - ordered[::-1], mean - low)):
        edges = (peak * (1 - np.outer([1, 2], RIPPLE_WIDTHS))).astype(rising.dtype)
        for top, under in rising.searchsorted(edges).T:
            pile = rising[top:]
            is_piled = len(pile) > max(
                RIPPLE_RATIO * (top - under), LEAST_RIPPLE_SHARE * len(rising)
            )
            if is_piled and np.count_nonzero(np.diff(pile)) >= LEAST_RIPPLE_VALUES:
                shares.append(len(pile) / len(ordered))
    return max(shares)
