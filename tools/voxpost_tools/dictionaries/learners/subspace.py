"""Subspace learning (Wang, Li, Chen and Zhuang): K-SVD on the frames' principal components."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.cluster import KMeans

from voxpost.base.arrays import Floats
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.learners.base import Learner, State
from voxpost_tools.dictionaries.learners.ksvd import ksvd_round
from voxpost_tools.simulation.draws import Random

GROUPS = 4
ENVELOPE_BANDS = 16


class Subspace(Learner):
    @cached_property
    def basis(self) -> Floats:
        return principal_rows(self.frames(), self.plan.variance_share)

    @cached_property
    def projected(self) -> Floats:
        return np.asarray(self.frames() @ self.basis.T)

    def begin(self, rng: Random) -> State:
        return {"atoms": unit_rows(super().begin(rng)["atoms"] @ self.basis.T)}

    def advance(self, state: State, rng: Random, done: int) -> State:
        return {"atoms": ksvd_round(state["atoms"], self.projected, self.plan.sparsity)}

    def finish(self, state: State) -> Floats:
        return unit_rows(state["atoms"] @ self.basis)


class Joined(Learner):
    """A subspace learner for each kind of sound. The paper cuts a word into its phonemes by eye;
    here frames are grouped by spectral envelope.
    """

    @cached_property
    def parts(self) -> dict[str, Subspace]:
        frames = self.frames()
        groups = KMeans(GROUPS, n_init=1, random_state=0).fit_predict(_envelopes(frames))
        names = np.unique(groups)[: self.plan.atoms]
        shares = np.array_split(np.arange(self.plan.atoms), len(names))
        return {
            f"group{name}": Subspace(
                frames[groups == name],
                replace(self.plan, atoms=len(share)),
                None if self.start is None else self.start[share],
            )
            for name, share in zip(names, shares, strict=True)
        }

    def begin(self, rng: Random) -> State:
        return {name: part.begin(rng)["atoms"] for name, part in self.parts.items()}

    def advance(self, state: State, rng: Random, done: int) -> State:
        return {
            name: part.advance({"atoms": state[name]}, rng, done)["atoms"]
            for name, part in self.parts.items()
        }

    def finish(self, state: State) -> Floats:
        parts = self.parts.items()
        return np.concatenate([part.finish({"atoms": state[name]}) for name, part in parts])


def principal_rows(frames: Floats, share: float) -> Floats:
    """The fewest orthonormal directions that hold `share` of the frames' energy."""
    variances, directions = np.linalg.eigh((frames.T @ frames).astype(np.float64))
    kept = np.searchsorted(np.cumsum(variances[::-1]), share * variances.sum()) + 1
    return np.ascontiguousarray(directions.T[::-1][:kept], np.float32)


def _envelopes(frames: Floats) -> Floats:
    powers = np.abs(np.fft.rfft(frames * np.hanning(frames.shape[1]))) ** 2
    bands = np.array_split(powers, min(ENVELOPE_BANDS, powers.shape[1]), axis=1)
    means: Floats = np.stack([band.mean(axis=1) for band in bands], axis=1)
    return np.asarray(np.log(means + 1e-4))
