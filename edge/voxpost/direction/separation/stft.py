"""The frames that separation works in: long, so that they hold much of a room's echo."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.kernels.mixture import TILE, tile_spectra

OVERLAP = 4


class LongStft:
    """Root-Hann frames that overlap by three quarters."""

    def __init__(self, frame_samples: int) -> None:
        self.frame_samples, self.step_samples = frame_samples, frame_samples // OVERLAP
        #: What one frame shares with the next.
        self.overlap_samples = frame_samples - self.step_samples
        self.tiles = frame_samples // 2 // TILE
        self.tiles_hz = (np.arange(self.tiles) * TILE + (TILE - 1) / 2) * RATE / frame_samples
        window = np.sin(np.pi * np.arange(frame_samples) / frame_samples).astype(np.float32)
        self._analysis = window * frame_samples
        self._synthesis = window * (2 / OVERLAP)

    def spectra(self, samples: Floats) -> Floats:
        """Every whole frame of (channels, samples), laid out as the kernels want."""
        frames = sliding_window_view(samples, self.frame_samples, axis=1)[:, :: self.step_samples]
        windowed = np.multiply(frames, self._analysis, order="C")
        # With this norm numpy 2 transforms in single precision, at twice the speed.
        return tile_spectra(np.fft.rfft(windowed, norm="forward"))

    def samples(self, bins: Array) -> Floats:
        """Overlap-adds (channels, frames, bins). Each end lacks the frames that lie beyond it."""
        channels, count = bins.shape[:2]
        frames = (np.fft.irfft(bins) * self._synthesis).reshape(channels, count, OVERLAP, -1)
        steps = np.zeros((channels, count + OVERLAP - 1, self.step_samples), np.float32)
        for part in range(OVERLAP):
            steps[:, part : part + count] += frames[:, :, part]
        return steps.reshape(channels, -1)
