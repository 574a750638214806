"""Scenes for the VAD, with each hop labelled from the simulation's own parts."""

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.noise_tracker import NoiseTracker
from voxpost.direction.vad import VadFeatures
from voxpost.kernels.spatial import BANDS, VAD_ROWS
from voxpost_tools.direction.examples import SceneOptions, Table, as_steps, simulate
from voxpost_tools.direction.sounds import random_voice
from voxpost_tools.simulation.array_scenes import SCENE_HOPS, SCENE_SAMPLES, ArrayRoom
from voxpost_tools.simulation.levels import amplitude, unit_rms
from voxpost_tools.simulation.sources import Sources

TALKER_SHARE = 0.55
SPEECH, NO_SPEECH, UNCLEAR = 1, 0, -1


def vad_examples(sources: Sources, scenes: int) -> Table:
    # The features are means over microphones, which change little past a few of them.
    options = SceneOptions(sources, most_microphones=(2, 3, 4, 4, 6, 8))
    return simulate(_rows, options, scenes, seed=2)


def _rows(room: ArrayRoom, sources: Sources) -> list[Table]:
    """`active` marks the hops that rise above the background; the others have no features."""
    rng = room.rng
    samples, labels = _talker(room, sources) if rng.random() < TALKER_SHARE else _machines(room)
    if rng.random() < 0.15:  # a file that ends, and is filled out with silence
        end = rng.integers(SCENE_SAMPLES * 3 // 4, SCENE_SAMPLES)
        samples[:, end:] = 0
        labels[end // HOP_SAMPLES :] = np.minimum(-labels[end // HOP_SAMPLES :], 0)
    if rng.random() < 0.06:  # one microphone, or one signal on every channel
        samples = samples[[0] * rng.choice([1, len(samples)])]
    noise_tracker, extract = NoiseTracker(len(samples)), VadFeatures()
    features = np.zeros((SCENE_HOPS, VAD_ROWS, BANDS), np.float32)
    # After a false alarm the background goes unlearned, and the VAD has to recover.
    stuck_from = int(rng.integers(SCENE_HOPS)) if rng.random() < 0.25 else SCENE_HOPS
    for hop, spectra in enumerate(map(noise_tracker.stft, room.hops(samples))):
        if (extracted := extract(spectra, noise_tracker.background)) is not None:
            features[hop] = extracted
        if labels[hop] == SPEECH:
            noise_tracker.add_speech(spectra)
        else:
            noise_tracker.add_noise(spectra, learn=hop < stuck_from)
    active = np.asarray(features.any(axis=(1, 2)))
    return [{"features": as_steps(features), "active": active, "labels": labels}]


def _talker(room: ArrayRoom, sources: Sources) -> tuple[Floats, Array]:
    rng = room.rng
    start_s = 0.0 if rng.random() < 0.15 else rng.uniform(0, 1.3)
    words = random_voice(sources, rng, int(min(rng.uniform(0.4, 2), 1.95 - start_s) * RATE))
    snr_db = None if rng.random() < 0.35 else rng.triangular(-2, 5, 25)
    hiss_snrs_db = (-3, 15) if rng.random() < (0.1 if snr_db else 0.4) else (15, 70)
    scene = room.scene(words, int(start_s * RATE), snr_db, rng.uniform(*hiss_snrs_db))
    scene.talker[:, : int(start_s * RATE)] = 0  # echo that the periodic scene wrapped round
    dry, wet, noise = map(_hop_powers, (scene.voice, scene.talker, scene.noise))
    labels = np.where((wet < 0.03 * noise) | (wet < 0.002), NO_SPEECH, UNCLEAR).astype(np.int8)
    labels[(dry > 0.1) & (wet > 0.2 * noise) & (np.cumsum(dry) > 0.5)] = SPEECH
    return scene.talker + scene.noise, labels


def _machines(room: ArrayRoom) -> tuple[Floats, Array]:
    """One machine, which may be switched on during the scene, and perhaps some that run on."""
    rng, (first, *others) = room.rng, room.shuffled_places()
    samples = unit_rms(room.machines([first]))
    if rng.random() < 0.6:
        since_s = (np.arange(SCENE_SAMPLES) / RATE - rng.uniform(0, 1.5)).astype(np.float32)
        samples *= np.clip(since_s / rng.choice([0.001, 0.05, 0.2, 0.8]), 0, 1)
    if rng.random() < 0.5:
        running = unit_rms(room.machines(others[: rng.integers(1, 4)]))
        samples += amplitude(rng.uniform(-30, 0)) * running
    if rng.random() < 0.9:
        samples += room.hiss(rng.uniform(-14, 4) if rng.random() < 0.2 else rng.uniform(-60, -14))
    return samples, np.full(SCENE_HOPS, NO_SPEECH, np.int8)


def _hop_powers(sound: Floats) -> Floats:
    return np.asarray(np.square(sound.reshape(-1, SCENE_HOPS, HOP_SAMPLES)).mean(axis=(0, 2)))
