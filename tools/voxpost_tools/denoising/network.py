"""The network that turns features into gains.

One recurrent layer sees the whole spectrum. A second, whose weights all bands share, follows each
band of eight cells: with little speech to learn from, the sharing is what carries to new voices.
Inside, rows run over (frames, batch, bands), so that every layer is one plain matrix product.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras.layers import Dense

from voxpost.sparse.denoiser import LOOKAHEAD_FRAMES
from voxpost.sparse.denoiser.features import PLANES
from voxpost.sparse.denoiser.spectra import CELLS

BAND_CELLS = 8
BANDS = CELLS // BAND_CELLS
BAND_CODE, WHOLE_UNITS, BAND_UNITS, HEAD_UNITS = 32, 128, 40, 48

# Roughly each plane's mean and spread.
_CENTRES, _SPREADS = np.array([-0.25, 0.3, -0.9, -1.1]), np.array([0.8, 0.6, 0.4, 0.65])


def build_network(batch: int, frames: int, *, sparse: bool = True) -> Any:
    """Takes `frames` + LOOKAHEAD_FRAMES of features and two states; gives the gains of the first
    `frames`, and the states after the last. Without `sparse` it ignores the sparse planes.
    """
    shapes = [(frames + LOOKAHEAD_FRAMES, CELLS, len(PLANES)), (WHOLE_UNITS,), (BANDS, BAND_UNITS)]
    inputs = [keras.Input(shape, batch, name=f"input{k}") for k, shape in enumerate(shapes)]
    return keras.Model(inputs, Gains(sparse)(*inputs))


class Gains(keras.Layer):  # type: ignore[misc]
    def __init__(self, sparse: bool) -> None:
        super().__init__()
        used = np.array([sparse or not plane.startswith("sparse") for plane in PLANES])
        self._centres = np.tile(_CENTRES, CELLS).astype(np.float32)
        self._scales = np.tile(used / _SPREADS, CELLS).astype(np.float32)
        self.encode, self.summarise = Dense(BAND_CODE, "relu"), Dense(WHOLE_UNITS, "relu")
        self.whole, self.band = Recurrent(WHOLE_UNITS), Recurrent(BAND_UNITS)
        self.spread = Dense(BANDS * BAND_CODE)
        self.views = [Dense(HEAD_UNITS, use_bias=not view) for view in range(2 + LOOKAHEAD_FRAMES)]
        self.decode = Dense(BAND_CELLS, "sigmoid")

    def call(self, planes: Any, whole_state: Any, band_state: Any) -> tuple[Any, Any, Any]:
        batch, frames = planes.shape[0], planes.shape[1] - LOOKAHEAD_FRAMES
        codes, rows = self.encode(self._neighbourhoods(planes)), batch * BANDS
        *nearby, newest = (
            codes[ahead * rows : (ahead + frames) * rows] for ahead in range(LOOKAHEAD_FRAMES + 1)
        )
        summary = self.summarise(tf.reshape(newest, (frames * batch, -1)))
        overall, whole_state = self.whole(summary, whole_state)
        informed = newest + tf.reshape(self.spread(overall + summary), newest.shape)
        followed, last = self.band(informed, tf.reshape(band_state, (rows, BAND_UNITS)))
        seen = zip(self.views, (followed, informed, *nearby), strict=True)
        gains = self.decode(tf.nn.relu(sum(view(values) for view, values in seen)))
        by_scene = tf.transpose(tf.reshape(gains, (frames, batch, CELLS)), (1, 0, 2))
        return by_scene, whole_state, tf.reshape(last, band_state.shape)

    def _neighbourhoods(self, planes: Any) -> Any:
        """A row for each band: its own cells, and half of each neighbour's."""
        width = BAND_CELLS * len(PLANES)
        by_frame = tf.transpose(tf.reshape(planes, (*planes.shape[:2], -1)), (1, 0, 2))
        scaled = (tf.reshape(by_frame, (-1, BANDS * width)) - self._centres) * self._scales
        padded = tf.pad(scaled, ((0, 0), (width // 2, width // 2)))
        halves = (padded[:, :-width], padded[:, width:])
        return tf.concat([tf.reshape(half, (-1, width)) for half in halves], axis=1)


class Recurrent(keras.Layer):  # type: ignore[misc]
    """A GRU with no reset gate, unrolled: it trains twice as fast on a CPU as Keras's own."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.drives = [Dense(units), Dense(units, bias_initializer=keras.initializers.Constant(-1))]
        self.feedbacks = [
            self.add_weight((units, units), keras.initializers.Orthogonal(0.5)) for _ in range(2)
        ]

    def call(self, rows: Any, state: Any) -> tuple[Any, Any]:
        frames, states = rows.shape[0] // state.shape[0], []
        to_value, to_gate = map(tf.convert_to_tensor, self.feedbacks)
        values, gates = (tf.split(drive(rows), frames) for drive in self.drives)
        for value, gate in zip(values, gates, strict=True):
            candidate = tf.tanh(value + state @ to_value)
            state += tf.sigmoid(gate + state @ to_gate) * (candidate - state)
            states.append(state)
        return tf.concat(states, axis=0), state
