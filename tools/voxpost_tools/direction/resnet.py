"""Trains the direction network: a ResNet round the circle, a sector classifier and a regressor.

The paper trains a ResNet for each sector. Convolving round the circle gives every sector the same
one, turned to face it.
"""

from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from voxpost.audio.geometry import turn_deg
from voxpost.direction.network import LOG_ERROR_OFFSET, SECTOR_DEG, SECTORS
from voxpost.direction.planes import AZIMUTHS, CONTEXT_SIZE, MAP_NAMES, RINGS
from voxpost_tools import export
from voxpost_tools.direction.examples import STEP, Table
from voxpost_tools.direction.fitting import fit

#: Wider networks were no more accurate: what limits them is what the planes hold.
WIDTH, INNER_WIDTH = 32, 24
INPUT_SHAPES = (len(MAP_NAMES), RINGS, AZIMUTHS), (CONTEXT_SIZE,)
#: The whole maps are also given raised to the eighth power, so that their peaks stand out.
SHARPENED_MAPS = 5


def build_resnet(batch: int | None = None) -> Any:
    """For each sector: its log-odds, the turn from its centre, and the log of that turn's error."""
    maps = keras.Input(INPUT_SHAPES[0], batch, name="a_maps")
    context = keras.Input(INPUT_SHAPES[1], batch, name="b_context")
    planes = layers.Reshape((1, AZIMUTHS, -1))(layers.Permute((3, 1, 2))(maps))
    peaks = layers.ReLU()(planes[..., : SHARPENED_MAPS * RINGS])
    for _ in range(3):
        peaks = peaks * peaks
    embedding = layers.Dense(WIDTH, "relu")(context)

    def from_context(width: int, activation: str | None = None) -> Any:
        return layers.Reshape((1, 1, width))(layers.Dense(width, activation)(embedding))

    # The context says which planes to trust.
    planes = ops.concatenate([planes, peaks], 3)
    planes = planes * from_context(planes.shape[-1], "sigmoid")
    # Sector s is centred between azimuths 2s and 2s + 1.
    x = layers.Conv2D(WIDTH, (1, 6), (1, 2))(_wrapped(planes, 2)) + from_context(WIDTH)
    x = _residual_unit(x)
    strongest = layers.Dense(WIDTH)(ops.max(x, axis=2, keepdims=True))
    x = _residual_unit(_residual_unit(x + strongest))
    x = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))
    heads = [layers.Conv2D(1, 1, kernel_initializer="zeros")(x) for _ in range(3)]
    outputs = [layers.Reshape((SECTORS,))(head) for head in heads]
    return keras.Model([maps, context], outputs, name="direction")


def fit_resnet(
    model: Any, table: Table, epochs: int, rate: float = 0.005, *, mirror: bool = True
) -> None:
    """With `mirror`, half the batches are reflected, as any simulated room might be."""
    loss = partial(_loss, model, mirror / 2)
    fit(model, loss, table, epochs=epochs, batch=128, rate=rate, decay=0.1)


def resnet_to_int8(model: Any, table: Table) -> bytes:
    single = build_resnet(batch=1)
    single.set_weights(model.get_weights())
    rows = np.linspace(0, len(table["maps"]) - 1, 300).astype(int)
    samples = [[(table["maps"][[at]] * STEP).astype("f"), table["context"][[at]]] for at in rows]
    return export.to_int8(single, samples)


def _wrapped(x: Any, reach: int) -> Any:
    return ops.concatenate([x[:, :, -reach:], x, x[:, :, :reach]], 2)


def _residual_unit(x: Any) -> Any:
    """Pre-activation, as in the paper: normalise, rectify and convolve, twice."""
    y = _wrapped(x, 2)
    for filters in (INNER_WIDTH, WIDTH):
        y = layers.ReLU()(layers.BatchNormalization(momentum=0.95)(y))
        y = layers.Conv2D(filters, (1, 3), use_bias=False)(y)
    return x + y


def _loss(model: Any, mirrored_share: float, batch: dict[str, Any]) -> Any:
    mirror = tf.random.uniform(()) < mirrored_share
    maps = tf.cond(mirror, lambda: tf.reverse(batch["maps"], [3]), lambda: batch["maps"])
    true_deg = tf.where(mirror, 360 - batch["turn_deg"], batch["turn_deg"])[:, None]
    ambiguous = batch["ambiguous"][:, None] > 0
    true_deg = tf.where(ambiguous, tf.minimum(true_deg, 360 - true_deg), true_deg)
    log_odds, turns, log_errors = model([maps * STEP, batch["context"]], training=True)

    centres_deg = (np.arange(SECTORS, dtype=np.float32) + 0.5) * SECTOR_DEG
    wanted = turn_deg(true_deg, centres_deg) / SECTOR_DEG
    behind = ambiguous & (centres_deg > 180)
    share = tf.where(behind, 0.0, tf.nn.relu(1 - tf.abs(wanted)))
    sector = tf.nn.softmax_cross_entropy_with_logits(
        share / tf.reduce_sum(share, 1, keepdims=True), tf.where(behind, -30.0, log_odds)
    )
    # Sectors that might win by mistake learn to point at the truth too.
    near = tf.where(behind, 0.0, tf.clip_by_value(1.75 - tf.abs(wanted), 0, 1)) / 2.5
    error = tf.abs(turns - wanted)
    # A Laplace likelihood, since the score is the mean absolute error. Scaling each term by the
    # root of its spread keeps easy scenes from dominating the gradient.
    spread = tf.exp(log_errors + LOG_ERROR_OFFSET)
    likelihood = (error / spread + log_errors) * tf.stop_gradient(tf.sqrt(spread))
    return tf.reduce_mean(sector + 3 * tf.reduce_sum(near * likelihood, 1))
