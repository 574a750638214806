"""Trains the speech detector: a summary of each hop, and a judge of the last few summaries."""

from functools import partial
from typing import Any

import numpy as np

from voxpost.arrays import Array, Floats
from voxpost.direction.beam import BINS_HZ
from voxpost.direction.hearing import Hearing
from voxpost.direction.speech import FEATURE_ROWS, SpeechFeatures
from voxpost.kernels.spatial import BANDS, PLACES
from voxpost.timing import HOP_SAMPLES, RATE
from voxpost_tools import export
from voxpost_tools.direction import examples
from voxpost_tools.direction.examples import SCENES_A_VENUE, STEP, Setting, Table, as_steps
from voxpost_tools.direction.scenes import SCENE_HOPS, SCENE_SAMPLES, Director, as_hops, unit_level

SUMMARY_SIZE, CONTEXT_HOPS = 40, 6
PITCHES, COMB_BANDS = 64, 24
TALKER_SHARE = 0.55
SPEECH, NO_SPEECH, UNCLEAR = 1, 0, -1
#: Calling a machine a talker costs this many times as much as missing a hop of speech.
FALSE_ALARM_COST = 2.0


def detector_examples(setting: Setting, scenes: int) -> Table:
    return examples.simulate(partial(_venue, setting), scenes, seed=2)


class Detector:
    """Trained on whole scenes, so that each hop is summed up once, and exported a hop at a time."""

    def __init__(self) -> None:
        import keras
        from keras import layers

        self._summarise = _summariser()
        self._judge = keras.Sequential(
            [
                keras.Input((CONTEXT_HOPS * SUMMARY_SIZE,)),
                layers.Dense(48, "relu"),
                layers.Dense(24, "relu"),
                layers.Dense(1),
            ]
        )
        hop = keras.Input((FEATURE_ROWS, BANDS), 1, name="a_hop")
        past = keras.Input((CONTEXT_HOPS - 1, SUMMARY_SIZE), 1, name="b_past")
        summary = self._summarise(hop)
        judged = self._judge(layers.Concatenate()([layers.Reshape((-1,))(past), summary]))
        self.model = keras.Model([hop, past], [judged, summary], name="speech")

    def fit(self, table: Table, epochs: int) -> None:
        from voxpost_tools.direction.fitting import fit

        fit(self.model, self._loss, table, epochs=epochs, batch=16, rate=0.004, weight_decay=0.1)

    def to_int8(self, table: Table) -> bytes:
        samples = []
        for steps, stirring in zip(table["features"][:100], table["stirring"], strict=False):
            features = (steps * STEP).astype(np.float32)
            summaries = np.asarray(self._summarise(features)) * stirring[:, None]
            for hop in np.flatnonzero(stirring[CONTEXT_HOPS:])[::3] + CONTEXT_HOPS:
                samples.append([features[None, hop], summaries[None, hop + 1 - CONTEXT_HOPS : hop]])
        return export.to_int8(self.model, samples)

    def log_odds(self, features: Any, stirring: Any, *, training: bool = False) -> Any:
        """Of each hop that stirs, in the order of `tf.where(stirring)`."""
        import tensorflow as tf

        live = tf.where(stirring > 0)
        summaries = self._summarise(tf.gather_nd(features, live) * STEP, training=training)
        summaries = tf.scatter_nd(live, summaries, (len(stirring), SCENE_HOPS, SUMMARY_SIZE))
        padded = tf.pad(summaries, [(0, 0), (CONTEXT_HOPS - 1, 0), (0, 0)])
        context = tf.concat([padded[:, at : at + SCENE_HOPS] for at in range(CONTEXT_HOPS)], 2)
        return self._judge(tf.gather_nd(context, live))[:, 0]

    def _loss(self, batch: dict[str, Any]) -> Any:
        import tensorflow as tf

        log_odds = self.log_odds(batch["features"], batch["stirring"], training=True)
        labels = tf.boolean_mask(batch["labels"], batch["stirring"] > 0)
        missed = tf.where(labels == SPEECH, tf.nn.softplus(-log_odds), 0)
        false = tf.where(labels == NO_SPEECH, tf.nn.softplus(log_odds), 0)
        return tf.reduce_mean(missed + FALSE_ALARM_COST * false)


def _summariser() -> Any:
    """One branch convolves along frequency, and one along pitch."""
    import keras
    from keras import layers, ops

    def convolve(x: Any, filters: int, size: int, stride: int) -> Any:
        x = layers.Conv2D(filters, (1, size), (1, stride), "same", use_bias=False)(x)
        return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))

    rows = FEATURE_ROWS // PLACES
    hop = keras.Input((FEATURE_ROWS, BANDS))
    spectrum = layers.Reshape((1, BANDS, FEATURE_ROWS))(layers.Permute((2, 1))(hop))
    for filters, size in ((24, 4), (24, 3), (16, 3)):
        spectrum = convolve(spectrum, filters, size, 2)
    combs = layers.Dense(PITCHES, use_bias=False, trainable=False)
    pitch = combs(layers.Reshape((rows, -1))(hop[:, :, :COMB_BANDS]))
    combs.set_weights([_combs()])
    pitch = layers.Reshape((1, PITCHES, rows))(layers.Permute((2, 1))(pitch))
    pitch = convolve(convolve(pitch, 16, 6, 2), 24, 3, 2)
    # The strongest response in each quarter of the range of pitch.
    pitch = layers.MaxPooling2D((1, PITCHES // 16))(pitch)
    both = ops.concatenate([layers.Reshape((-1,))(x) for x in (spectrum, pitch)], 1)
    return keras.Model(hop, layers.ReLU(max_value=6)(layers.Dense(SUMMARY_SIZE)(both)))


def _combs() -> Floats:
    """For each pitch, weights that rise on its first harmonics and dip between them."""
    harmonics = BINS_HZ[:COMB_BANDS].T.reshape(-1, 1) / np.geomspace(70, 480, PITCHES)
    taper = np.exp(-((harmonics / 9) ** 2)) * np.clip(2 * harmonics - 0.5, 0, 1)
    combs = taper * np.cos(2 * np.pi * harmonics)
    combs -= taper * combs.sum(axis=0) / taper.sum(axis=0)
    return np.asarray(combs / np.linalg.norm(combs, axis=0))


def _venue(setting: Setting, seed: tuple[int, int]) -> Table:
    # The detector hears the mean over microphones, which changes little past four of them.
    director = setting.director(seed, most_microphones=(2, 3, 4, 4, 7)[seed[1] % 5])
    return examples.stacked([_example(director) for _ in range(SCENES_A_VENUE)])


def _example(director: Director) -> Table:
    rng = director.venue.rng
    heard, labels = (_talker if rng.random() < TALKER_SHARE else _machines)(director)
    if rng.random() < 0.15:  # a file that ends, and is filled out with silence
        end = rng.integers(SCENE_SAMPLES * 3 // 4, SCENE_SAMPLES)
        heard[:, end:] = 0
        labels[end // HOP_SAMPLES :] = np.minimum(-labels[end // HOP_SAMPLES :], 0)
    hearing, describe = Hearing(len(heard)), SpeechFeatures()
    features = np.zeros((SCENE_HOPS, FEATURE_ROWS, BANDS), np.float32)
    # After a false alarm the background goes unlearned, and the detector has to recover.
    stuck_from = rng.integers(SCENE_HOPS) if rng.random() < 0.25 else SCENE_HOPS
    for hop, samples in enumerate(as_hops(heard * 10 ** rng.uniform(-3, -1))):
        spectra = hearing.analyse(samples)
        if (described := describe(spectra, hearing.background)) is not None:
            features[hop] = described
        if labels[hop] == SPEECH:
            hearing.speech(spectra)
        else:
            hearing.no_speech(spectra, learn=hop < stuck_from)
    return {"features": as_steps(features), "stirring": features.any(axis=(1, 2)), "labels": labels}


def _talker(director: Director) -> tuple[Floats, Array]:
    rng = director.venue.rng
    start_s = 0.0 if rng.random() < 0.15 else rng.uniform(0, 1.3)
    seconds = min(rng.uniform(0.4, 2), 1.95 - start_s)
    snr_db = None if rng.random() < 0.35 else rng.triangular(-2, 5, 25)
    hiss_snr_db = (
        rng.uniform(-3, 15) if rng.random() < (0.1 if snr_db else 0.4) else rng.uniform(15, 70)
    )
    scene = director.scene(int(start_s * RATE), int(seconds * RATE), snr_db, hiss_snr_db)
    talker = scene.talker.copy()
    talker[:, : int(start_s * RATE)] = 0  # the periodic scene's own echo
    voice, echo, noise = (_hop_powers(sound) for sound in (scene.voice, talker, scene.noise))
    loud = (voice > 0.1) & (echo > 0.2 * noise)
    labels = np.where((echo < 0.03 * noise) | (echo < 0.002), NO_SPEECH, UNCLEAR).astype(np.int8)
    labels[loud & (np.cumsum(voice) > 0.5)] = SPEECH
    return talker + scene.noise, labels


def _machines(director: Director) -> tuple[Floats, Array]:
    """Machines that run throughout, and perhaps one that is switched on."""
    venue, rng = director.venue, director.venue.rng
    first, *others = (venue.places[at] for at in rng.permutation(len(venue.places)))
    heard = unit_level(director.machines([first]))
    if rng.random() < 0.6:
        since_s = (np.arange(SCENE_SAMPLES) / RATE - rng.uniform(0, 1.5)).astype(np.float32)
        heard *= np.clip(since_s / rng.choice([0.001, 0.05, 0.2, 0.8]), 0, 1)
    if rng.random() < 0.5:
        heard += unit_level(director.machines(others[: rng.integers(1, 4)])) * 10 ** rng.uniform(
            -1.5, 0
        )
    if rng.random() < 0.9:
        heard += venue.hiss() * 10 ** rng.uniform(-3, -0.3)
    return heard, np.full(SCENE_HOPS, NO_SPEECH, np.int8)


def _hop_powers(sound: Floats) -> Floats:
    powers: Floats = np.square(sound.reshape(-1, SCENE_HOPS, HOP_SAMPLES)).mean(axis=(0, 2))
    return powers
