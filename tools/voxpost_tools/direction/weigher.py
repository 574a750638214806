"""Trains the perceptron that weighs each bin, so that the weighted maps peak at the talker."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np

from voxpost.arrays import Array, Floats
from voxpost.direction.frontend import WINDOW_HOPS, FrontEnd
from voxpost.direction.geometry import leads_s
from voxpost.direction.spectra import BANDS_HZ, Spectra
from voxpost.kernels import spatial
from voxpost.kernels.spatial import SNAPSHOTS, STEERED, WEIGHER_LAYERS, WEIGHER_SIZE
from voxpost_tools.direction import examples
from voxpost_tools.direction.examples import SCENES_A_VENUE, STEP, Setting, Table, as_steps

#: The true bearing has to beat these others.
RIVALS_DEG = np.array([0, 5, 12, 25, 50, 80, 110, 145, 180, -145, -110, -80, -50, -25, -12, -5])
TOLERANCE_DEG = 2.5
#: Of a window's snapshots, this many are kept.
KEPT_SNAPSHOTS = 96


class RecordingFrontEnd(FrontEnd):
    """Keeps the bins of its window, which the runtime sums away."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.window: deque[tuple[Floats, ...]] = deque(maxlen=WINDOW_HOPS)

    def add(self, spectra: Spectra) -> None:
        super().add(spectra)
        bins = self.bins
        self.window.append((bins.cues.copy(), bins.whitened.copy(), bins.phases.copy()))


def train_weigher(setting: Setting, scenes: int, epochs: int) -> Floats:
    """The perceptron's layers, flattened as the kernel reads them."""
    import keras

    from voxpost_tools.direction.fitting import fit

    table = examples.simulate(partial(_venue, setting), scenes, seed=1)
    sizes = [units for _, units in WEIGHER_LAYERS]
    hidden = [keras.layers.Dense(units, "relu") for units in sizes[:-1]]
    last = keras.layers.Dense(sizes[-1], bias_initializer=keras.initializers.Constant(-1))
    model = keras.Sequential([keras.Input((spatial.CUES,)), *hidden, last], name="weigher")
    fit(model, partial(_loss, model), table, epochs=epochs, batch=8, rate=0.01)
    return np.concatenate([layer.ravel() for layer in model.get_weights()])


def _loss(model: Any, batch: dict[str, Any]) -> Any:
    import tensorflow as tf

    scenes, bins, cues = batch["cues"].shape
    out = tf.reshape(model(tf.reshape(batch["cues"], (-1, cues)) * STEP), (scenes, bins, 2))
    out = tf.transpose(out, (0, 2, 1))
    weights = tf.square(out + tf.sqrt(out * out + 1)) * batch["usable"][:, None]
    maps = tf.linalg.matvec(batch["votes"], weights) * (STEP / 2)
    # Under a square root the weights' total can say how sure the scene is, but cannot run away.
    logits = 0.5 * maps / tf.sqrt(tf.reduce_sum(weights, 2, keepdims=True))
    hits = tf.reduce_sum(tf.nn.softmax(logits) * batch["credit"][:, None], 2)
    return -tf.reduce_mean(tf.math.log(hits + 1e-3))


def _venue(setting: Setting, seed: tuple[int, int]) -> Table:
    director = setting.director(seed)
    rows: list[Table] = []
    venue = director.venue
    while len(rows) < SCENES_A_VENUE:
        scene = examples.talker_scene(director)
        untrained = np.zeros(WEIGHER_SIZE, np.float32)
        *_, (front_end, _) = examples.listen(director, scene, untrained, RecordingFrontEnd)
        assert isinstance(front_end, RecordingFrontEnd)
        if len(front_end.window) * SNAPSHOTS < KEPT_SNAPSHOTS:
            continue
        rivals_deg = scene.place.azimuth_deg + RIVALS_DEG
        leads = leads_s(venue.layout.positions_m, rivals_deg, scene.place.elevation_deg)
        errors_deg = venue.layout.error_deg(rivals_deg, scene.place.azimuth_deg)
        credit = np.exp(-errors_deg / TOLERANCE_DEG).astype(np.float32)
        rows.append({**_bins(front_end, leads, venue.rng), "credit": credit})
    return examples.stacked(rows)


def _bins(front_end: RecordingFrontEnd, leads: Floats, rng: np.random.Generator) -> Table:
    """Each bin's cues, and its vote for each rival in the whitened beam and in GCC-PHAT."""
    kept = rng.permutation(len(front_end.window) * SNAPSHOTS)[:KEPT_SNAPSHOTS]
    cues, whitened, phases = (
        np.concatenate(parts)[kept][..., STEERED] for parts in zip(*front_end.window, strict=True)
    )
    response, count = front_end.mismatch.response, leads.shape[1]
    waves = (
        np.exp(2j * np.pi * BANDS_HZ[STEERED, None, None] * leads).astype(np.complex64) * response
    )
    inverse = spatial.unpack_covariance(front_end.background.model.inverse)[STEERED]
    norms = np.sum((waves.conj() @ inverse) * waves, axis=2, keepdims=True).real.astype("f")
    beam = _steered(waves, whitened) / norms
    gcc = _steered(waves / np.abs(response), phases) / count**2
    votes = (np.stack([beam, gcc]) - 1 / count) * (count / (count - 1))
    return {
        "cues": as_steps(cues.transpose(2, 0, 1).reshape(-1, spatial.CUES).clip(-2, 2)),
        "votes": as_steps(2 * votes.transpose(0, 2, 1, 3).reshape(2, len(RIVALS_DEG), -1)),
        "usable": np.repeat(front_end.steering.usable_bands[STEERED], KEPT_SNAPSHOTS).astype(bool),
    }


def _steered(waves: Array, snapshots: Floats) -> Floats:
    """|a^H x|^2, shaped (bands, rivals, snapshots)."""
    summed = waves.conj() @ (snapshots[:, :, 0] + 1j * snapshots[:, :, 1]).transpose(2, 1, 0)
    power: Floats = summed.real**2 + summed.imag**2
    return power
