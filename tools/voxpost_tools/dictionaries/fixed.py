"""Dictionaries given by a formula. Each function takes (atoms, samples in an atom)."""

from collections.abc import Callable

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.dictionary import unit_rows

GOLDEN = (5**0.5 - 1) / 2  # steps of this share of a turn never line up
KNEE = 500 / 8000  # as a share of the top frequency: tones are even below it, logarithmic above
TONE_SHARE, RAMP_SHARE = 9 / 16, 1 / 4


def dct(count: int, length: int) -> Floats:
    return unit_rows(np.cos(np.pi * np.outer(np.arange(count), np.arange(length) + 0.5) / count))


def fourier(count: int, length: int) -> Floats:
    """A cosine and a sine at each of count / 2 even frequencies."""
    half = (count + 1) // 2
    phases = np.pi * np.outer(np.arange(half) + 0.5, np.arange(length)) / half
    return unit_rows(np.concatenate([np.cos(phases), np.sin(phases)])[:count])


def gabor(count: int, length: int) -> Floats:
    """Tones under Gaussian windows of four widths, spread over time and frequency."""
    widths = length / 2.0 ** (1 + np.arange(count) % 4)
    return unit_rows(_bursts(np.linspace(0, 1, count + 2)[1:-1], length, widths))


def structured(count: int, length: int) -> Floats:
    """Steady tones, tones that swell or fade, and short bursts; all denser in the bass."""
    steady, ramped = int(count * TONE_SHARE), int(count * RAMP_SHARE)
    swell = np.sin(np.pi * np.arange(length) / (2 * length)) ** 2
    ramps = np.where(np.arange(ramped)[:, None] % 2, swell, 1 - swell)
    brief = _auditory(count - steady - ramped, 0.025, 0.75)
    parts = (
        _tones(_auditory(steady, 0, 1), length),
        _tones(_auditory(ramped, 0.0125, 0.75), length) * ramps,
        _bursts(brief, length, np.full(len(brief), length / 21)),
    )
    return unit_rows(np.concatenate(parts))


FIXED: dict[str, Callable[[int, int], Floats]] = {
    make.__name__: make for make in (dct, gabor, fourier, structured)
}


def _auditory(count: int, lowest: float, highest: float) -> Floats:
    return np.geomspace(lowest + KNEE, highest + KNEE, count + 2)[1:-1] - KNEE


def _tones(frequencies: Floats, length: int) -> Floats:
    """Frequencies are shares of the highest. Neighbours differ in phase, to stand in for pairs."""
    phases = (1 - GOLDEN) * np.arange(len(frequencies))[:, None]
    return np.asarray(np.cos(np.pi * (np.outer(frequencies, np.arange(length)) + phases)))


def _bursts(frequencies: Floats, length: int, widths: Floats) -> Floats:
    centres = np.arange(len(frequencies)) * GOLDEN % 1 * length
    distances = (np.arange(length) - centres[:, None]) / widths[:, None]
    # The tails are cut, since denormal numbers slow some processors a hundredfold.
    windows = np.where(np.abs(distances) < 5, np.exp(-(distances**2) / 2), 0)
    return np.asarray(_tones(frequencies, length) * windows)
