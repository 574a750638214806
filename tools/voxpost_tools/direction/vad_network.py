"""The VAD's network: an embedding of each hop, and a classifier of the last few embeddings."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from voxpost.base.arrays import Floats
from voxpost.direction.beam import BINS_HZ
from voxpost.direction.vad import KIND, Vad
from voxpost.inference.model import Model
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, VAD_BIN_ROWS, VAD_ROWS
from voxpost_tools import export
from voxpost_tools.direction.examples import STEP, Table
from voxpost_tools.direction.fitting import fit
from voxpost_tools.direction.vad_examples import NO_SPEECH, SPEECH
from voxpost_tools.simulation.array_scenes import SCENE_HOPS
from voxpost_tools.tables import markdown_table

EMBEDDING_SIZE, CONTEXT_HOPS = 64, 8
BASS_BANDS = 12
PITCHES, COMB_BANDS = 64, 24
#: Calling a machine a talker costs this many times as much as missing a hop of speech.
FALSE_ALARM_COST = 2.0


class TrainableVad:
    """Trained on whole scenes, so that each hop is embedded once, and exported a hop at a time."""

    def __init__(self) -> None:
        self._encode = _encoder()
        hidden = [layers.Dense(units, "relu") for units in (80, 32)]
        self._classify = keras.Sequential([*hidden, layers.Dense(1)])
        hop = keras.Input((VAD_ROWS, BANDS), 1, name="a_hop")
        past = keras.Input((CONTEXT_HOPS - 1, EMBEDDING_SIZE), 1, name="b_past")
        embedding = self._encode(hop)
        log_odds = self._classify(layers.Concatenate()([layers.Reshape((-1,))(past), embedding]))
        self.model = keras.Model([hop, past], [log_odds, embedding], name="speech")

    def fit(self, table: Table, epochs: int) -> None:
        fit(self.model, self._loss, table, epochs=epochs, batch=16, rate=0.004, decay=0.1)

    def save(self, path: Path, table: Table, *, overwrite: bool) -> None:
        """As int8, calibrated on the table."""
        samples = []
        for steps, active in zip(table["features"][:100], table["active"], strict=False):
            features = (steps * STEP).astype(np.float32)
            embeddings = np.asarray(self._encode(features)) * active[:, None]
            for hop in np.flatnonzero(active[CONTEXT_HOPS:])[::3] + CONTEXT_HOPS:
                past = embeddings[hop + 1 - CONTEXT_HOPS : hop]
                samples.append([features[None, hop], past[None]])
        export.save_model(path, export.to_int8(self.model, samples), KIND, overwrite=overwrite)

    def _log_odds(self, features: Any, active: Any) -> Any:
        """Of each active hop, in the order of `tf.where(active)`."""
        live = tf.where(active > 0)
        embeddings = self._encode(tf.gather_nd(features, live) * STEP, training=True)
        embeddings = tf.scatter_nd(live, embeddings, (len(active), SCENE_HOPS, EMBEDDING_SIZE))
        padded = tf.pad(embeddings, [(0, 0), (CONTEXT_HOPS - 1, 0), (0, 0)])
        context = tf.concat([padded[:, at : at + SCENE_HOPS] for at in range(CONTEXT_HOPS)], 2)
        return self._classify(tf.gather_nd(context, live))[:, 0]

    def _loss(self, batch: dict[str, Any]) -> Any:
        log_odds = self._log_odds(batch["features"], batch["active"])
        labels = tf.boolean_mask(batch["labels"], batch["active"] > 0)
        missed = tf.where(labels == SPEECH, tf.nn.softplus(-log_odds), 0)
        false = tf.where(labels == NO_SPEECH, tf.nn.softplus(log_odds), 0)
        return tf.reduce_mean(missed + FALSE_ALARM_COST * false)


def score(path: Path, table: Table) -> str:
    """Single hops through the saved model."""
    model, log_odds = Model(path), []
    for scene, active in zip(table["features"], table["active"], strict=True):
        vad, hops = Vad(model), zip((scene * STEP).astype(np.float32), active, strict=True)
        log_odds.append([vad.classify(hop if is_active else None) for hop, is_active in hops])
    speech, other = (np.array(log_odds)[table["labels"] == kind] for kind in (SPEECH, NO_SPEECH))
    rows = [(at, f"{np.mean(speech > at):.1%}", f"{np.mean(other > at):.2%}") for at in (-2, 0, 2)]
    return markdown_table(("log-odds above", "hops of speech", "other hops"), rows)


def _encoder() -> Any:
    """One branch convolves along frequency, one looks closer at the bass, one goes along pitch."""

    def convolve(x: Any, filters: int, size: int, stride: int) -> Any:
        x = layers.Conv2D(filters, (1, size), (1, stride), "same", use_bias=False)(x)
        return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))

    rows = VAD_BIN_ROWS // BINS_PER_BAND
    hop = keras.Input((VAD_ROWS, BANDS))
    spectrum = layers.Reshape((1, BANDS, VAD_ROWS))(layers.Permute((2, 1))(hop))
    bass = convolve(convolve(spectrum[:, :, :BASS_BANDS], 48, 3, 1), 24, 3, 2)
    for filters, size in ((32, 4), (40, 3), (24, 3)):
        spectrum = convolve(spectrum, filters, size, 2)
    combs = layers.Dense(PITCHES, use_bias=False, trainable=False)
    pitch = combs(layers.Reshape((rows, -1))(hop[:, :VAD_BIN_ROWS, :COMB_BANDS]))
    combs.set_weights([_combs()])
    pitch = layers.Reshape((1, PITCHES, rows))(layers.Permute((2, 1))(pitch))
    pitch = convolve(convolve(pitch, 32, 6, 2), 40, 3, 2)
    # The strongest response in each quarter of the range of pitch.
    pitch = layers.MaxPooling2D((1, PITCHES // 16))(pitch)
    both = ops.concatenate([layers.Reshape((-1,))(x) for x in (spectrum, bass, pitch)], 1)
    return keras.Model(hop, layers.ReLU(max_value=6)(layers.Dense(EMBEDDING_SIZE)(both)))


def _combs() -> Floats:
    """For each pitch, weights that rise on its first harmonics and dip between them."""
    harmonics = BINS_HZ[:COMB_BANDS].T.reshape(-1, 1) / np.geomspace(70, 480, PITCHES)
    taper = np.exp(-((harmonics / 9) ** 2)) * np.clip(2 * harmonics - 0.5, 0, 1)
    combs = taper * np.cos(2 * np.pi * harmonics)
    combs -= taper * combs.sum(axis=0) / taper.sum(axis=0)
    return np.asarray(combs / np.linalg.norm(combs, axis=0))
