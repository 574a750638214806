"""Fits the gains network, carrying its states through each scene as the runtime does."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from voxpost.base.arrays import Floats
from voxpost.cli.console import with_progress
from voxpost.sparse.denoiser import ATOMS_NAME, KIND, LOOKAHEAD_FRAMES
from voxpost.sparse.denoiser.spectra import CELL_WIDTHS, HOP_FRAMES
from voxpost_tools import export
from voxpost_tools.denoising.examples import SCENE_FRAMES, split_example
from voxpost_tools.denoising.network import build_network

BATCH = 24
WINDOW_FRAMES = 56
WINDOWS = (SCENE_FRAMES - LOOKAHEAD_FRAMES) // WINDOW_FRAMES
LEARNING_RATE = 5e-3
FALLING_SHARE = 0.6
WARM_STEPS = 50
WEIGHT_DECAY = 0.05

COMPRESSION = 0.3  # of magnitudes, about as the ear does
PHASE_SHARE = 0.3
SNR_WEIGHT = 0.03  # of a decibel of waveform error, against the compressed error
BEST_SNR_DB = 40


def loss(gains: Any, targets: Any) -> Any:
    """Compressed spectral error, which PESQ follows, plus the waveform's error in decibels."""
    noisy, clean, cosine = tf.unstack(targets, axis=-1)
    widths, kept = CELL_WIDTHS.astype(np.float32), gains * noisy
    ours, truth = (tf.exp(COMPRESSION * tf.math.log(size + 1e-3)) for size in (kept, clean))
    compressed = tf.square(ours - truth) + 2 * PHASE_SHARE * ours * truth * (1 - cosine)
    errors = tf.square(kept - clean) + 2 * kept * clean * tf.nn.relu(1 - cosine)
    floors = tf.square(clean) * 10 ** (-BEST_SNR_DB / 10) + tf.square(noisy) * 1e-4 + 1e-3
    error_db = 10 / np.log(10) * tf.math.log(tf.reduce_mean((errors + floors) * widths, (1, 2)))
    return 10 * tf.reduce_mean(compressed * widths**0.5) + SNR_WEIGHT * tf.reduce_mean(error_db)


def fit(scenes: Sequence[Floats], steps: int, seed: int, *, sparse: bool = True) -> list[Floats]:
    """The trained weights."""
    keras.utils.set_random_seed(seed)
    network = build_network(BATCH, WINDOW_FRAMES, sparse=sparse)
    step = _training_step(network)
    states = [tf.zeros(state.shape) for state in network.inputs[1:]]
    batches = windows(np.random.default_rng(seed), scenes)
    for done in with_progress(range(steps), steps, "step"):
        states = step(learning_rate(done, steps), *next(batches), *states)
    return list(network.get_weights())


def save_denoiser(
    path: Path, weights: list[Floats], atoms: Floats, *, sparse: bool, overwrite: bool = False
) -> None:
    """One hop a call, with float16 weights: int8 states would drift from frame to frame."""
    network = build_network(1, HOP_FRAMES, sparse=sparse)
    network.set_weights(weights)
    np.save(packed := io.BytesIO(), atoms)
    about = {"weights": network.count_params(), "speech_atoms": len(atoms), "sparse": sparse}
    flatbuffer, members = export.to_float16(network), {ATOMS_NAME: packed.getvalue()}
    export.save_model(path, flatbuffer, KIND, about, members, overwrite=overwrite)


def learning_rate(done: int, steps: int) -> Any:
    rising, falling = (done + 1) / WARM_STEPS, (1 - done / steps) / FALLING_SHARE
    return tf.constant(LEARNING_RATE * min(rising, 1, falling), tf.float32)


def _training_step(network: Any) -> Any:
    optimizer = keras.optimizers.Muon(weight_decay=WEIGHT_DECAY, global_clipnorm=1.0)
    optimizer.build(network.trainable_variables)

    def step(rate: Any, batch: Any, continuing: Any, whole_state: Any, band_state: Any) -> Any:
        planes, targets = split_example(tf.cast(batch, tf.float32))
        states = [whole_state * continuing[:, None], band_state * continuing[:, None, None]]
        with tf.GradientTape() as tape:
            gains, *states = network([planes, *states])
            error = loss(gains, targets[:, :WINDOW_FRAMES])
        optimizer.learning_rate.assign(rate)
        optimizer.apply(tape.gradient(error, network.trainable_variables))
        return states

    return tf.function(step)


def windows(rng: np.random.Generator, scenes: Sequence[Floats]) -> Iterator[tuple[Floats, Floats]]:
    """Batches of windows, with 1 for each row that goes on from the last and 0 for a new scene."""
    chosen = rng.integers(len(scenes), size=BATCH)
    places = np.arange(BATCH) % WINDOWS
    while True:
        fresh = places == 0
        chosen[fresh] = rng.integers(len(scenes), size=fresh.sum())
        spans = zip(chosen.tolist(), places * WINDOW_FRAMES, strict=True)
        rows = [scenes[k][start : start + WINDOW_FRAMES + LOOKAHEAD_FRAMES] for k, start in spans]
        yield np.stack(rows), (~fresh).astype(np.float32)
        places = (places + 1) % WINDOWS
