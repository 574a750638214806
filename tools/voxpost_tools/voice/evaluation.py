"""Screens test voices through a saved model, just as `voxpost screen` would, in four conditions."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Array, Floats
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost_tools.parallel import parallel_map
from voxpost_tools.voice import fitting, hearing, speakers
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import Examples, read_vowel, seeded

CONDITIONS = ("clean", "near", "far", "measured room")
TEST_FOLDS_SEED = 1


@dataclass(frozen=True)
class Outcomes:
    """The arrays are (voices, conditions). A rejection has the probability NaN."""

    voices: Sequence[Voice]
    verdicts: Array
    causes: Array
    probabilities: Floats

    @classmethod
    def of(cls, voices: Sequence[Voice], results: Sequence[Sequence[Screening]]) -> "Outcomes":
        return cls(
            voices,
            np.array([[result.verdict for result in row] for row in results]),
            np.array([[result.cause for result in row] for row in results]),
            np.array([[result.probability for result in row] for row in results], float),
        )


def evaluate(model: Path | None, voices: Sequence[Voice], data: Path | None) -> Outcomes:
    tasks = [(model, voice) for voice in voices]
    return Outcomes.of(voices, parallel_map(partial(_screen_every_way, data), tasks, "voice"))


def cross_validate(
    voices: Sequence[Voice], examples: Examples, data: Path | None
) -> tuple[Outcomes, Floats]:
    """Each fold's model is fitted, calibrated and exported without its test speakers.

    Also gives (voices, 2): the odds on the same clean features before and after quantising.
    """
    odds = np.empty((len(voices), 2))
    results: dict[int, list[Screening]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for fold, (train, test) in enumerate(speakers.folds(voices, TEST_FOLDS_SEED)):
            fitted = fitting.fit(
                [voices[k] for k in train], Examples(*(x[train] for x in examples))
            )
            fitted.save(path := Path(folder, f"fold{fold}.tflite"))
            exported, clean = _screener(path).classifier, examples.features[test, 0]
            odds[test, 0] = fitted.disorder_odds(clean)
            odds[test, 1] = [exported.odds_of_features(vector).disorder for vector in clean]
            tasks = [(path, voices[k]) for k in test]
            screened = parallel_map(partial(_screen_every_way, data), tasks, "voice")
            results |= dict(zip(test.tolist(), screened, strict=True))
    return Outcomes.of(voices, [results[k] for k in range(len(voices))]), odds


def _screen_every_way(data: Path | None, task: tuple[Path | None, Voice]) -> list[Screening]:
    """Without the corpora there is no measured room, and the noises are synthetic."""
    model, voice = task
    rng, vowel = seeded(voice.path, "test"), read_vowel(voice.path)
    heard = [hearing.hear(rng, vowel, room, data) for room in (hearing.NEAR, hearing.FAR)]
    if data:
        heard.append(hearing.hear_in_measured_room(rng, vowel, data))
    recordings = [read_mono(voice.path), *(samples for samples, _ in heard)]
    return [screen_blocks(_screener(model), [samples]) for samples in recordings]


@lru_cache(maxsize=1)
def _screener(model: Path | None) -> Screener:
    return Screener(model)
