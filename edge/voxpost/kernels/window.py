"""The sliding window of masked hops that a bearing is read from. See src/window.h."""

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native
from voxpost.kernels.spatial import (
    BANDS,
    MAX_MICROPHONES,
    SNAPSHOTS,
    STEERED_KINDS,
    checked_pointer,
)

HOPS = 6


class HopWindow:
    """A ring of hops. Beside them it keeps a residue, from which talkers can be cancelled."""

    def __init__(self, microphones: int) -> None:
        if not 1 <= microphones <= MAX_MICROPHONES:
            raise VoxpostError(f"a window cannot have {microphones} microphones")
        self._count, self._newest = microphones, 0
        self._hop_shape = SNAPSHOTS, microphones, 2, BANDS
        self._matrix_shape = microphones, microphones, BANDS
        self._snapshots = native.pointer(np.zeros((HOPS, 2, *self._hop_shape), np.float32))
        shapes = (2, SNAPSHOTS, BANDS), (2, *self._matrix_shape), (2,)
        #: Each hop's weights, covariances and sums of weights.
        self._whole, self._residue = (
            [native.pointer(np.zeros((HOPS, *shape), np.float32)) for shape in shapes]
            for _ in range(2)
        )

    def add(self, whitened: Floats, phases: Floats, masks: Floats, usable_bands: Floats) -> None:
        self._newest = (self._newest + 1) % HOPS
        native.kernel("add_to_window")(
            checked_pointer(whitened, *self._hop_shape),
            checked_pointer(phases, *self._hop_shape),
            checked_pointer(masks, 2, SNAPSHOTS, BANDS),
            checked_pointer(usable_bands, BANDS),
            self._count,
            self._newest,
            self._snapshots,
            *self._whole,
        )

    def cancel(self, hops: int, wave: Array, inverse: Floats, *, afresh: bool) -> None:
        """Take the talker with this (microphones, bands) steering vector out of the residue."""
        parts = np.empty((self._count, 2, BANDS), np.float32)
        parts[:, 0], parts[:, 1] = wave.real, wave.imag
        native.kernel("cancel_talker")(
            self._snapshots,
            (self._whole if afresh else self._residue)[0],
            native.pointer(parts),
            checked_pointer(inverse, *self._matrix_shape),
            self._count,
            self._newest,
            _checked_hops(hops),
            *self._residue,
        )

    def sums(self, hops: int, inverse: Floats, *, residue: bool) -> tuple[Floats, list[float]]:
        """The covariances that `spatial.steer` takes, and the sums of both kinds of weight."""
        summed = np.empty((STEERED_KINDS, *self._matrix_shape), np.float32)
        summed[-1], totals = inverse, native.ffi.new("float[2]")
        _, covariances, masses = self._residue if residue else self._whole
        native.kernel("sum_window")(
            covariances, masses, self._count, self._newest, _checked_hops(hops),
            native.pointer(summed), totals,
        )  # fmt: skip
        return summed, list(totals)


def _checked_hops(hops: int) -> int:
    if not 1 <= hops <= HOPS:
        raise VoxpostError(f"a window has 1 to {HOPS} hops, not {hops}")
    return hops
