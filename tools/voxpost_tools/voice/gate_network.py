"""The vowel gate's network: convolutions over time, pooled over a piece."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from voxpost.base.arrays import Array
from voxpost.voice.vowel_gate import BANDS, FEATURE_COUNT, PIECE_FRAMES, Odds
from voxpost_tools import export
from voxpost_tools.direction.fitting import fit

CHANNELS, HIDDEN_UNITS = 64, 128
EPOCHS, BATCH, RATE, DECAY = 16, 128, 3e-3, 0.3
#: Each batch is heard through further microphones: a tilt and slow ripples, in bels.
COLOURING_BELS = np.array([0.0, 0.25, 0.15, 0.12, 0.1, 0.08])
#: Each band's level and rest are moved by so much too, or the speakers are learned by heart.
SCATTER = np.repeat([0.15, 0.06, 0], [BANDS, BANDS, FEATURE_COUNT - 2 * BANDS]).astype(np.float32)


def trained_flatbuffer(examples: dict[str, Array]) -> bytes:
    keras.utils.set_random_seed(0)
    network = _network()
    fit(
        network,
        lambda rows: _loss(network, rows),
        examples,
        epochs=EPOCHS,
        batch=BATCH,
        rate=RATE,
        decay=DECAY,
    )
    piece = keras.Input((PIECE_FRAMES, FEATURE_COUNT), batch_size=1)
    return export.to_float16(keras.Model(piece, network(piece)))


def _network() -> Any:
    """A piece's mean, which tells the vowel, is kept apart from the much smaller changes."""
    piece = keras.Input((PIECE_FRAMES, FEATURE_COUNT))
    mean = ops.mean(piece, axis=1, keepdims=True)
    steady = layers.Dense(HIDDEN_UNITS, "relu")(mean)
    changes = layers.Dense(CHANNELS)(3 * (piece - mean))
    frames = ops.relu(changes + layers.Dense(CHANNELS)(steady))
    for _ in range(2):  # two frames side by side are a convolution with a stride of two
        pairs = layers.Reshape((frames.shape[1] // 2, 2 * CHANNELS))(frames)
        frames = layers.Dense(CHANNELS, "relu")(pairs)
    pooled = [ops.mean(frames, axis=1), ops.max(frames, axis=1), layers.Flatten()(steady)]
    hidden = layers.Dense(HIDDEN_UNITS, "relu")(layers.Dropout(0.1)(ops.concatenate(pooled, -1)))
    return keras.Model(piece, layers.Dense(len(Odds._fields))(hidden), name="gate")


def _loss(network: Any, rows: dict[str, Any]) -> Any:
    ripples = np.cos(np.outer(np.arange(len(COLOURING_BELS)), np.linspace(0, np.pi, BANDS)))
    shapes = np.pad(COLOURING_BELS[:, None] * ripples, ((0, 0), (0, FEATURE_COUNT - BANDS)))
    colouring = tf.random.normal((len(rows["pieces"]), 1, len(shapes))) @ shapes.astype(np.float32)
    scatter = tf.random.normal((len(rows["pieces"]), 1, FEATURE_COUNT)) * SCATTER
    odds = network(rows["pieces"] + colouring + scatter, training=True)
    errors = tf.nn.sigmoid_cross_entropy_with_logits(rows["labels"], odds)
    return tf.reduce_mean(tf.reduce_sum(rows["weights"] * errors, axis=1))
