"""How voices and noises are mixed into the scenes that the denoiser is trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost_tools.denoising.corpora import Material
from voxpost_tools.denoising.soundscapes import soundscape
from voxpost_tools.denoising.talkers import abrupt_voice, random_voice
from voxpost_tools.simulation import noises
from voxpost_tools.simulation.draws import Random, choose, log_uniform
from voxpost_tools.simulation.filters import filtered, high_cut
from voxpost_tools.simulation.levels import amplitude, faded

BAND_LIMITS_HZ, BAND_LIMIT_ORDER = (3800, 4000, 5500, 7000, 7600), 200
UNUSUAL_SHARE = 0.24  # of voices: hoarse, breathy, whispered or sung
CLEAN_DB = 35  # from this SNR up, a recording is to be left as it is
RUMBLE_HZ, FAINT_DB = 45, -20


class Mixture(NamedTuple):
    """`level` is the talker's at each sample, so that a soft voice can count as much as a loud."""

    clean: Floats
    noisy: Floats
    level: Floats


def mixture(rng: Random, material: Material, bank: Sequence[Floats], samples: int) -> Mixture:
    unusual = rng.random() < UNUSUAL_SHARE
    voice, snr_db = random_voice(rng, material, samples, unusual=unusual), _random_snr_db(rng)
    if unusual and rng.random() < 0.5:  # in a quiet room, it must not be taken for the noise
        snr_db = rng.uniform(18, 55)
    return _mixed(rng, voice, soundscape(rng, material.noise, bank, samples), snr_db)


def opening(rng: Random, material: Material, bank: Sequence[Floats], samples: int) -> Mixture:
    """The start of a recording that was cut close to an unusual voice."""
    voice, snr_db = abrupt_voice(rng, material, samples), rng.uniform(10, 60)
    return _mixed(rng, voice, soundscape(rng, material.noise, bank, samples), snr_db)


def _mixed(rng: Random, voice: Floats, noise: Floats, snr_db: float) -> Mixture:
    samples, noise = len(voice), amplitude(-snr_db) * noise
    level = np.ones(samples, np.float32)
    if rng.random() < 0.08:
        voice, level = _with_a_jump(rng, voice)
        noise *= level if rng.random() < 0.3 else level.min()
    # What the voice's own recording has down there is noise too, unless all of it is faint.
    clean = filtered(voice, lambda hertz: 1 - high_cut(hertz, RUMBLE_HZ, 6))
    if snr_db >= CLEAN_DB and (voice - clean).std() < amplitude(FAINT_DB) * voice.std():
        rumble = amplitude(rng.uniform(-55, FAINT_DB)) * level * noises.rumble(rng, samples)
        clean = voice = voice + rumble
    sounds = np.stack([clean, voice, noise])
    sounds[:2] *= rng.random() > 0.02
    if rng.random() < 0.02:  # a mute, which the runtime cuts to under three hops
        sounds[..., rng.integers(samples) :][..., : rng.integers(3 * HOP_SAMPLES)] = 0
    clean, voice, noise = _band_limited(rng, sounds)
    return Mixture(clean, voice + noise, level)


def _random_snr_db(rng: Random) -> float:
    kind = rng.random()
    low, high = (-4, 20) if kind < 0.82 else (20, CLEAN_DB) if kind < 0.92 else (CLEAN_DB, 80)
    return rng.uniform(low, high)


def _with_a_jump(rng: Random, voice: Floats) -> tuple[Floats, Floats]:
    """After a short pause the voice is much softer, or now and then louder."""
    start, pause = int(rng.uniform(0.25, 0.65) * len(voice)), RATE // 10
    level = np.ones(len(voice), np.float32)
    softer = slice(start, None) if rng.random() < 0.8 else slice(start)
    level[softer] = amplitude(rng.uniform(-40, -10))
    parts = [faded(voice[: start - pause], 0), np.zeros(2 * pause, "f4")]
    return np.concatenate([*parts, faded(voice[start + pause :])]) * level, level


def _band_limited(rng: Random, sounds: Floats) -> Floats:
    """At times (clean, voice, noise) were recorded at a low rate, or came down a telephone line."""
    kind = rng.random()
    if kind < 0.08:
        limit_hz = choose(rng, BAND_LIMITS_HZ)
        return filtered(sounds, lambda hertz: high_cut(hertz, limit_hz, BAND_LIMIT_ORDER))
    if kind < 0.14:
        low_hz, high_hz = rng.uniform(180, 420), rng.uniform(3000, 3900)
        order, rows = int(log_uniform(rng, 3, 40)), slice(None if rng.random() < 0.6 else 2)
        sounds[rows] = filtered(
            sounds[rows],
            lambda hz: high_cut(hz, high_hz, order) * (1 - high_cut(hz, low_hz, order)),
        )
        sounds[2] += amplitude(rng.uniform(-90, -45)) * rng.standard_normal(sounds.shape[1], "f4")
    return sounds
