"""What the learners do with sparse codes."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from voxpost.base.arrays import Floats, decibels
from voxpost.kernels.lasso import lasso
from voxpost.sparse.coder import Codes, SparseCoder

Usage: TypeAlias = Any  # codes as a sparse (atoms, frames) matrix

LASSO_CHUNK = 4096


def lasso_usage(atoms: Floats, frames: Floats, penalty: float) -> Usage:
    """By our own kernel: scikit-learn's LASSO is too slow for the papers' hundred rounds."""
    chunks = np.array_split(frames, len(frames) // LASSO_CHUNK + 1)
    return sparse.vstack([sparse.csr_array(lasso(atoms, chunk, penalty)) for chunk in chunks]).T


def usage(codes: Codes, atom_count: int) -> Usage:
    frames, sparsity = codes.indices.shape
    starts = np.arange(0, frames * sparsity + 1, sparsity, dtype=np.int32)
    parts = (codes.coefficients.ravel(), codes.indices.ravel(), starts)
    return sparse.csc_array(parts, shape=(atom_count, frames))


def code(
    atoms: Floats, frames: Floats, sparsity: int, *, positive: bool = False
) -> tuple[Codes, Floats]:
    """The codes of `frames`, and what they leave unexplained."""
    coder = SparseCoder(atoms)
    codes = coder.encode(frames, sparsity, positive=positive)
    return codes, frames - coder.decode(*codes)


def energies(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def mean_snr_db(atoms: Floats, frames: Floats, sparsity: int) -> float:
    return frame_snr_db(frames, code(atoms, frames, sparsity)[1])


def frame_snr_db(frames: Floats, residuals: Floats) -> float:
    """The mean of the frames' own SNRs."""
    return float(np.mean(decibels(energies(frames)) - decibels(energies(residuals))))


def descent(
    codes: Codes, residuals: Floats, weights: Floats, atom_count: int
) -> tuple[Floats, Floats]:
    """For the weighted squared error: each atom's downhill direction, and its curvature."""
    weighted = codes.coefficients * weights[:, None]
    squares = (weighted * codes.coefficients).ravel()
    curvatures = np.bincount(codes.indices.ravel(), squares, atom_count).astype(np.float32)
    return usage(Codes(codes.indices, weighted), atom_count) @ residuals, curvatures
