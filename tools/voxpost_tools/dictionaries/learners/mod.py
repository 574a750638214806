"""The method of optimal directions: code every frame, then solve for all the atoms at once."""

import numpy as np
from scipy import linalg

from voxpost_tools.dictionaries.codes import code, usage
from voxpost_tools.dictionaries.learners.base import Learner, State, replace_idle_atoms
from voxpost_tools.simulation.draws import Random

RIDGE = 1e-4  # on the change, so an atom that no frame pins down stays where it is


class Mod(Learner):
    def advance(self, state: State, rng: Random, done: int) -> State:
        atoms, frames = state["atoms"], self.frames()
        codes, residuals = code(atoms, frames, self.plan.sparsity)
        used = usage(codes, len(atoms))
        gram = (used @ used.T).toarray().astype(np.float64)
        change = linalg.solve(gram + RIDGE * np.eye(len(atoms)), used @ residuals, assume_a="pos")
        return {"atoms": replace_idle_atoms(atoms + change, gram.diagonal(), frames, residuals)}
