"""Scenes for the speech detector, with each hop labelled from the simulation's own parts."""

from functools import partial

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.noise_tracker import NoiseTracker
from voxpost.direction.vad import FEATURE_ROWS, VadFeatures
from voxpost.kernels.spatial import BANDS
from voxpost_tools.direction import examples
from voxpost_tools.direction.examples import SCENES_A_VENUE, Setting, Table, as_steps
from voxpost_tools.direction.scenes import SCENE_HOPS, SCENE_SAMPLES, Director, as_hops, unit_level

TALKER_SHARE = 0.55
SPEECH, NO_SPEECH, UNCLEAR = 1, 0, -1


def detector_examples(setting: Setting, scenes: int) -> Table:
    return examples.simulate(partial(_venue, setting), scenes, seed=2)


def _venue(setting: Setting, seed: tuple[int, int]) -> Table:
    # The detector hears means over microphones, which change little past a few of them.
    director = setting.director(seed, most_microphones=(2, 3, 4, 4, 6, 8)[seed[1] % 6])
    return examples.stacked([_example(director) for _ in range(SCENES_A_VENUE)])


def _example(director: Director) -> Table:
    rng = director.venue.rng
    heard, labels = (_talker if rng.random() < TALKER_SHARE else _machines)(director)
    if rng.random() < 0.15:  # a file that ends, and is filled out with silence
        end = rng.integers(SCENE_SAMPLES * 3 // 4, SCENE_SAMPLES)
        heard[:, end:] = 0
        labels[end // HOP_SAMPLES :] = np.minimum(-labels[end // HOP_SAMPLES :], 0)
    if rng.random() < 0.06:  # one microphone, or one signal on every channel
        heard = heard[[0] * rng.choice([1, len(heard)])]
    noise_tracker, describe = NoiseTracker(len(heard)), VadFeatures()
    features = np.zeros((SCENE_HOPS, FEATURE_ROWS, BANDS), np.float32)
    # After a false alarm the background goes unlearned, and the detector has to recover.
    stuck_from = int(rng.integers(SCENE_HOPS)) if rng.random() < 0.25 else SCENE_HOPS
    for hop, samples in enumerate(as_hops(heard * 10 ** rng.uniform(-3, -1))):
        spectra = noise_tracker.stft(samples)
        if (described := describe(spectra, noise_tracker.background)) is not None:
            features[hop] = described
        if labels[hop] == SPEECH:
            noise_tracker.add_speech(spectra)
        else:
            noise_tracker.add_noise(spectra, learn=hop < stuck_from)
    return {
        "features": as_steps(features),
        "stirring": np.asarray(features.any(axis=(1, 2))),
        "labels": labels,
    }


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
        heard += venue.hiss() * 10 ** (
            rng.uniform(-0.7, 0.2) if rng.random() < 0.2 else rng.uniform(-3, -0.7)
        )
    return heard, np.full(SCENE_HOPS, NO_SPEECH, np.int8)


def _hop_powers(sound: Floats) -> Floats:
    powers: Floats = np.square(sound.reshape(-1, SCENE_HOPS, HOP_SAMPLES)).mean(axis=(0, 2))
    return powers
