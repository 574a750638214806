"""The interface of every learner: begin, advance round by round, finish."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Array, Floats
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.codes import energies
from voxpost_tools.simulation.draws import Random

State = dict[str, Array]


@dataclass(frozen=True)
class Plan:
    atoms: int = 1024
    frame_samples: int = 256
    sparsity: int = 21
    rounds: int = 100
    seed: int = 0
    penalty: float = 0.05  # of the LASSO, on frames of norm 1
    variance_share: float = 0.97  # that the subspace learners keep


class Learner(ABC):
    """All that changes from round to round is in the state, so that a run can be resumed.

    `excerpts` are rows of at least `frame_samples`. Longer ones let `batch` cut frames anywhere.
    """

    def __init__(self, excerpts: Floats, plan: Plan, start: Floats | None = None) -> None:
        self.excerpts, self.plan, self.start = excerpts, plan, start

    def begin(self, rng: Random) -> State:
        return {"atoms": self.first_atoms(rng) if self.start is None else unit_rows(self.start)}

    @abstractmethod
    def advance(self, state: State, rng: Random, done: int) -> State:
        """The state after one more round. `done` rounds came before it."""

    def finish(self, state: State) -> Floats:
        return state["atoms"]

    def first_atoms(self, rng: Random) -> Floats:
        return sample_atoms(rng, self.frames(), self.plan.atoms)

    def frames(self, most: int = 40000) -> Floats:
        """The training set of the learners that code it whole in every round, at norm 1."""
        stride = -(-len(self.excerpts) // most)
        return unit_rows(self.excerpts[::stride, : self.plan.frame_samples].astype(np.float32))

    def batch(self, rng: Random, size: int) -> Floats:
        """Random frames at norm 1."""
        windows = sliding_window_view(self.excerpts, self.plan.frame_samples, 1)
        rows, offsets = (rng.integers(count, size=size) for count in windows.shape[:2])
        return unit_rows(windows[rows, offsets].astype(np.float32))


def sample_atoms(rng: Random, frames: Floats, count: int) -> Floats:
    """Frames as atoms, with a trace of noise to part those that were drawn twice."""
    chosen = frames[rng.choice(len(frames), count, replace=count > len(frames))]
    return unit_rows(unit_rows(chosen) + rng.normal(0, 1e-3, chosen.shape))


def replace_idle_atoms(atoms: Floats, uses: Array, frames: Floats, residuals: Floats) -> Floats:
    """Unit atoms, in which the worst-coded frames take the place of unused atoms and of twins."""
    atoms = unit_rows(atoms)
    twins = np.abs(np.tril(atoms @ atoms.T, -1)).max(axis=1) > 0.99
    idle = np.flatnonzero(twins | (uses == 0))[: len(frames)]
    atoms[idle] = unit_rows(frames[np.argsort(-energies(residuals))[: len(idle)]])
    return atoms
