"""SPAMS, the fastest peer on a CPU. It is GPL, and only benchmarks and tests import this."""

import os
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.kernels import native

BATCH = 512


def load() -> Any:
    # Its old OpenBLAS mistakes newer processors, and then gives wrong answers without a word.
    if "avx2" in native.available_isas():
        os.environ.setdefault("OPENBLAS_CORETYPE", "Haswell")
    import spams

    return spams


def omp(atoms: Floats, frames: Floats, sparsity: int) -> Any:
    """A sparse (atoms, frames) matrix."""
    return load().omp(frames.T, atoms.T, L=sparsity, eps=0.0, lambda1=0.0, numThreads=1)


def train(frames: Floats, start: Floats, batches: int, **coding: float) -> Floats:
    atoms = load().trainDL(
        frames.T, D=start.T.copy("F"), iter=batches, batchsize=BATCH, numThreads=1, verbose=False,
        **coding,
    )  # fmt: skip
    return np.ascontiguousarray(atoms.T)
