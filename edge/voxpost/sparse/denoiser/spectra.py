"""The denoiser's STFT: overlapping 32 ms spectra, pooled into 160 cells.

Frames last equally long at every sample rate, so a bin keeps its frequency and nothing has to be
resampled.
"""

from itertools import count

import numpy as np

from voxpost.audio.overlap import OverlapAdd
from voxpost.base.arrays import Complexes, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE

STEP_SAMPLES = 256  # at RATE; a frame is two steps
HOP_FRAMES = HOP_SAMPLES // STEP_SAMPLES
BINS = STEP_SAMPLES + 1

# One bin a cell up to 3 kHz, where harmonics matter most; up to four above.
FINE_BINS = 96
CELL_EDGES = np.rint(np.r_[:FINE_BINS, np.geomspace(FINE_BINS, BINS, 65)]).astype(np.intp)
CELL_WIDTHS = np.diff(CELL_EDGES)
CELLS = len(CELL_WIDTHS)
CELL_OF_BIN = np.repeat(np.arange(CELLS), CELL_WIDTHS)

TAPS = 3  # of the deep filter: the frame before, the frame itself, and the one after

_TOP_CELLS = 12  # their mean gain serves for everything above 8 kHz
_OFFSET_HOPS = 50


class Stft:
    """Hops of samples to spectra and back. What comes back is one step late."""

    def __init__(self, rate: int = RATE) -> None:
        self.step = _quick_length(round(STEP_SAMPLES * rate / RATE))
        self.hop_samples = HOP_FRAMES * self.step
        self._window = sine_window(2 * self.step)
        self._offset_weights = sine_window(self.hop_samples) ** 2 * (2 / self.hop_samples)
        self._offset, self._hops = 0.0, 0
        self._recent = np.zeros(self.hop_samples + self.step, np.float32)
        # Striding a sliding view would overflow a 32-bit size at the highest rates.
        strides = (self.step * self._recent.itemsize, self._recent.itemsize)
        self._frames = np.lib.stride_tricks.as_strided(
            self._recent, (HOP_FRAMES, 2 * self.step), strides
        )
        self._overlap_add = OverlapAdd(self.step)
        self._cell_of_bin = np.resize(CELL_OF_BIN, self.step + 1)

    def analyse(self, hop: Floats) -> Complexes:
        """(HOP_FRAMES, step + 1) spectra, free of any DC offset."""
        self._hops = min(self._hops + 1, _OFFSET_HOPS)
        self._offset += (float(hop @ self._offset_weights) - self._offset) / self._hops
        self._recent[: self.step] = self._recent[-self.step :]
        np.subtract(hop, self._offset, out=self._recent[self.step :])
        return np.fft.rfft(self._frames * self._window, norm="forward")

    def synthesise(self, spectra: Complexes, cell_gains: Floats) -> Floats:
        gains = cell_gains[:, self._cell_of_bin]
        if self.step > STEP_SAMPLES:
            gains[:, BINS:] = cell_gains[:, -_TOP_CELLS:].mean(axis=1, keepdims=True)
        return self._overlap_add(np.fft.irfft(spectra * gains, norm="forward") * self._window)


def deep_filtered(spectra: Complexes, taps: Floats) -> Complexes:
    """All but the first and last of `spectra`, each fine bin with a weighted sum of itself and its
    two neighbours in time added. That can part a harmonic from noise that shares its bin.

    `taps` is (frames, FINE_BINS, 2 * TAPS): real and imaginary parts in turn.
    """
    weights, fine = taps.view(np.complex64), spectra[:, :FINE_BINS]
    filtered = spectra[1:-1].copy()
    filtered[:, :FINE_BINS] += (
        weights[..., 0] * fine[:-2] + weights[..., 1] * fine[1:-1] + weights[..., 2] * fine[2:]
    )
    return filtered


def cell_powers(spectra: Complexes) -> Floats:
    """Each cell's mean of (frames, bins). A low sample rate leaves the upper cells empty."""
    powers = np.abs(spectra[:, :BINS]) ** 2
    if powers.shape[1] < BINS:
        powers = np.pad(powers, ((0, 0), (0, BINS - powers.shape[1])))
    means: Floats = np.add.reduceat(powers, CELL_EDGES[:-1], axis=1, dtype=np.float32)
    means /= CELL_WIDTHS
    return means


def sine_window(length: int) -> Floats:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)


def _quick_length(length: int) -> int:
    """The nearest length with no prime factor above 7, for the FFT's sake."""
    nearby = (length + sign * distance for distance in count() for sign in (-1, 1))
    return next(near for near in nearby if (2 * 3 * 5 * 7) ** near.bit_length() % near == 0)
