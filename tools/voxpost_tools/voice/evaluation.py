"""Screens test voices through a saved model, just as `voxpost screen` would, in four conditions."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Array, Floats
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import seeded
from voxpost_tools.voice import fitting, speakers
from voxpost_tools.voice.conditions import FAR, NEAR, in_test_rooms
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import Examples, read_vowel

TEST_FOLDS_SEED = 1


class Outcomes(NamedTuple):
    """The arrays are (voices, conditions). A rejection has the probability NaN."""

    voices: Sequence[Voice]
    verdicts: Array
    causes: Array
    probabilities: Floats

    @classmethod
    def of(cls, voices: Sequence[Voice], results: Sequence[Sequence[Screening]]) -> "Outcomes":
        def table(field: str) -> Array:
            return np.array([[getattr(result, field) for result in row] for row in results])

        return cls(voices, table("verdict"), table("cause"), table("probability").astype(float))


def evaluate(model: Path | None, voices: Sequence[Voice], data: Path | None) -> Outcomes:
    return Outcomes.of(voices, parallel_map(partial(_screen, model, data), voices, "voice"))


def cross_validate(
    voices: Sequence[Voice], examples: Examples, data: Path | None, scratch: Path
) -> tuple[Outcomes, Floats]:
    """Each fold's model is fitted, calibrated and exported without its test speakers.

    The models are written under `scratch`, which workers on other machines must see too.
    Also gives (voices, 2): the odds on the same clean features before and after quantising.
    """
    odds = np.empty((len(voices), 2))
    results: dict[int, list[Screening]] = {}
    with tempfile.TemporaryDirectory(prefix=".voxpost-", dir=scratch) as folder:
        for fold, (train, test) in enumerate(speakers.folds(voices, TEST_FOLDS_SEED)):
            training, tested = ([voices[k] for k in part] for part in (train, test))
            fitted = fitting.fit(training, Examples(*(x[train] for x in examples)))
            fitted.save(path := Path(folder, f"fold{fold}.tflite"))
            exported, clean = Screener(path).classifier, examples.features[test, 0]
            odds[test, 0] = fitted.disorder_odds(clean)
            odds[test, 1] = [exported.odds_of_features(vector).disorder for vector in clean]
            screened = parallel_map(partial(_screen, path, data), tested, "voice")
            results |= dict(zip(test.tolist(), screened, strict=True))
    return Outcomes.of(voices, [results[k] for k in range(len(voices))]), odds


def _screen(model: Path | None, data: Path | None, voice: Voice) -> list[Screening]:
    """In each condition. Without the corpora there is no measured room, and no recorded noise."""
    rng, vowel, screener = seeded(voice.path, "test"), read_vowel(voice.path), Screener(model)
    clips = in_test_rooms(rng, vowel, data, NEAR, FAR)
    recordings = [read_mono(voice.path), *(clip.samples for clip in clips)]
    return [screen_blocks(screener, [samples]) for samples in recordings]
