"""The frame-to-frame changes of each gammatone band's spectrum."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from voxpost.base.arrays import Complexes, Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native

BAND_GROUP = 8
SHORTEST_FRAME = 64
#: The kernel squares powers in float32. At this peak neither end of that range is reached.
WORKING_PEAK = 1000.0


class Changes(NamedTuple):
    """`power` is (frames, bands), the next three (frames - 1, bands), `ranges` (spans, bands)."""

    power: Floats
    absolute: Floats
    euclidean: Floats
    cosine: Floats
    ranges: Floats


def spectral_changes(
    signal: Floats, window: Floats, poles: Complexes, span: int, fft_size: int, coarseness: int
) -> Changes:
    """Frames start a quarter of `window` apart. Each range covers `span` of them.

    Each bin of the `fft_size` spectrum stands for `coarseness` bins of a finer one.
    """
    length, hop, bands = len(window), len(window) // 4, len(poles)
    if not SHORTEST_FRAME <= length <= fft_size or fft_size & (fft_size - 1) or fft_size < 128:
        raise VoxpostError(f"frames of {length} samples do not fit an FFT of {fft_size}")
    frames = 1 + (len(signal) - length) // hop
    if signal.ndim != 1 or window.ndim != 1 or bands % BAND_GROUP or not 2 <= span <= frames:
        raise VoxpostError(f"cannot take {span} frames in {bands} bands from {signal.shape}")
    scaled = (signal / (float(np.abs(signal).max()) or 1.0) * WORKING_PEAK).astype(np.float32)
    filters = np.array([poles.real, poles.imag, 2 / 3 * (1 - np.abs(poles)) ** 4], np.float32)
    changes = np.empty((frames, 4, bands), np.float32)
    ranges = np.empty((frames // span, bands), np.float32)
    if not native.kernel("gsts")(
        native.pointer(scaled), frames, span,
        native.pointer(np.ascontiguousarray(window, np.float32)), length, hop,
        native.pointer(filters), bands, fft_size // 2, _roots(fft_size), coarseness,
        native.pointer(changes), native.pointer(ranges),
    ):  # fmt: skip
        raise MemoryError
    return Changes(changes[:, 0], changes[1:, 1], changes[1:, 2], changes[1:, 3], ranges)


@cache
def _roots(fft_size: int) -> Any:
    """A pointer to the table that src/unordered_fft.h describes."""
    angles = [np.zeros(1), np.array([np.pi / 2])]  # no node has the number 0
    while len(angles[-1]) < fft_size // 16:
        angles.append((angles[-1][:, None] / 2 + [0, np.pi]).ravel())
    powers = np.outer(np.concatenate(angles) / 4, [1, 2, 3])
    return native.pointer(np.exp(1j * powers).astype(np.complex64))
