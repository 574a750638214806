"""Annealed Newton steps on the mean SNR itself, from a structured start. The shipped learner.

Weighting each frame by its inverse residual energy makes the step follow decibels, so frames that
are already well coded still count. Each atom moves mostly within its own band: outside it, the
slope is little but the other atoms' leftovers.
"""

import numpy as np
from scipy import fft, ndimage

from voxpost.base.arrays import Floats
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.codes import code, descent, energies
from voxpost_tools.dictionaries.fixed import structured
from voxpost_tools.dictionaries.learners.base import Learner, State
from voxpost_tools.simulation.draws import Random

BATCH = 2048
STEP_SIZE = 1.5
STEADY_SHARE = 1 / 3  # of the rounds, before the step starts to fall to zero
CURVATURE_STEP = 0.1
LEAST_ERROR = 1e-4  # a frame coded beyond 40 dB earns no more weight
BAND_BINS, BAND_POWER = 9, 0.25


class Annealed(Learner):
    def first_atoms(self, rng: Random) -> Floats:
        return structured(self.plan.atoms, self.plan.frame_samples)

    def advance(self, state: State, rng: Random, done: int) -> State:
        atoms = state["atoms"]
        codes, residuals = code(atoms, self.batch(rng, BATCH), self.plan.sparsity)
        weights = 1 / (energies(residuals) + LEAST_ERROR)
        slopes, curvatures = descent(codes, residuals, weights, len(atoms))
        usual = state.get("curvatures", curvatures)
        usual = usual + CURVATURE_STEP * (curvatures - usual)
        steps = slopes / (np.maximum(usual, curvatures) + 1)[:, None]
        size = STEP_SIZE * min(1, (1 - done / self.plan.rounds) / (1 - STEADY_SHARE))
        return {"atoms": unit_rows(atoms + size * _in_band(steps, atoms)), "curvatures": usual}


def _in_band(steps: Floats, atoms: Floats) -> Floats:
    powers = np.abs(ndimage.uniform_filter1d(fft.dct(atoms) ** 2, BAND_BINS))
    shares = (powers / powers.max(axis=1, keepdims=True) + 1e-5) ** BAND_POWER
    return np.asarray(fft.idct(fft.dct(steps) * shares))
