"""K-SVD: each atom in turn, with its coefficients, becomes the best rank-one fit to its frames."""

from collections.abc import Callable

import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.dictionaries.codes import Usage, code, usage
from voxpost_tools.dictionaries.learners.base import Learner, State, replace_idle_atoms
from voxpost_tools.simulation.draws import Random


class Ksvd(Learner):
    def advance(self, state: State, rng: Random, done: int) -> State:
        return {"atoms": ksvd_round(state["atoms"], self.frames(), self.plan.sparsity)}


def ksvd_round(atoms: Floats, frames: Floats, sparsity: int) -> Floats:
    codes, residuals = code(atoms, frames, sparsity)
    atoms, uses = sweep_atoms(atoms, usage(codes, len(atoms)), residuals)
    return replace_idle_atoms(atoms, uses, frames, residuals)


def sweep_atoms(
    atoms: Floats,
    used: Usage,
    residuals: Floats,
    constrain: Callable[[Floats], Floats] = lambda atom: atom,
) -> tuple[Floats, Floats]:
    """The new atoms, and how many frames use each. Updates `residuals` in place.

    One step of power iteration from the old coefficients stands for each SVD.
    """
    atoms, used = atoms.copy(), used.tocsr()
    used.eliminate_zeros()
    for index, atom in enumerate(atoms):
        span = slice(*used.indptr[index : index + 2])
        users, old = used.indices[span], used.data[span]
        errors = residuals[users]
        new_atom = constrain(old @ errors + (old @ old) * atom)
        if norm := np.linalg.norm(new_atom):
            new_atom /= norm
            new = errors @ new_atom + old * (atom @ new_atom)
            residuals[users] = errors + np.stack([old, -new], axis=1) @ np.stack([atom, new_atom])
            atom[:] = new_atom
    return atoms, np.diff(used.indptr)
