"""Trains the mask network, whose weight for each bin makes the maps peak at the talker."""

from functools import partial
from itertools import pairwise
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from voxpost.base.arrays import Floats
from voxpost.direction.frontend import MaskNetwork
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, FRAMES, MASK_LAYERS, STEERED
from voxpost_tools.direction.examples import STEP, SceneOptions, Table, simulate
from voxpost_tools.direction.fitting import fit
from voxpost_tools.direction.mask_examples import ECHO_SHARE, TURNS_DEG, mask_rows

#: A candidate's credit is mostly for being precise, and a little for being roughly right.
#: Each pair is a share of the credit, and the degrees over which it decays.
CREDITS = ((0.75, 2.5), (0.25, 15.0))
#: In an easy scene the talker beats every rival, so the loss also has the peak's offset: this
#: share of log(1 + offset / FINE_DEG), with the offset capped at the limit.
OFFSET_SHARE, FINE_DEG, OFFSET_LIMIT_DEG = 0.6, 1.5, 20.0


class TrainableMask:
    """The layers of kernels/src/mask.c, in a form that can be trained."""

    def __init__(self) -> None:
        self._layers = {name: keras.layers.Dense(units) for name, (_, units) in MASK_LAYERS.items()}
        cues = keras.Input((FRAMES, spatial.BINS_PER_BAND, BANDS, spatial.CUES))
        hidden = keras.ops.relu(self._dense("first", cues))
        context = self._context(keras.ops.mean(hidden, 2))[:, :, None]
        out = self._dense("last", keras.ops.relu(self._dense("second", hidden) + context))
        self._layers["last"].bias.assign([-1, -1])
        self.model = keras.Model(cues, (out + keras.ops.sqrt(out * out + 1)) ** 2, name="mask")

    def fit(self, table: Table, epochs: int) -> None:
        loss = partial(_loss, self.model)
        fit(self.model, loss, table, epochs=epochs, batch=16, rate=0.008, decay=0.02)

    def flattened(self) -> Floats:
        """As the kernel reads them."""
        parts = (part for layer in self._layers.values() for part in layer.get_weights())
        return np.concatenate([part.ravel() for part in parts])

    def _context(self, cells: Any) -> Any:
        """From (hops, frames, bands, units): each cell's context from the rest of its hop."""
        groups = [cells[:, :, first:end] for first, end in pairwise(spatial.MASK_GROUP_EDGES)]
        means = ops.concatenate([ops.mean(group, 2, keepdims=True) for group in groups], 3)
        frames = ops.relu(self._dense("summary", means))
        hop = ops.repeat(ops.mean(frames, 1, keepdims=True), FRAMES, 1)
        by_frame = self._dense("by_frame", ops.concatenate([frames, hop], 3))
        by_band = self._dense("by_band", _with_neighbours(ops.mean(cells, 1, keepdims=True), 2))
        by_time = self._dense("by_time", _with_neighbours(cells, 1))
        return self._dense("advice", ops.relu(by_time + by_band + by_frame))

    def _dense(self, name: str, x: Any) -> Any:
        """As one matrix product, whose gradient is much the quicker."""
        inputs, units = MASK_LAYERS[name]
        flat = self._layers[name](ops.reshape(x, (-1, inputs)))
        return ops.reshape(flat, (-1, *x.shape[1:-1], units))


def train_mask_network(options: SceneOptions, scenes: int, epochs: int) -> MaskNetwork:
    table, network = simulate(mask_rows, options, scenes, seed=1), TrainableMask()
    network.fit(table, epochs)
    return MaskNetwork(network.flattened(), ECHO_SHARE)


def _with_neighbours(x: Any, axis: int) -> Any:
    padded = ops.pad(x, [(1, 1) if at == axis else (0, 0) for at in range(4)])
    spans = ((slice(None),) * axis + (slice(at, at + x.shape[axis]),) for at in range(3))
    return ops.concatenate([padded[span] for span in spans], 3)


def _loss(model: Any, batch: dict[str, Any]) -> Any:
    scenes, kinds, rivals, snapshots, bands = batch["votes"].shape
    weights = model(tf.reshape(batch["cues"], (-1, *model.input_shape[1:])) * STEP)
    weights = tf.reshape(weights, (scenes, snapshots, BANDS, kinds))[:, :, STEERED]
    weights = tf.transpose(weights, (0, 3, 1, 2)) * batch["usable"][:, None, None]
    maps = tf.linalg.matvec(
        tf.reshape(batch["votes"], (scenes, kinds, rivals, snapshots * bands)),
        tf.reshape(weights * batch["steps"], (scenes, kinds, snapshots * bands)),
    )
    # Dividing by the root of the weights' total lets it express confidence, but only slowly.
    logits = 0.5 * maps / tf.sqrt(tf.reduce_sum(weights, (2, 3)))[..., None]
    chances = tf.nn.softmax(tf.pad(logits, [(0, 0), (0, 0), (1, 0)]))
    credit = tf.add_n([share * tf.exp(-batch["errors_deg"] / deg) for share, deg in CREDITS])
    cross_entropy = -tf.math.log(tf.reduce_sum(chances * credit[:, None], 2) + 1e-3)
    offset = tf.math.log1p(peak_offset_deg(logits) / FINE_DEG)
    return tf.reduce_mean(cross_entropy + OFFSET_SHARE * offset)


def peak_offset_deg(leads: Any) -> Any:
    """From the talker to the top of a parabola through the two nearest rivals."""
    left, right = leads[..., 0], leads[..., 1]
    slope = TURNS_DEG[0] / 2 * tf.abs(left - right)
    # Every term scales with the weights, or shrinking them to nothing would earn a perfect score.
    least = slope / OFFSET_LIMIT_DEG + 1e-3 * tf.reduce_max(tf.abs(leads), -1)
    return tf.math.divide_no_nan(slope, tf.nn.relu(-left - right) + least)
