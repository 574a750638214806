"""Dictionaries, read from the synthesis layer of a TFLite model."""

from pathlib import Path

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.resources import data_path
from voxpost.inference.model import Model

KIND = "dictionary"
SHIPPED_NAME = "speech_dictionary.tflite"


def speech_dictionary() -> Floats:
    """The shipped atoms for 16 kHz speech: float32 (1024, 256), one unit-norm atom a row."""
    return load_dictionary(data_path("models", SHIPPED_NAME))


def load_dictionary(path: Path | str) -> Floats:
    """The atoms of a file from `voxpost-tools train dictionary`, one a row."""
    model = Model(Path(path), KIND)
    synthesis = model.network.weights(model.metadata["atoms"] * model.metadata["frame_samples"])
    return unit_rows(synthesis.T)


def unit_rows(rows: Floats) -> Floats:
    """float32 rows of norm 1. An empty row stays empty."""
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.ascontiguousarray(rows / np.maximum(norms, 1e-20), np.float32)
