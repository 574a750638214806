"""Subspace learning (Wang, Li, Chen and Zhuang): K-SVD on the frames' principal components."""

from functools import cached_property

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.learners.base import Learner, Random, State
from voxpost_tools.dictionaries.learners.ksvd import ksvd_round


class Subspace(Learner):
    @cached_property
    def basis(self) -> Floats:
        return principal_rows(self.frames(), self.plan.variance_share)

    @cached_property
    def projected(self) -> Floats:
        return self.frames() @ self.basis.T

    def begin(self, rng: Random) -> State:
        return {"atoms": unit_rows(super().begin(rng)["atoms"] @ self.basis.T)}

    def advance(self, state: State, rng: Random, done: int) -> State:
        return {"atoms": ksvd_round(state["atoms"], self.projected, self.plan.sparsity)}

    def finish(self, state: State) -> Floats:
        return unit_rows(state["atoms"] @ self.basis)


def principal_rows(frames: Floats, share: float) -> Floats:
    """The fewest orthonormal directions that hold `share` of the frames' energy."""
    variances, directions = np.linalg.eigh((frames.T @ frames).astype(np.float64))
    kept = np.searchsorted(np.cumsum(variances[::-1]), share * variances.sum()) + 1
    return np.ascontiguousarray(directions.T[::-1][:kept], np.float32)
