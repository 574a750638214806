"""The compiled extension, and the choice of instruction set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from voxpost.base.arrays import Array
from voxpost.kernels._native import ffi as ffi
from voxpost.kernels._native import lib as lib

_C_TYPES = {
    np.dtype(np.float32): ffi.typeof("float[]"),
    np.dtype(np.float64): ffi.typeof("double[]"),
    np.dtype(np.complex64): ffi.typeof("float[]"),
    np.dtype(np.int16): ffi.typeof("int16_t[]"),
    np.dtype(np.int32): ffi.typeof("int32_t[]"),
    np.dtype(np.uint8): ffi.typeof("uint8_t[]"),
    np.dtype(np.uint16): ffi.typeof("uint16_t[]"),
    np.dtype(np.uint32): ffi.typeof("uint32_t[]"),
}


def available_isas() -> list[str]:
    """The instruction sets that this build and this processor can run, fastest first."""
    compiled = {name.rpartition("_")[2] for name in dir(lib) if name != "has_avx2"}
    usable = {"avx2": lib.has_avx2(), "neon": True, "plain": True}
    return [isa for isa, runs in usable.items() if runs and isa in compiled]


_isa = available_isas()[0]


def kernel(name: str) -> Any:
    """The named C function for the active instruction set. cffi releases the GIL around it."""
    return getattr(lib, f"{name}_{_isa}")


def pointer(array: Array) -> Any:
    """A typed pointer to a C-contiguous array. A wrong layout or type raises; it never casts."""
    return ffi.from_buffer(_C_TYPES[array.dtype], array)


@contextmanager
def using_isa(isa: str) -> Iterator[None]:
    """Run the whole process on another instruction set, to compare it with the usual one."""
    global _isa
    if isa not in available_isas():
        raise ValueError(f"this machine cannot run {isa}")
    usual, _isa = _isa, isa
    try:
        yield
    finally:
        _isa = usual
