"""The tables that src/fft.h needs."""

from functools import cache
from typing import Any

import numpy as np

from voxpost.kernels import native


@cache
def fft_tables(size: int) -> tuple[Any, Any]:
    """Pointers to the twiddles and the bit reversal, for real signals of `size` = 2^n >= 128."""
    twiddles = np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)
    order = np.zeros(1, np.int32)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    return native.pointer(twiddles), native.pointer(order)
