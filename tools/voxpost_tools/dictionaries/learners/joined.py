"""Joined small dictionaries (Wang, Li, Chen and Zhuang): a subspace learner a kind of sound.

The paper cuts a word into its phonemes by eye. Here frames are grouped by spectral envelope.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.cluster import KMeans

from voxpost.base.arrays import Floats
from voxpost_tools.dictionaries.learners.base import Learner, Random, State
from voxpost_tools.dictionaries.learners.subspace import Subspace

GROUPS = 4
ENVELOPE_BANDS = 16


class Joined(Learner):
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


def _envelopes(frames: Floats) -> Floats:
    powers = np.abs(np.fft.rfft(frames * np.hanning(frames.shape[1]))) ** 2
    bands = np.array_split(powers, min(ENVELOPE_BANDS, powers.shape[1]), axis=1)
    means: Floats = np.stack([band.mean(axis=1) for band in bands], axis=1)
    return np.asarray(np.log(means + 1e-4))
