"""Which speech and noises the denoiser is trained on, and how they are mixed."""

from collections.abc import Sequence

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import distractors, editing, noises, scenes
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.filters import Colouring, filtered, high_cut
from voxpost_tools.simulation.levels import amplitude, faded, unit_rms
from voxpost_tools.simulation.sources import Sources, load

SPEECH_COLOURING, NOISE_COLOURING = Colouring(2.4, (-1.5, 1.5)), Colouring(4, (-2.5, 2.5))
BAND_LIMITS_HZ, BAND_LIMIT_ORDER = (3800, 4000, 5500, 7000), 200


def mixture(rng: Random, sources: Sources, bank: Sequence[Floats], samples: int) -> Floats:
    """(clean, noisy), given a bank of noises from `random_noise`."""
    clean, noise = random_speech(rng, sources, samples), np.zeros(samples, np.float32)
    for gain_db in (0, *rng.uniform(-20, 0, rng.integers(3))):
        noise += amplitude(gain_db) * editing.excerpt(rng, choose(rng, bank), samples)
    noise = np.asarray(unit_rms(NOISE_COLOURING.apply(rng, noise)))
    if rng.random() < 0.35:
        noise += amplitude(rng.uniform(-12, 10)) * noises.rumble(rng, samples)
    if rng.random() < 0.08:  # a machine starts or stops
        noise[rng.integers(samples) :] *= amplitude(rng.uniform(-20, 12))
    snr_db = rng.uniform(-3, 20) if rng.random() < 0.85 else rng.uniform(20, 70)
    clean *= rng.random() > 0.02
    pair = np.stack([clean, clean + amplitude(-snr_db) * noise])
    if rng.random() < 0.08:  # recorded at a low rate, or through a lossy codec
        limit_hz = choose(rng, BAND_LIMITS_HZ)
        return filtered(pair, lambda hertz: high_cut(hertz, limit_hz, BAND_LIMIT_ORDER))
    return pair


def random_speech(rng: Random, sources: Sources, samples: int) -> Floats:
    """One talker, with pauses, at another pitch and pace and through another microphone."""
    utterances = sources.vowels() if rng.random() < 0.04 else sources.random_talker(rng)
    speed = log_uniform(rng, 0.82, 1.25)
    parts: list[Floats] = [np.zeros(int(rng.uniform(0, 1.2) * RATE) * (rng.random() < 0.8), "f")]
    while sum(map(len, parts)) < samples * speed + 2:
        utterance = load(choose(rng, utterances).path)
        length = min(len(utterance), int(rng.uniform(1.5, 7) * RATE))
        parts.append(faded(editing.excerpt(rng, utterance, length)) * amplitude(rng.uniform(-3, 3)))
        parts.append(np.zeros(int(rng.exponential(0.7) * RATE), np.float32))
    talk = editing.at_speed(np.concatenate(parts)[: int(samples * speed) + 2], speed)[:samples]
    speech = SPEECH_COLOURING.apply(rng, talk)
    return unit_rms(scenes.with_echo(rng, speech, (0, 18)) if rng.random() < 0.15 else speech)


def random_noise(rng: Random, sources: Sources, samples: int) -> Floats:
    kind = rng.random()
    if kind < 0.36:
        recording = load(choose(rng, list(sources.noises().values())))
        noise = editing.looped_excerpt(rng, recording, samples, log_uniform(rng, 0.6, 1.65))
        return unit_rms(noise[::-1] if rng.random() < 0.15 else noise)
    if kind < 0.56:
        return babble(rng, sources, samples, int(rng.integers(4, 11)))
    if kind < 0.76:
        return unit_rms(scenes.with_echo(rng, noises.random_noise(rng, samples), (-10, 15)))
    if kind < 0.94:
        return noises.traffic(rng, samples)
    tune = choose(rng, (distractors.beeps, distractors.notes, distractors.squeaks))(rng, samples)
    noise = unit_rms(tune) + rng.uniform(0.04, 1) * noises.coloured(rng, samples)
    return unit_rms(scenes.with_echo(rng, noise, (-10, 10)))


def babble(rng: Random, sources: Sources, samples: int, talkers: int) -> Floats:
    voices = [rng.lognormal(0, 0.3) * random_speech(rng, sources, samples) for _ in range(talkers)]
    return unit_rms(scenes.with_echo(rng, np.sum(voices, axis=0), (-12, 0)))
