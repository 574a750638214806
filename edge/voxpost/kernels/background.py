"""The steady part of a room's noise, followed through speech."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native

_MOST_FRAMES = 1 << 16


class BackgroundTracker:
    def __init__(self, cells: int) -> None:
        self._state = np.zeros((2, cells), np.float32)
        self._seen = 0

    def track(self, powers: Floats) -> Floats:
        """The noise power after each of (frames, cells) positive powers."""
        powers = np.ascontiguousarray(powers, np.float32)
        if powers.shape[1:] != self._state.shape[1:] or len(powers) > _MOST_FRAMES:
            raise VoxpostError(f"powers of shape {powers.shape} do not fit the tracker")
        noise = np.empty_like(powers)
        native.kernel("track_background")(
            native.pointer(powers), *powers.shape, self._seen,
            native.pointer(self._state), native.pointer(noise),
        )  # fmt: skip
        self._seen = min(self._seen + len(powers), _MOST_FRAMES)
        return noise
