"""The network that turns features into gains and deep-filter taps.

It is a dual-path network: each block follows every band through time, then lets the bands see each
other. The bands share their weights, which keeps the model small and carries to new voices. Inside,
rows run over (frames, batch, bands), so that every layer is one plain matrix product.
"""

from typing import Any

import keras
import numpy as np
from keras import ops
from keras.layers import Dense

from voxpost.sparse.denoiser import LOOKAHEAD_FRAMES
from voxpost.sparse.denoiser.features import PLANES
from voxpost.sparse.denoiser.spectra import CELLS, FINE_BINS, HOP_FRAMES, TAPS

GROUP_CELLS, GROUP_CHANNELS = 4, 24
BAND_GROUPS = 2
BANDS, CHANNELS = CELLS // GROUP_CELLS // BAND_GROUPS, 48
SUMMARY_CHANNELS, CODE_CHANNELS, WHOLE_CHANNELS = 12, 32, 96
STATE_SIZES = (BANDS * CHANNELS, WHOLE_CHANNELS, BANDS * CHANNELS)

# Roughly each plane's mean and spread.
_CENTRES = np.array([-0.3, 0.35, -1, -0.9, 0, 0, 0, 0], np.float32)
_SPREADS = np.array([0.7, 0.6, 0.6, 0.6, 1.2, 1.2, 1.2, 1.2])
_CODE_SCALE = 8.0


class Filters(keras.Layer):  # type: ignore[misc]
    """Takes the planes of some frames and of the LOOKAHEAD_FRAMES before them, their codes, and
    the states. Gives gains and taps that are LOOKAHEAD_FRAMES late, and the new states.

    All but the states are (frames, batch, ...). For an ablation, `sparse=False` hides the codes
    and their two planes.
    """

    def __init__(self, *, sparse: bool = True) -> None:
        super().__init__()
        used = [sparse or not plane.startswith("sparse") for plane in PLANES]
        self._scales = np.float32(used / _SPREADS)
        self._code_scale = _CODE_SCALE * sparse
        self.read, self.merge = Dense(GROUP_CHANNELS, "relu"), Dense(CHANNELS, use_bias=False)
        self.places = self.add_weight((BANDS * CHANNELS,), keras.initializers.RandomNormal(0, 0.2))
        self.in_time = [Recurrent(CHANNELS), Recurrent(CHANNELS)]
        self.across, self.whole = [BandMixer(), BandMixer()], WholeSpectrum()
        self.divide = Dense(BAND_GROUPS * GROUP_CHANNELS)
        self.recall = Dense(GROUP_CHANNELS, use_bias=False)
        self.to_gains = _quiet_dense(GROUP_CELLS)
        self.to_taps = Dense(GROUP_CELLS * TAPS * 2, "tanh", kernel_initializer="zeros")
        self.built = True  # its layers build themselves on the first call

    def call(self, planes: Any, codes: Any, states: list[Any]) -> list[Any]:
        frames = codes.shape[0]
        scaled = _rows((planes - _CENTRES) * self._scales, GROUP_CELLS * len(PLANES))
        details = _lagged(self.read(scaled), frames)
        bands = self.merge(ops.concatenate([_rows(d, CHANNELS) for d in details], axis=1))
        bands = _rows(_rows(bands, BANDS * CHANNELS) + self.places, CHANNELS)
        bands, first = self.in_time[0](bands, states[0], frames=frames)
        bands = self.across[0](bands)
        bands, whole = self.whole(bands, codes * self._code_scale, states[1])
        bands, second = self.in_time[1](bands, states[2], frames=frames)
        groups = _rows(self.divide(self.across[1](bands)), GROUP_CHANNELS)
        groups = ops.relu(groups + self.recall(_lagged(scaled, frames)[0]))
        gains = ops.reshape(ops.sigmoid(self.to_gains(groups)), (frames, -1, CELLS))
        return [gains, self._taps(groups, frames), first, whole, second]

    def _taps(self, groups: Any, frames: int) -> Any:
        by_frame = _rows(groups, CELLS // GROUP_CELLS * GROUP_CHANNELS)
        fine = _rows(by_frame[:, : FINE_BINS // GROUP_CELLS * GROUP_CHANNELS], GROUP_CHANNELS)
        return ops.reshape(self.to_taps(fine), (frames, -1, FINE_BINS, TAPS * 2))


class Recurrent(keras.Layer):  # type: ignore[misc]
    """A residual GRU with no reset gate, which halves the work that must go frame by frame."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        # From forgetting within a frame to remembering for half a second.
        memories = keras.initializers.Constant(np.linspace(1, -3.5, channels).tolist())
        self.to_value, self.to_gate = Dense(channels), Dense(channels, bias_initializer=memories)
        self.feedbacks = [
            self.add_weight((channels, channels), keras.initializers.Orthogonal(0.5)) for _ in "vg"
        ]
        self.project = _quiet_dense(channels)
        self.built = True

    def call(self, rows: Any, state: Any, frames: int) -> tuple[Any, Any]:
        channels = rows.shape[1]
        value_weights, gate_weights = map(ops.convert_to_tensor, self.feedbacks)

        def step(last: Any, drives: Any) -> tuple[Any, Any]:
            value = ops.tanh(drives[0] + last @ value_weights)
            new = last + ops.sigmoid(drives[1] + last @ gate_weights) * (value - last)
            return new, new

        drives = self.to_value(rows), self.to_gate(rows)
        last, steps = _scan(step, _rows(state, channels), drives, frames)
        return rows + self.project(steps), _rows(last, state.shape[1])


class BandMixer(keras.Layer):  # type: ignore[misc]
    """A gated MLP, whose gates are learned sums over the bands."""

    def __init__(self) -> None:
        super().__init__()
        self.to_value, self.to_shared = Dense(CHANNELS), Dense(CHANNELS, "relu")
        nearby = 0.5 ** np.abs(np.subtract.outer(*[np.arange(BANDS)] * 2))
        start = keras.initializers.Constant((nearby / nearby.sum(axis=0)).tolist())
        self.mix = Dense(BANDS, kernel_initializer=start, use_bias=False)
        self.project = _quiet_dense(CHANNELS)
        self.built = True

    def call(self, bands: Any) -> Any:
        by_channel = ops.swapaxes(ops.reshape(self.to_shared(bands), (-1, BANDS, CHANNELS)), 1, 2)
        mixed = ops.reshape(self.mix(_rows(by_channel, BANDS)), (-1, CHANNELS, BANDS))
        shared = _rows(ops.swapaxes(mixed, 1, 2), CHANNELS)
        return bands + self.project(self.to_value(bands) * ops.tanh(shared))


class WholeSpectrum(keras.Layer):  # type: ignore[misc]
    """Follows all the bands at once, with the sparse codes. The weights that read the codes are
    a synthesis dictionary, learned jointly with the network.
    """

    def __init__(self) -> None:
        super().__init__()
        self.summarise = Dense(SUMMARY_CHANNELS)
        self.synthesise = Dense(CODE_CHANNELS, use_bias=False)
        self.gather, self.in_time = Dense(WHOLE_CHANNELS, "relu"), Recurrent(WHOLE_CHANNELS)
        self.spread, self.project = Dense(BANDS * SUMMARY_CHANNELS), _quiet_dense(CHANNELS)
        self.built = True

    def call(self, bands: Any, codes: Any, state: Any) -> tuple[Any, Any]:
        summary = _rows(self.summarise(bands), BANDS * SUMMARY_CHANNELS)
        parts = [summary, self.synthesise(_rows(codes, codes.shape[2]))]
        gathered = self.gather(ops.concatenate(parts, axis=1))
        whole, state = self.in_time(gathered, state, frames=codes.shape[0])
        return bands + self.project(_rows(self.spread(whole), SUMMARY_CHANNELS)), state


def _scan(step: Any, state: Any, drives: tuple[Any, ...], frames: int) -> tuple[Any, Any]:
    """The last state, and the rows of them all. A hop is unrolled, as TFLite's loops are slow."""
    channels = state.shape[1]
    if frames > HOP_FRAMES:
        by_frame = tuple(ops.reshape(drive, (frames, -1, channels)) for drive in drives)
        state, states = ops.scan(step, state, by_frame)
        return state, _rows(states, channels)
    steps = []
    for frame in zip(*(ops.split(drive, frames) for drive in drives), strict=True):
        steps.append(state := step(state, frame)[0])
    return state, ops.concatenate(steps, axis=0)


def _quiet_dense(units: int) -> Any:
    """It starts small, so that a stack of residual layers needs no normalisation."""
    return Dense(units, kernel_initializer=keras.initializers.VarianceScaling(0.3))


def _rows(values: Any, width: int) -> Any:
    return ops.reshape(values, (-1, width))


def _lagged(rows: Any, frames: int) -> list[Any]:
    """The rows of the frames that are filtered, then of each later frame in turn."""
    each = rows.shape[0] // (frames + LOOKAHEAD_FRAMES)
    return [rows[k * each : (k + frames) * each] for k in range(LOOKAHEAD_FRAMES + 1)]
