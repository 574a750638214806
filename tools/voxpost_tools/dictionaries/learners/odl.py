"""Online dictionary learning (Mairal, Bach, Ponce and Sapiro, 2010), by pursuit or by LASSO.

A round adds one batch to two running sums, and takes a pass of block-coordinate descent on them.
"""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.codes import Usage, lasso_usage, usage
from voxpost_tools.dictionaries.learners.base import Learner, State
from voxpost_tools.simulation.draws import Random

BATCH = 512
BLOCK_ATOMS = 64
FORGETTING = 8  # the sums fade by (1 - 1 / round) to this power: early codes were poor


class Odl(Learner):
    def advance(self, state: State, rng: Random, done: int) -> State:
        atoms, frames = state["atoms"], self.batch(rng, BATCH)
        used = self.encode(atoms, frames)
        kept = (done / (done + 1)) ** FORGETTING
        products = kept * state.get("products", 0) + (used @ used.T).toarray()
        targets = kept * state.get("targets", 0) + used @ frames
        atoms = _descend(atoms, products, targets)
        return {"atoms": atoms, "products": products, "targets": targets}

    def encode(self, atoms: Floats, frames: Floats) -> Usage:
        return usage(SparseCoder(atoms).encode(frames, self.plan.sparsity), len(atoms))


class OdlLasso(Odl):
    """As published."""

    def encode(self, atoms: Floats, frames: Floats) -> Usage:
        return lasso_usage(atoms, frames, self.plan.penalty)


def _descend(atoms: Floats, products: Floats, targets: Floats) -> Floats:
    """Atom by atom, with the pull of the other blocks taken in one matrix product."""
    atoms = atoms.copy()
    for first in range(0, len(atoms), BLOCK_ATOMS):
        span = slice(first, first + BLOCK_ATOMS)
        block, within = atoms[span], products[span, span]
        pulls = targets[span] - products[span] @ atoms + within @ block
        for index in np.flatnonzero(within.diagonal() > 1e-6):
            atom = block[index] + (pulls[index] - within[index] @ block) / within[index, index]
            block[index] = atom / max(1e-6, (atom @ atom) ** 0.5)
    return unit_rows(atoms)
