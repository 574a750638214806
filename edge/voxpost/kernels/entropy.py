"""Quantised sparse codes to bytes and back."""

import numpy as np

from voxpost.base.arrays import Floats, Integers
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native

LEVELS = 5  # block lengths: the shortest, doubled up to four times
MAX_VALUE = (1 << 20) - 1
MAX_COUNT = 1 << 22
MAX_BYTES_PER_VALUE = 8

_MARGIN = 8


def pack_codes(coefficients: Floats, levels: Integers, shortest: int) -> tuple[bytes, Integers]:
    """The bytes, and the whole numbers that the coefficients were rounded to.

    `levels` has an entry for every `shortest` coefficients: the block there is `shortest << level`.
    """
    coefficients = np.ascontiguousarray(coefficients, np.float32)
    count = coefficients.size
    _check_sizes(count, shortest)
    if np.shape(levels) != (count // shortest,) or not np.isfinite(coefficients).all():
        raise VoxpostError("the coefficients hold NaN, or do not fit their blocks")
    values, scratch = np.empty(count, np.int32), np.empty(count + _MARGIN, np.int32)
    packed = np.empty(count * MAX_BYTES_PER_VALUE, np.uint8)
    size = native.kernel("pack_codes")(
        native.pointer(coefficients), native.pointer(np.array(levels, np.uint8)), count, shortest,
        native.pointer(values), native.pointer(scratch), native.pointer(packed), len(packed),
    )  # fmt: skip
    if size > len(packed):
        raise VoxpostError("the coefficients are too wild to code")
    return packed[:size].tobytes(), values


def unpack_codes(packed: bytes, count: int, shortest: int) -> tuple[Integers, Integers]:
    """(values, levels). Any bytes give some valid answer."""
    _check_sizes(count, shortest)
    values, scratch = np.empty(count, np.int32), np.empty(count + _MARGIN, np.int32)
    levels = np.zeros(count // shortest, np.uint8)
    source = np.frombuffer(packed[: count * MAX_BYTES_PER_VALUE], np.uint8)
    native.kernel("unpack_codes")(
        native.pointer(source), len(source), count, shortest,
        native.pointer(levels), native.pointer(values), native.pointer(scratch),
    )  # fmt: skip
    return values, levels


def _check_sizes(count: int, shortest: int) -> None:
    if shortest < 1 or not 0 < count <= MAX_COUNT or count % (shortest << (LEVELS - 1)):
        raise VoxpostError(f"{count} coefficients do not make whole blocks of {shortest}")
