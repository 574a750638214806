"""The screening model: its network, and all that the network's features depend on."""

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
ATOMS_NAME, SCALING_NAME = "atoms.f16", "scaling.f32"
#: A feature this many deviations from its mean counts no further, so that none decides alone.
FEATURE_LIMIT = 4.0


class Odds(NamedTuple):
    """Log odds of a disorder at equal priors, of too much noise, and of too much echo."""

    disorder: float
    noise: float
    echo: float


class Thresholds(NamedTuple):
    """A probability under `typical` is typical, and one from `refer` up is referred."""

    typical: float
    refer: float

    def cause(self, probability: float) -> str:
        if probability < self.typical:
            return "typical"
        return "refer" if probability >= self.refer else "borderline"


class Classifier:
    def __init__(self, path: Path | None = None) -> None:
        self._model = model = Model(Path(path or data_path("models", "screening.tflite")), KIND)
        if model.metadata.get("features") != features.SIGNATURE:
            raise VoxpostError(
                f"{model.path}: was made for other features than this version of Voxpost "
                "measures; train it again with `voxpost-tools train voice`"
            )
        self.model_id = model.id
        self.thresholds = Thresholds(*model.metadata["thresholds"])
        self.healthy_ranges: dict[str, dict[str, Any]] = model.metadata["healthy_ranges"]
        self._scaling = np.frombuffer(model.attachment(SCALING_NAME), "<f4").reshape(2, -1)
        atoms = np.frombuffer(model.attachment(ATOMS_NAME), "<f2")
        self._coder = SparseCoder(atoms.reshape(-1, features.FRAME_SAMPLES).astype(np.float32))

    def odds(self, analysis: Analysis) -> Odds:
        return self.odds_of_features(features.feature_vector(analysis, self._coder))

    def odds_of_features(self, vector: Floats) -> Odds:
        return Odds(*self._model(standardised(vector, self._scaling)[None])[0][0].tolist())


def standardised(vectors: Floats, scaling: Floats) -> Floats:
    """`scaling` holds each feature's mean and deviation."""
    return np.asarray(((vectors - scaling[0]) / scaling[1]).clip(-FEATURE_LIMIT, FEATURE_LIMIT))
