"""Fits the denoiser's network, and writes it as a model that takes one hop a call."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from voxpost.base.errors import VoxpostError
from voxpost.cli.console import with_progress
from voxpost.sparse.denoiser import ATOMS_NAME, KIND, LOOKAHEAD_FRAMES
from voxpost.sparse.denoiser.features import FEATURES_VERSION, PLANES
from voxpost.sparse.denoiser.separation import Atoms
from voxpost.sparse.denoiser.spectra import CELLS, HOP_FRAMES
from voxpost_tools import export
from voxpost_tools.denoising import losses
from voxpost_tools.denoising.corpora import Material
from voxpost_tools.denoising.examples import BATCH_SCENES, STEP_BATCHES, batches, endless_scenes
from voxpost_tools.denoising.network import STATE_SIZES, Filters

LEARNING_RATE = 3e-3
RISING_SHARE, FALLING_SHARE = 0.01, 0.75
WEIGHT_DECAY = 0.02
ROUND_STEPS = 50  # the learning rate changes between rounds


class Trainer(keras.Model):  # type: ignore[misc]
    """Truncated backpropagation through time. It keeps the states of a whole step's scenes in a
    ring, from which each batch takes the oldest.
    """

    def __init__(self, atoms: Atoms, *, sparse: bool = True) -> None:
        super().__init__()
        self.network = streaming_network(filters := Filters(sparse=sparse), atoms)
        self.filters = filters
        self.rings = [
            self.add_weight((STEP_BATCHES * BATCH_SCENES, size), "zeros", trainable=False)
            for size in STATE_SIZES
        ]
        self.built = True
        optimizer = keras.optimizers.Muon(
            weight_decay=WEIGHT_DECAY, global_clipnorm=10, gradient_accumulation_steps=STEP_BATCHES
        )
        # TensorFlow's compiler cannot take the gradient of Keras's scan.
        self.compile(optimizer, jit_compile=keras.backend.backend() == "jax")
        optimizer.build(self.trainable_variables)

    def call(self, inputs: tuple[Any, Any, Any]) -> list[Any]:
        *features, carried = inputs
        starts = [ring[:BATCH_SCENES] * carried for ring in self.rings]
        gains, taps, *ends = self.filters(*(ops.swapaxes(x, 0, 1) for x in features), starts)
        for ring, end in zip(self.rings, ends, strict=True):
            ring.assign(ops.concatenate([ring[BATCH_SCENES:], end]))
        return [ops.swapaxes(gains, 0, 1), ops.swapaxes(taps, 0, 1)]

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *_: Any, **__: Any) -> Any:
        noisy, clean, least_errors = (ops.cast(part, "float32") for part in y)
        ours, truth = losses.filtered(noisy, *y_pred), (clean[:, :, 0], clean[:, :, 1])
        return (
            losses.spectral_error(ours, truth)
            + losses.erasure(ours, truth)
            + losses.waveform_error(ours, truth, least_errors)
            + losses.DISTURBANCE_WEIGHT * ops.mean(losses.disturbance(ours, truth))
        )

    def train_round(self, stream: Iterator[Any], steps: int, progress: float) -> float:
        """The mean loss. `progress` is the share of all training that is done at its middle."""
        rising, falling = progress / RISING_SHARE, (1 - progress) / FALLING_SHARE
        self.optimizer.learning_rate.assign(LEARNING_RATE * min(rising, 1, falling))
        taken = list(islice(stream, steps * STEP_BATCHES))  # so that two threads do not contend
        history = self.fit(
            (batch for batch in taken), steps_per_epoch=len(taken), shuffle=False, verbose=0
        )
        return float(history.history["loss"][0])


def fit(material: Material, atoms: Atoms, steps: int, seed: int, *, sparse: bool) -> Any:
    """The trained network, which takes one hop a call."""
    keras.utils.set_random_seed(seed)
    trainer, rng = Trainer(atoms, sparse=sparse), np.random.default_rng(seed)
    stream = batches(endless_scenes(material, atoms, rng), rng)
    rounds = np.array_split(np.arange(steps) + 0.5, -(-steps // ROUND_STEPS))
    for taken in with_progress(rounds, len(rounds), "round"):
        if not np.isfinite(trainer.train_round(stream, len(taken), float(taken.mean()) / steps)):
            raise VoxpostError("training diverged; try another --seed")
    return trainer.network


def streaming_network(filters: Filters, atoms: Atoms) -> Any:
    shapes = [
        (HOP_FRAMES + LOOKAHEAD_FRAMES, 1, CELLS, len(PLANES)),
        (HOP_FRAMES, 1, sum(map(len, atoms))),
        *((1, size) for size in STATE_SIZES),
    ]
    inputs = [keras.Input(batch_shape=shape, name=f"input{k}") for k, shape in enumerate(shapes)]
    return keras.Model(inputs, filters(inputs[0], inputs[1], inputs[2:]))


def save_denoiser(path: Path, network: Any, atoms: Atoms, *, overwrite: bool = False) -> None:
    """With float16 weights: int8 states would drift from frame to frame."""
    np.savez(packed := io.BytesIO(), **atoms._asdict())
    about = {"features": FEATURES_VERSION, "weights": network.count_params()}
    flatbuffer, members = export.to_float16(network), {ATOMS_NAME: packed.getvalue()}
    export.save_model(path, flatbuffer, KIND, about, members, overwrite=overwrite)
