"""The transferable dictionary of Gao and Sun, in its four steps.

1. Split the frames into modes by EMD. 2. Cluster the modes by coherence. 3. For half the rounds,
learn a base dictionary on the modes, by LASSO and SVD. 4. For the rest, refine on the frames,
keeping each atom a sum of a few base atoms. Coherence, whose formula our copy of the paper lacks,
is taken to be the absolute normalised inner product.
"""

from functools import cached_property

import numpy as np

from voxpost.base.arrays import Floats, Integers
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries import emd
from voxpost_tools.dictionaries.codes import code, energies, lasso_usage, usage
from voxpost_tools.dictionaries.learners.base import (
    Learner,
    State,
    replace_idle_atoms,
    sample_atoms,
)
from voxpost_tools.dictionaries.learners.ksvd import sweep_atoms
from voxpost_tools.simulation.draws import Random

MODES_PER_FRAME = 4  # about; only so many frames are split as give one mode for each frame
ATOM_SPARSITY = 16  # the paper gives none
CLUSTER_ROUNDS = 5
CHUNK = 1024


class Tsrd(Learner):
    @cached_property
    def modes(self) -> Floats:
        frames = self.frames()[::MODES_PER_FRAME]
        chunks = (emd.decompose(frames[k : k + CHUNK]) for k in range(0, len(frames), CHUNK))
        modes = np.concatenate(list(chunks)).reshape(-1, frames.shape[1])
        modes = modes[energies(modes) > emd.NEGLIGIBLE_SHARE]
        return unit_rows(modes) if len(modes) else frames

    def first_atoms(self, rng: Random) -> Floats:
        if len(self.modes) <= self.plan.atoms:
            return sample_atoms(rng, self.modes, self.plan.atoms)
        return cluster(self.modes, self.modes[seeds(self.modes, self.plan.atoms)])

    def advance(self, state: State, rng: Random, done: int) -> State:
        if done < self.plan.rounds // 2:
            return {"atoms": self._learn_base(state["atoms"])}
        base = state.get("base", state["atoms"])
        return {"atoms": self._refine(state["atoms"], SparseCoder(base)), "base": base}

    def _learn_base(self, atoms: Floats) -> Floats:
        used = lasso_usage(atoms, self.modes, self.plan.penalty)
        residuals = self.modes - used.T @ atoms
        return replace_idle_atoms(*sweep_atoms(atoms, used, residuals), self.modes, residuals)

    def _refine(self, atoms: Floats, base: SparseCoder) -> Floats:
        def on_base(atom: Floats) -> Floats:
            return np.asarray(base.decode(*base.encode(atom[None], ATOM_SPARSITY))[0])

        codes, residuals = code(atoms, self.frames(), self.plan.sparsity)
        return sweep_atoms(atoms, usage(codes, len(atoms)), residuals, on_base)[0]


def seeds(modes: Floats, count: int) -> Integers:
    """The modes of lowest mean coherence, passing over any that is more coherent with a better
    seed than with the average mode. If that leaves too few, the best passed over come back.
    """
    others = modes[:: len(modes) // (2 * CHUNK) + 1]
    parts = np.array_split(modes, len(modes) // CHUNK + 1)
    means = np.concatenate([np.abs(part @ others.T).mean(axis=1) for part in parts])
    ranked, nearest = np.argsort(means), np.zeros(len(modes), np.float32)
    chosen = np.zeros(len(modes), bool)
    for index in ranked:
        if nearest[index] <= means[index]:
            chosen[index] = True
            nearest = np.maximum(nearest, np.abs(modes @ modes[index]))
    return np.concatenate([ranked[chosen[ranked]], ranked[~chosen[ranked]]])[:count]


def cluster(modes: Floats, centres: Floats) -> Floats:
    """c-means on coherence: the nearest centre is the first atom that pursuit takes."""
    for _ in range(CLUSTER_ROUNDS):
        members = usage(SparseCoder(centres).encode(modes, 1), len(centres)).sign()
        centres = unit_rows(members @ modes + 1e-3 * centres)
    return centres
