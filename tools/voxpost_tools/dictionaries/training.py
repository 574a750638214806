"""A run that survives interruption, and the model file that it ends in."""

import hashlib
import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.outputs import new_file
from voxpost.base.timing import RATE
from voxpost.cli.console import print_error, with_progress
from voxpost.sparse.dictionary import KIND
from voxpost_tools import export
from voxpost_tools.dictionaries.learners import Learner, State, rounds

CHECKPOINT_EVERY_S = 10.0


def learn_resumably(learner: Learner, checkpoint: Path) -> Floats:
    """Goes on from `checkpoint` if the same job left it. The caller removes it at the end."""
    job = _fingerprint(learner)
    state, done = _restore(checkpoint, job)
    saved_at = time.monotonic()
    remaining = with_progress(rounds(learner, state, done), learner.plan.rounds - done, "round")
    for state in remaining:
        done += 1
        if time.monotonic() - saved_at >= CHECKPOINT_EVERY_S or done == learner.plan.rounds:
            with new_file(checkpoint, overwrite=True) as draft:
                np.savez(draft, job=job, done=done, **state)  # type: ignore[arg-type]
            saved_at = time.monotonic()
    return learner.finish(state)


def save_dictionary(
    path: Path, atoms: Floats, about: Mapping[str, Any], *, overwrite: bool
) -> None:
    """An int8 synthesis layer: a dense code goes in, and a frame comes out."""
    import keras

    count, length = atoms.shape
    model = keras.Sequential([keras.Input((count,), 1), keras.layers.Dense(length, use_bias=False)])
    # Every atom is given the same peak, so that each gets all eight bits.
    model.set_weights([atoms / np.maximum(np.abs(atoms).max(axis=1, keepdims=True), 1e-9)])
    rng = np.random.default_rng(0)
    codes = rng.uniform(-1, 1, (32, 1, 1, count)) * (rng.random((32, 1, 1, count)) < 16 / count)
    flatbuffer = export.to_int8(model, list(codes.astype(np.float32)))
    about = {"atoms": count, "frame_samples": length, "rate": RATE, **about}
    # A probe uses every atom, so it is scaled down to the power of those sparse codes.
    scale = min(4 / count**0.5, 1)
    export.save_model(path, flatbuffer, KIND, about, overwrite=overwrite, probe_scale=scale)


def _fingerprint(learner: Learner) -> str:
    digest = hashlib.sha256(f"{type(learner).__name__} {learner.plan}".encode())
    digest.update(learner.excerpts.data)
    return digest.hexdigest()


def _restore(checkpoint: Path, job: str) -> tuple[State, int]:
    if not checkpoint.exists():
        return {}, 0
    try:
        with np.load(checkpoint) as saved:
            state = dict(saved)
    except (zipfile.BadZipFile, EOFError, ValueError):
        state = {}
    if str(state.pop("job", "")) != job:
        print_error(f"{checkpoint}: is not of this audio and these options; starting afresh")
        return {}, 0
    done = int(state.pop("done"))
    print_error(f"going on from round {done}")
    return state, done
