"""Trains the network that weighs each bin, so that the weighted maps peak at the talker."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.direction.frontend import MaskNetwork
from voxpost.kernels.spatial import (
    BANDS,
    BINS_PER_BAND,
    CUES,
    FRAMES,
    MASK_GROUP_EDGES,
    MASK_LAYERS,
    STEERED,
)
from voxpost_tools.direction.examples import STEP, Setting, Table
from voxpost_tools.direction.votes import ECHO_SHARE, TURNS_DEG, vote_examples

#: A bearing earns credit for being precise, and a little for being roughly right:
#: each share of it fades over so many degrees.
CREDITS = ((0.75, 2.5), (0.25, 15.0))
#: An easy scene beats every rival, so the peak's own offset is charged for too: by this much of
#: log(1 + offset / the fine angle). No offset counts for more than the limit.
OFFSET_SHARE, FINE_DEG, OFFSET_LIMIT_DEG = 0.6, 1.5, 20.0


class TrainableMask:
    """The layers of kernels/src/mask.c, in a form that can be trained."""

    def __init__(self) -> None:
        import keras

        self._layers = {name: keras.layers.Dense(units) for name, (_, units) in MASK_LAYERS.items()}
        cues = keras.Input((FRAMES, BINS_PER_BAND, BANDS, CUES))
        hidden = keras.ops.relu(self._dense("first", cues))
        advice = self._advice(keras.ops.mean(hidden, 2))[:, :, None]
        out = self._dense("last", keras.ops.relu(self._dense("second", hidden) + advice))
        self._layers["last"].bias.assign([-1, -1])
        self.model = keras.Model(cues, (out + keras.ops.sqrt(out * out + 1)) ** 2, name="weigher")

    def fit(self, table: Table, epochs: int) -> None:
        from voxpost_tools.direction.fitting import fit

        fit(self.model, partial(_loss, self.model), table, epochs=epochs, batch=16, rate=0.008)

    def flattened(self) -> Floats:
        """As the kernel reads them."""
        parts = (part for layer in self._layers.values() for part in layer.get_weights())
        return np.concatenate([part.ravel() for part in parts])

    def _advice(self, cells: Any) -> Any:
        """From (hops, frames, bands, units): what the rest of its hop tells each cell."""
        from keras import ops

        groups = [cells[:, :, first:end] for first, end in pairwise(MASK_GROUP_EDGES)]
        means = ops.concatenate([ops.mean(group, 2, keepdims=True) for group in groups], 3)
        frames = ops.relu(self._dense("summary", means))
        hop = ops.repeat(ops.mean(frames, 1, keepdims=True), FRAMES, 1)
        by_frame = self._dense("by_frame", ops.concatenate([frames, hop], 3))
        by_band = self._dense("by_band", _with_neighbours(ops.mean(cells, 1, keepdims=True), 2))
        by_time = self._dense("by_time", _with_neighbours(cells, 1))
        return self._dense("advice", ops.relu(by_time + by_band + by_frame))

    def _dense(self, name: str, x: Any) -> Any:
        """As one matrix product, whose gradient is much the quicker."""
        from keras import ops

        inputs, units = MASK_LAYERS[name]
        flat = self._layers[name](ops.reshape(x, (-1, inputs)))
        return ops.reshape(flat, (-1, *x.shape[1:-1], units))


def train_mask_network(setting: Setting, scenes: int, epochs: int) -> MaskNetwork:
    table, network = vote_examples(setting, scenes), TrainableMask()
    network.fit(table, epochs)
    return MaskNetwork(network.flattened(), ECHO_SHARE)


def _with_neighbours(x: Any, axis: int) -> Any:
    from keras import ops

    padded = ops.pad(x, [(1, 1) if at == axis else (0, 0) for at in range(4)])
    spans = ((slice(None),) * axis + (slice(at, at + x.shape[axis]),) for at in range(3))
    return ops.concatenate([padded[span] for span in spans], 3)


def _loss(model: Any, batch: dict[str, Any]) -> Any:
    import tensorflow as tf

    scenes, kinds, rivals, snapshots, bands = batch["votes"].shape
    weights = model(tf.reshape(batch["cues"], (-1, *model.input_shape[1:])) * STEP)
    weights = tf.reshape(weights, (scenes, snapshots, BANDS, kinds))[:, :, STEERED]
    weights = tf.transpose(weights, (0, 3, 1, 2)) * batch["usable"][:, None, None]
    maps = tf.linalg.matvec(
        tf.reshape(batch["votes"], (scenes, kinds, rivals, snapshots * bands)),
        tf.reshape(weights * batch["steps"], (scenes, kinds, snapshots * bands)),
    )
    # Under a square root the weights' total can say how sure the scene is, but cannot run away.
    logits = 0.5 * maps / tf.sqrt(tf.reduce_sum(weights, (2, 3)))[..., None]
    chances = tf.nn.softmax(tf.pad(logits, [(0, 0), (0, 0), (1, 0)]))
    credit = tf.add_n([share * tf.exp(-batch["errors_deg"] / deg) for share, deg in CREDITS])
    doubt = -tf.math.log(tf.reduce_sum(chances * credit[:, None], 2) + 1e-3)
    return tf.reduce_mean(doubt + OFFSET_SHARE * tf.math.log1p(peak_offset_deg(logits) / FINE_DEG))


def peak_offset_deg(leads: Any) -> Any:
    """From the talker to the top of a parabola through the two nearest rivals."""
    import tensorflow as tf

    left, right = leads[..., 0], leads[..., 1]
    slope = TURNS_DEG[0] / 2 * tf.abs(left - right)
    # Every term scales with the weights, or shrinking them to nothing would earn a perfect score.
    least = slope / OFFSET_LIMIT_DEG + 1e-3 * tf.reduce_max(tf.abs(leads), -1)
    return tf.math.divide_no_nan(slope, tf.nn.relu(-left - right) + least)
