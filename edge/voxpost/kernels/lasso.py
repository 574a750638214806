"""LASSO codes, for the learners that the papers define with them."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native
from voxpost.kernels.omp import MAX_ATOMS

_PADDING = 8
_MOST_STEPS = 3000


def lasso(atoms: Floats, frames: Floats, penalty: float, tolerance: float = 0.01) -> Floats:
    """The dense (frames, atoms) minimum of |x - a atoms|^2 / 2 + penalty |a|_1, for unit atoms.

    It stops when no coefficient would move by `tolerance` times the penalty.
    """
    atoms, frames = np.asarray(atoms, np.float32), np.asarray(frames, np.float32)
    if atoms.ndim != 2 or frames.shape[1:] != atoms.shape[1:] or not 0 < len(atoms) <= MAX_ATOMS:
        raise VoxpostError(f"frames of shape {frames.shape} do not fit atoms of {atoms.shape}")
    padded = np.pad(atoms, ((0, -len(atoms) % _PADDING), (0, 0)))
    gram, correlations = padded @ padded.T, frames @ padded.T
    if not (gram.diagonal().max() < 1.001 and np.isfinite(correlations).all()):
        raise VoxpostError("LASSO needs atoms of norm 1, and frames without NaN")
    coefficients: Floats = np.zeros_like(correlations)
    native.kernel("lasso")(
        native.pointer(gram), len(padded), native.pointer(correlations), len(frames),
        penalty, tolerance * penalty, _MOST_STEPS, native.pointer(coefficients),
    )  # fmt: skip
    return coefficients[:, : len(atoms)]
