"""Sparse codes of frames on any dictionary."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats, Integers
from voxpost.kernels.omp import MAX_SPARSITY, PackedDictionary

# A thread costs about as much to start as this many frames cost to code.
_FRAMES_PER_THREAD = 64


class Codes(NamedTuple):
    """Both (frames, sparsity), in order of choice. An unused place has coefficient 0."""

    indices: Integers
    coefficients: Floats


class SparseCoder:
    """Order-recursive matching pursuit. Threads may share a coder: it releases the GIL.

    `atoms` has one atom a row, of any norm. The coder keeps a copy and their Gram matrix.
    """

    def __init__(self, atoms: Floats) -> None:
        self._dictionary = PackedDictionary(atoms)

    @property
    def atoms(self) -> Floats:
        return self._dictionary.atoms

    def encode(
        self,
        frames: Floats,
        sparsity: int | None = None,
        *,
        residual_energy: float | Floats = 0.0,
        positive: bool = False,
        threads: int = 1,
    ) -> Codes:
        """Code each row of `frames`, until it has `sparsity` atoms (by default, as many as it has
        samples) or the sum of its squared errors is down to `residual_energy` (one number, or one
        a frame). With `positive`, only atoms that correlate positively are candidates.
        """
        if sparsity is None:
            sparsity = min(*self.atoms.shape, MAX_SPARSITY)
        if threads > 1 and np.ndim(frames) == 2 and len(frames) >= threads * _FRAMES_PER_THREAD:
            return self._encode_in_parts(frames, sparsity, residual_energy, positive, threads)
        return Codes(*self._dictionary.encode(frames, sparsity, residual_energy, positive))

    def decode(self, indices: Integers, coefficients: Floats) -> Floats:
        """The frames that the codes stand for."""
        return self._dictionary.decode(indices, coefficients)

    def replace_atom(self, index: int, atom: Floats) -> None:
        """Adapt the dictionary, far faster than building a new coder. Not while encoding."""
        self._dictionary.replace(index, atom)

    def _encode_in_parts(
        self, frames: Floats, sparsity: int, energy: float | Floats, positive: bool, threads: int
    ) -> Codes:
        from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

        def encode(part: Floats, part_energy: float | Floats) -> tuple[Integers, Floats]:
            return self._dictionary.encode(part, sparsity, part_energy, positive)

        energies = np.array_split(energy, threads) if np.ndim(energy) else [energy] * threads
        with ThreadPoolExecutor(threads) as pool:
            parts = list(pool.map(encode, np.array_split(frames, threads), energies))
        return Codes(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))
