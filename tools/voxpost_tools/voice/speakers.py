"""Folds and weights by speaker, so that nobody is on both sides or counts more than once."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from voxpost.base.arrays import Flags, Floats, Integers
from voxpost.base.errors import VoxpostError
from voxpost_tools.voice.dataset import Voice

FOLDS = 5
FEWEST_SPEAKERS = 10


def labels(voices: Sequence[Voice]) -> Flags:
    return np.array([voice.disordered for voice in voices])


def summary(voices: Sequence[Voice]) -> str:
    disordered = labels(voices)
    return (
        f"{(~disordered).sum()} healthy and {disordered.sum()} disordered recordings of "
        f"{len({voice.speaker for voice in voices})} speakers"
    )


def check_enough(voices: Sequence[Voice]) -> None:
    for disordered, name in enumerate(("healthy", "disordered")):
        count = len({voice.speaker for voice in voices if voice.disordered == disordered})
        if count < FEWEST_SPEAKERS:
            raise VoxpostError(
                f"training needs {FEWEST_SPEAKERS} speakers of each label, and found {count} {name}"
            )


def one_each(voices: Sequence[Voice]) -> list[Voice]:
    """Each speaker's first recording."""
    return list({voice.speaker: voice for voice in reversed(voices)}.values())


def folds(voices: Sequence[Voice], seed: int) -> list[tuple[Integers, Integers]]:
    """Pairs of training and test indices."""
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    return list(splitter.split(voices, labels(voices), [voice.speaker for voice in voices]))


def speaker_weights(voices: Sequence[Voice]) -> Floats:
    """A speaker's recordings under one label share a weight of 1."""
    counts = Counter((voice.speaker, voice.disordered) for voice in voices)
    return np.array([1 / counts[voice.speaker, voice.disordered] for voice in voices])


def balanced_weights(voices: Sequence[Voice], *, within_sex: bool = False) -> Floats:
    """Equal priors. Within each sex, they keep sex from standing in for illness in training."""
    weights = speaker_weights(voices)
    group = np.unique([voice.sex if within_sex else "" for voice in voices], return_inverse=True)[1]
    cell = 2 * group + labels(voices)
    shares = np.bincount(cell, weights)[cell] / np.bincount(group, weights)[group]
    return np.asarray(weights / (2 * shares))
