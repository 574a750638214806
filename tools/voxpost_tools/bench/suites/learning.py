"""Time to reach the held-out SNR of `spams.trainDL`, on the same frames and from the same start."""

import time
from collections.abc import Iterator

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.bench.measure import Options, Row
from voxpost_tools.dictionaries import scores, spams_peer
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.learners import LEARNERS, Learner, Plan, rounds
from voxpost_tools.dictionaries.learners.base import sample_atoms
from voxpost_tools.simulation.sources import Sources

TRAINING_FRAMES, TEST_FRAMES = 20000, 2000
LASSO_MODE, PURSUIT_MODE = 2, 3
LASSO_PENALTY = 0.1
CHECK_EVERY = 5


def run(options: Options) -> Iterator[Row]:
    plan = Plan(128, 64, 6, 40) if options.quick else Plan(rounds=400)
    rng = np.random.default_rng(0)
    train, test = (
        unit_rows(rng.permutation(scores.frames_of(rows, plan.frame_samples))[:count])
        for rows, count in (
            (Sources(options.data).speech()[::2], TRAINING_FRAMES),
            (Sources(options.data, held_out=True).speech(), TEST_FRAMES),
        )
    )
    start = sample_atoms(rng, train, plan.atoms)
    codings = {"LASSO": (LASSO_MODE, LASSO_PENALTY), "OMP": (PURSUIT_MODE, plan.sparsity)}
    for name, (mode, strength) in codings.items():
        began = time.process_time()
        atoms = spams_peer.train(train, start, plan.rounds, mode=mode, lambda1=strength)
        theirs_s, goal_db = time.process_time() - began, mean_snr_db(atoms, test, plan.sparsity)
        ours_s, ours_db = _time_to_reach(LEARNERS["odl"](train, plan, start), test, goal_db)
        note = f"held-out SNR {ours_db:.2f} and {goal_db:.2f} dB"
        note += ": NOT reached" * (ours_db < goal_db)
        work = f"learning {plan.frame_samples} x {plan.atoms:,}, to the peer's SNR"
        peer = f"spams.trainDL by {name}, {plan.rounds} batches"
        yield Row(work, "s", ours_s, peer, theirs_s, note)


def _time_to_reach(learner: Learner, test: Floats, goal_db: float) -> tuple[float, float]:
    """Seconds of learning, less those spent scoring, and the SNR reached."""
    taken_s, reached_db, began = 0.0, -np.inf, time.process_time()
    for done, state in enumerate(rounds(learner), 1):
        if done % CHECK_EVERY == 0:
            taken_s += time.process_time() - began
            reached_db = mean_snr_db(learner.finish(state), test, learner.plan.sparsity)
            if reached_db >= goal_db:
                break
            began = time.process_time()
    return taken_s, reached_db
