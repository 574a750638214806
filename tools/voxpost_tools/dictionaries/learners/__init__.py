"""The learners by name, and the loop that runs any of them."""

from collections.abc import Iterator

import numpy as np

from voxpost.base.arrays import Floats
from voxpost_tools.dictionaries.fixed import FIXED
from voxpost_tools.dictionaries.learners.annealed import Annealed
from voxpost_tools.dictionaries.learners.base import Learner, Plan, State
from voxpost_tools.dictionaries.learners.ksvd import Ksvd
from voxpost_tools.dictionaries.learners.mod import Mod
from voxpost_tools.dictionaries.learners.odl import Odl, OdlLasso
from voxpost_tools.dictionaries.learners.subspace import Joined, Subspace
from voxpost_tools.dictionaries.learners.tsrd import Tsrd

__all__ = ["LEARNERS", "Learner", "Plan", "State", "learn", "rounds"]

LEARNERS: dict[str, type[Learner]] = {
    "annealed": Annealed,
    "mod": Mod,
    "ksvd": Ksvd,
    "odl": Odl,
    "odl-lasso": OdlLasso,
    "tsrd": Tsrd,
    "subspace": Subspace,
    "joined": Joined,
}


def learn(method: str, excerpts: Floats, plan: Plan, start: Floats | None = None) -> Floats:
    """Unit atoms, one a row, from a learner or a fixed dictionary of that name."""
    if method in FIXED:
        return FIXED[method](plan.atoms, plan.frame_samples)
    learner = LEARNERS[method](excerpts, plan, start)
    for state in rounds(learner):  # noqa: B007
        pass
    return learner.finish(state)


def rounds(learner: Learner, state: State | None = None, done: int = 0) -> Iterator[State]:
    """The state after each round. Each has its own seed, so a resumed run ends the same."""
    seed = learner.plan.seed
    state = state or learner.begin(np.random.default_rng([seed, 0]))
    for index in range(done, learner.plan.rounds):
        state = learner.advance(state, np.random.default_rng([seed, index + 1]), index)
        yield state
