"""Colouring and band limits. A response is a gain at each frequency, and responses multiply."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft, signal

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, Range

#: From 1 kHz: 62.5 Hz to 8 kHz.
KNOT_OCTAVES = np.arange(-4, 4)
#: Keeps a filter's ringing from wrapping round to the start.
PADDING_SAMPLES = 1024


class Colouring(NamedTuple):
    """A smooth random response: a tilt, and a normal deviate at each octave."""

    ripple_db: float
    tilts_db_per_octave: Range

    def response(self, rng: Random, hertz: Floats) -> Floats:
        knots_db = rng.normal(rng.uniform(*self.tilts_db_per_octave) * KNOT_OCTAVES, self.ripple_db)
        octaves = np.log2(np.maximum(hertz, 1) / 1000)
        return np.asarray(np.interp(octaves, KNOT_OCTAVES, 10 ** (knots_db / 20)), np.float32)

    def apply(self, rng: Random, sound: Floats) -> Floats:
        return filtered(sound, lambda hertz: self.response(rng, hertz))


def filtered(sound: Floats, response: Callable[[Floats], Array]) -> Floats:
    """Along the last axis. `response` is given the frequencies, in Hz."""
    size = fft.next_fast_len(sound.shape[-1] + PADDING_SAMPLES, real=True)
    spectrum = fft.rfft(sound, size) * response(fft.rfftfreq(size, 1 / RATE).astype(np.float32))
    return np.asarray(fft.irfft(spectrum, size)[..., : sound.shape[-1]], np.float32)


def low_cut(hertz: Floats, corner_hz: float | Floats) -> Array:
    """A first-order high-pass, with its phase."""
    return np.asarray(1j * hertz / (1j * hertz + np.asarray(corner_hz, np.float32)))


def high_cut(hertz: Floats, corner_hz: float, order: int) -> Floats:
    """The magnitude of a Butterworth low-pass."""
    return np.asarray((1 + (hertz.astype(float) / corner_hz) ** (2 * order)) ** -0.5, np.float32)


def with_more_bass(voice: Floats, corner_hz: float, gain: float) -> Floats:
    """A soft or breathy voice has most of its power in its lowest harmonics."""
    bass = signal.lfilter(*signal.butter(2, corner_hz, fs=RATE), voice)
    return np.asarray(voice + gain * bass, np.float32)
