"""A running description of how steady a stream's sound is."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.kernels import native
from voxpost.kernels.fft import fft_tables

FRAME_SAMPLES = 1024
STEP_SAMPLES = 384
FEATURE_COUNT = 97
HISTORY_SHAPE = (32, 178)
SILENT_BELS = -12.0

_KEPT_SAMPLES = FRAME_SAMPLES - STEP_SAMPLES


class Steadiness:
    """`features` and `levels_bels` (a frame each, newest last) change in place with each hop."""

    def __init__(self) -> None:
        history = np.zeros(HISTORY_SHAPE, np.float32)
        self.levels_bels = history[:, 0]
        self.levels_bels[:] = SILENT_BELS
        self.features = np.zeros((1, FEATURE_COUNT), np.float32)
        samples = np.zeros(_KEPT_SAMPLES + HOP_SAMPLES, np.float32)
        self._kept, self._hop = samples[:_KEPT_SAMPLES], samples[_KEPT_SAMPLES:]
        self._last = samples[-_KEPT_SAMPLES:]
        window = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32)
        self._kernel = native.kernel("describe_steadiness")
        self._arguments = (
            native.pointer(samples), native.pointer(window),
            *fft_tables(FRAME_SAMPLES), *fft_tables(FRAME_SAMPLES // 2),
            native.pointer(history), native.pointer(self.features),
        )  # fmt: skip

    def process(self, hop: Floats) -> float:
        """Take HOP_SAMPLES more. Returns the lowest level of the last 0.2 s, in bels."""
        self._kept[:] = self._last
        self._hop[:] = hop
        lowest_bels: float = self._kernel(*self._arguments)
        return lowest_bels
