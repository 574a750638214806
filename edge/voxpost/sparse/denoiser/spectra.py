"""The denoiser's STFT: overlapping 32 ms spectra, pooled into 128 cells.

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

# One bin a cell up to 2.5 kHz, where harmonics matter most; two to six above.
CELL_EDGES = np.concatenate([np.arange(80), np.rint(np.geomspace(80, BINS, 49))]).astype(np.intp)
CELL_WIDTHS = np.diff(CELL_EDGES)
CELLS = len(CELL_WIDTHS)

_TOP_CELLS = 8  # their mean gain serves for everything above 8 kHz
_OFFSET_HOPS = 50


class Stft:
    """Hops of samples to spectra and back. What comes back is one step late."""

    def __init__(self, rate: int = RATE) -> None:
        self.step = _quick_length(round(STEP_SAMPLES * rate / RATE))
        self.hop_samples = HOP_FRAMES * self.step
        self._window = _sine_window(2 * self.step)
        self._offset_weights = _sine_window(self.hop_samples) ** 2 * (2 / self.hop_samples)
        self._offset, self._hops = 0.0, 0
        self._recent = np.zeros(self.hop_samples + self.step, np.float32)
        # Striding a sliding view would overflow a 32-bit size at the highest rates.
        strides = (self.step * self._recent.itemsize, self._recent.itemsize)
        self._frames = np.lib.stride_tricks.as_strided(
            self._recent, (HOP_FRAMES, 2 * self.step), strides
        )
        self._overlap_add = OverlapAdd(self.step)
        cells = np.searchsorted(CELL_EDGES, np.arange(self.step + 1), "right") - 1
        self._cell_of_bin = np.minimum(cells, CELLS - 1)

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


def pooled(values: Floats) -> Floats:
    """Each cell's mean of (frames, bins) values. A low sample rate leaves the upper cells empty."""
    if values.shape[1] < BINS:
        values = np.pad(values, ((0, 0), (0, BINS - values.shape[1])))
    means: Floats = np.add.reduceat(values[:, :BINS], CELL_EDGES[:-1], axis=1, dtype=np.float32)
    means /= CELL_WIDTHS
    return means


def cell_powers(spectra: Complexes) -> Floats:
    return pooled(np.abs(spectra[:, :BINS]) ** 2)


def _sine_window(length: int) -> Floats:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)


def _quick_length(length: int) -> int:
    """The nearest length with no prime factor above 7, for the FFT's sake."""
    nearby = (length + sign * distance for distance in count() for sign in (-1, 1))
    return next(near for near in nearby if (2 * 3 * 5 * 7) ** near.bit_length() % near == 0)
