"""Matching pursuit in C: a dictionary laid out for the kernel, and the checked calls."""

from __future__ import annotations

import math

import numpy as np

from voxpost.base.arrays import Array, Floats, Integers
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native

MAX_ATOMS = 8192  # the Gram matrix then takes 256 MiB
MAX_FRAME_SAMPLES = 8192
MAX_SPARSITY = 1024

_PANEL = 16
_PADDING = 64
_STRIP = 128
_CACHE_LINE_BYTES = 64
_BAD_SAMPLE, _NO_MEMORY = 1, 2
# Outside this range of norms, a coefficient might not fit a float32.
_NORM_RANGE = (1e-20, 1e20)


class PackedDictionary:
    """Atoms scaled to one norm and interleaved in 16 bits, with their Gram matrix."""

    def __init__(self, atoms: Floats) -> None:
        _check_dictionary_shape(np.shape(atoms))
        _check_real(atoms)
        self._atoms = _aligned(np.shape(atoms), np.float32)
        self._atoms[:] = atoms
        self._count, self._length = self._atoms.shape
        self._atoms_pointer = native.pointer(self._atoms)
        padded = -(-self._count // _PADDING) * _PADDING
        self._scales = np.zeros(padded, np.float32)
        self._scales[: self._count] = native.lib.OMP_NORM * _inverse_norms(self._atoms)
        scaled = np.zeros((padded, self._length + self._length % 2), np.float32)
        filled = scaled[: self._count, : self._length]
        np.multiply(self._atoms, self._scales[: self._count, None], out=filled)
        self._gram = _gram(scaled)
        self._panels = _panels(scaled)
        pointers = map(native.pointer, (self._atoms, self._scales, self._gram, self._panels))
        sizes = self._count, padded, self._length
        self._struct = native.ffi.new("OmpDictionary *", (*pointers, *sizes))

    def __reduce__(self) -> tuple[type[PackedDictionary], tuple[Floats]]:
        """A copy, or a pickle for another process, must not point into this one's memory."""
        return PackedDictionary, (self._atoms,)

    @property
    def atoms(self) -> Floats:
        view = self._atoms.view()
        view.flags.writeable = False
        return view

    def replace(self, index: int, atom: Floats) -> None:
        """Change one atom, for the price of one row of the Gram matrix."""
        atom = np.ascontiguousarray(atom, np.float32)
        if atom.shape != (self._length,) or not 0 <= index < self._count:
            raise VoxpostError(f"atom {index} of shape {atom.shape} does not fit the dictionary")
        _check(native.kernel("omp_replace")(self._struct, index, native.pointer(atom)))

    def encode(
        self, frames: Floats, sparsity: int, residual_energy: float | Floats, positive: bool
    ) -> tuple[Integers, Floats]:
        _check_real(frames)
        frames = np.ascontiguousarray(frames, np.float32)
        if frames.ndim != 2 or frames.shape[1] != self._length:
            raise VoxpostError(
                f"frames must have the shape (n, {self._length}), not {frames.shape}"
            )
        if not isinstance(sparsity, int | np.integer) or not 1 <= sparsity <= MAX_SPARSITY:
            raise VoxpostError(f"sparsity must be a whole number from 1 to {MAX_SPARSITY}")
        targets = _targets(residual_energy, len(frames))
        indices = np.empty((len(frames), sparsity), np.int32)
        coefficients = np.empty(indices.shape, np.float32)
        status = native.kernel("omp_encode")(
            self._struct, native.pointer(frames), *indices.shape, native.pointer(targets),
            positive, native.pointer(indices), native.pointer(coefficients),
        )  # fmt: skip
        _check(status)
        return indices, coefficients

    def decode(self, indices: Integers, coefficients: Floats) -> Floats:
        indices, coefficients = np.asarray(indices), np.ascontiguousarray(coefficients, np.float32)
        if (
            indices.ndim != 2
            or indices.shape != coefficients.shape
            or indices.dtype.kind not in "iu"
        ):
            raise VoxpostError("codes are integer indices and coefficients, both (n, sparsity)")
        if indices.dtype != np.int32:  # an index out of range must stay out of range
            indices = np.clip(indices.astype(np.int64), -1, self._count)
        frames = np.empty((len(indices), self._length), np.float32)
        if native.kernel("omp_decode")(
            self._atoms_pointer, self._count, self._length,
            native.pointer(np.ascontiguousarray(indices, np.int32)), native.pointer(coefficients),
            *indices.shape, native.pointer(frames),
        ):  # fmt: skip
            raise VoxpostError(f"an index is outside the dictionary's {self._count} atoms")
        return frames


def _check(status: int) -> None:
    if status == _BAD_SAMPLE:
        raise VoxpostError("the samples hold NaN, infinite or absurdly large values")
    if status == _NO_MEMORY:
        raise MemoryError


def _check_real(values: Floats) -> None:
    if np.iscomplexobj(values):
        raise VoxpostError("the coder takes real numbers, not complex ones")


def _gram(units: Floats) -> Integers:
    """Strip by strip: numpy's own symmetric product spends most of its time on the mirroring."""
    gram = _aligned((len(units), len(units)), np.int32)
    for start in range(0, len(units), _STRIP):
        strip = slice(start, start + _STRIP)
        gram[start:, strip] = units[start:] @ units[strip].T
        for below in range(strip.stop, len(units), _STRIP):
            gram[strip, below : below + _STRIP] = gram[below : below + _STRIP, strip].copy().T
    return gram


def _panels(scaled: Floats) -> Integers:
    """Each word of 32 bits holds two neighbouring samples of one atom. `scaled` is overwritten."""
    words = np.rint(scaled, out=scaled).astype(np.int16).view(np.int32)
    panels = _aligned((len(words) // _PANEL, words.shape[1], _PANEL), np.int32)
    panels[:] = words.reshape(len(panels), _PANEL, -1).transpose(0, 2, 1)
    return panels.view(np.int16)


def _check_dictionary_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise VoxpostError(f"a dictionary has one atom a row, not the shape {shape}")
    if shape[0] > MAX_ATOMS or shape[1] > MAX_FRAME_SAMPLES:
        raise VoxpostError(
            f"a dictionary of {shape[0]} atoms of {shape[1]} samples is over the limit of "
            f"{MAX_ATOMS} atoms of {MAX_FRAME_SAMPLES}"
        )


def _inverse_norms(atoms: Floats) -> Floats:
    """Zero for an empty atom, which is then never chosen."""
    norms = np.sqrt(np.einsum("ij,ij->i", atoms, atoms, dtype=np.float64))
    if not norms.max() <= _NORM_RANGE[1]:
        raise VoxpostError("the dictionary holds NaN, infinite or absurdly large values")
    return np.asarray(1 / np.where(norms < _NORM_RANGE[0], np.inf, norms))


def _targets(residual_energy: float | Floats, count: int) -> Floats:
    if isinstance(residual_energy, float) and residual_energy == 0:
        return np.zeros(count)
    targets = np.asarray(residual_energy, np.float64)
    if targets.shape not in ((), (count,)) or not (targets >= 0).all():
        raise VoxpostError("residual_energy must be 0 or more: one number, or one for each frame")
    return np.full(count, targets)


def _aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """Empty, and on a cache line's edge: a load that straddles two lines costs double."""
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE_BYTES, dtype)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES // memory.itemsize
    return memory[start : start + size].reshape(shape)
