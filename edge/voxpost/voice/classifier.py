"""The screening model: a network for each task, how their outputs join, and all they depend on."""

from functools import cached_property
from math import log
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.inference.model import Model
from voxpost.sparse.coder import SparseCoder
from voxpost.voice import features
from voxpost.voice.analysis import Analysis

KIND = "screening"
#: A model records this, and is refused under any other. Change it with any feature or input.
SIGNATURE = "3: voice band; gsts, envelopes, pitch, cycles, harmonics, tract, residual; mel"
ATOMS_NAME, SCALING_NAME = "atoms.f16", "scaling.f32"
ENCODER_NAME, SPEECH_HEAD_NAME = "speech_encoder.tflite", "speech_head.tflite"
#: A feature this many deviations from its mean counts no further, so that none decides alone.
FEATURE_LIMIT = 4.0
#: Probabilities are kept to four places, so these are the most extreme.
LEAST_PROBABILITY = 1e-4


class Thresholds(NamedTuple):
    """A probability under `typical` is typical, and one from `refer` up is referred."""

    typical: float
    refer: float

    @property
    def middle_odds(self) -> float:
        """The log odds that are furthest from either verdict."""
        return (log_odds(self.typical) + log_odds(self.refer)) / 2

    def cause(self, probability: float) -> str:
        if probability < self.typical:
            return "typical"
        return "refer" if probability >= self.refer else "borderline"


class Fusion(NamedTuple):
    """How an output of the two tasks' networks becomes one."""

    vowel: float
    speech: float
    intercept: float

    def __call__(self, vowel: Any, speech: Any) -> Any:
        return self.vowel * vowel + self.speech * speech + self.intercept


class Head:
    """From a task's features to its outputs, by name.

    They are the log odds of a `disorder`, at equal priors, and of each fault of the recording
    (`noise`, `echo`, `not_speech`, `other_voice`), and the CAPE-V ratings that it was taught.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._scaling = np.frombuffer(model.attachment(SCALING_NAME), "<f4").reshape(2, -1)

    def __call__(self, vector: Floats) -> dict[str, float]:
        values = self._model(standardised(vector, self._scaling)[None])[0][0].tolist()
        return dict(zip(self._model.metadata["outputs"], values, strict=True))


class Classifier:
    """The speech networks are loaded when speech is first scored."""

    def __init__(self, path: Path | None = None) -> None:
        self._model = model = Model(path := Path(path or shipped_path()), KIND)
        if model.metadata.get("features") != SIGNATURE:
            raise VoxpostError(
                f"{path}: was trained by another version of Voxpost, for other features than this "
                "one measures; train it again with `voxpost-tools train voice`"
            )
        self.model_id, described = model.id, model.metadata
        self.thresholds = Thresholds(*described["thresholds"])
        self.healthy_ranges: dict[str, dict[str, Any]] = described["healthy_ranges"]
        self.ratings: list[str] = described["ratings"]
        self.fusions = {name: Fusion(*weights) for name, weights in described["fusions"].items()}
        #: Half the width of severity's interval, at 0 and at 100.
        self.severity_margins: list[float] = described["severity_margins"]
        self.hears_speech = SPEECH_HEAD_NAME in model.part_names
        self.vowel_head = Head(model)
        self._atoms = np.frombuffer(model.attachment(ATOMS_NAME), "<f2")

    def vowel_outputs(self, analysis: Analysis) -> dict[str, float]:
        return self.vowel_head(features.feature_vector(analysis, self._coder))

    def speech_outputs(self, pieces: Floats) -> dict[str, float]:
        encoder, head = self._speech_networks
        return head(embedding(encoder, pieces))

    def require_speech(self) -> None:
        if not self.hears_speech:
            raise VoxpostError(
                f"{self._model.path}: was trained on vowels, and cannot score speech"
            )

    def release_memory(self) -> None:
        """Let go of what only scoring needs. The next take loads it again."""
        self._model.drop_parts()
        for name in ("_coder", "_speech_networks"):
            vars(self).pop(name, None)

    @cached_property
    def _coder(self) -> SparseCoder:
        return SparseCoder(self._atoms.reshape(-1, features.FRAME_SAMPLES).astype(np.float32))

    @cached_property
    def _speech_networks(self) -> tuple[Model, Head]:
        self.require_speech()
        return self._model.take_part(ENCODER_NAME), Head(self._model.take_part(SPEECH_HEAD_NAME))


def log_odds(probability: float) -> float:
    probability = min(max(probability, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
    return log(probability / (1 - probability))


def shipped_path() -> Path:
    return data_path("models", "screening.tflite")


def embedding(encoder: Model, pieces: Floats) -> Floats:
    """The mean over the pieces of `mel.pieces`, so that length cannot enter."""
    return np.asarray(np.mean([encoder(piece[None])[0][0] for piece in pieces], axis=0))


def standardised(vectors: Floats, scaling: Floats) -> Floats:
    """`scaling` holds each feature's mean and deviation."""
    return np.asarray(((vectors - scaling[0]) / scaling[1]).clip(-FEATURE_LIMIT, FEATURE_LIMIT))
