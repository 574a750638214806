"""Cutting recordings and changing their speed, so that little data goes far."""

import numpy as np
from scipy import signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice.waver import retimed
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.levels import swell, wander

#: In an utterance at unit RMS, an excerpt this loud is words and not a pause.
WORDS_RMS = 0.8
#: Speeds are rounded down to one part in this many, so a sound never comes out short.
SPEED_STEPS = 200


def excerpt(rng: Random, sound: Floats, samples: int) -> Floats:
    """A sound that is too short is repeated."""
    return np.resize(sound[rng.integers(max(len(sound) - samples, 1)) :][:samples], samples)


def looped_excerpt(rng: Random, sound: Floats, samples: int, speed: float = 1.0) -> Floats:
    """Starts anywhere, and goes on from the sound's start when it reaches the end."""
    places = np.arange(int(samples * speed) + 2) + rng.integers(len(sound))
    return at_speed(sound.take(places, mode="wrap"), speed)[:samples]


def loud_excerpt(rng: Random, speech: Floats, samples: int) -> Floats:
    """Words from an utterance at unit RMS, or all of it if it is shorter."""
    length = min(samples, len(speech))
    excerpts = [speech[at : at + length] for at in rng.integers(len(speech) - length + 1, size=8)]
    loud = (each for each in excerpts if each.std() > WORDS_RMS)
    return next(loud, max(excerpts, key=lambda each: each[::8].std()))


def at_speed(sound: Floats, speed: float) -> Floats:
    """Pitch, formants and pace change together, which makes another speaker of a voice."""
    return np.asarray(signal.resample_poly(sound, SPEED_STEPS, int(SPEED_STEPS * speed)))


def period_doubled(voice: Floats, pitch_hz: Floats, depth: float) -> Floats:
    """Diplophonia: every other cycle is weakened by the share `depth`. The pitch is by sample."""
    alternation = np.tanh(3 * np.sin(np.pi * np.cumsum(pitch_hz / RATE)))
    return np.asarray(voice * (1 - depth * (1 + alternation) / 2), np.float32)


def roughened(rng: Random, voice: Floats) -> Floats:
    """A hoarser voice: an unsteady speed smears its harmonics, and its level is unsteady too."""
    speeds = 1 + rng.uniform(0, 0.1) * wander(rng, len(voice), 200)
    speeds += rng.uniform(0, 0.04) * wander(rng, len(voice), 12)
    smeared = np.interp(np.cumsum(speeds), np.arange(len(voice)), voice)
    return np.asarray(smeared * swell(rng, len(voice), (0, 2.6), (14, 14)), np.float32)


def with_vibrato(voice: Floats, rate_hz: float, cents: float) -> Floats:
    """The pitch swings by `cents` to either side."""
    swing = np.sin(2 * np.pi * rate_hz * np.arange(len(voice)) / RATE)
    return retimed(voice, np.cumsum(2 ** (cents / 1200 * swing)))
