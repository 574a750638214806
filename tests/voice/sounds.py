"""Synthetic sounds for the voice tests."""

from functools import cache

import numpy as np

from voxpost.base.timing import RATE
from voxpost_tools.simulation import voices

LEVEL = 0.05


@cache
def vowel(seconds=1.0, pitch_hz=130.0, **roughness):
    return LEVEL * voices.vowel(np.random.default_rng(1), seconds, pitch_hz, **roughness)


def hoarse_vowel(seconds=1.0):
    return vowel(seconds, 150.0, jitter=0.03, shimmer=0.15, breath_db=-8.0)


@cache
def talk(seconds=3.0):
    return LEVEL * voices.speech(np.random.default_rng(2), seconds)


def quiet(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def hiss(count, snr_db):
    noise = np.random.default_rng(3).standard_normal(count, np.float32)
    return noise * np.float32(LEVEL * 10 ** (-snr_db / 20))


def in_room(*sounds, snr_db=35):
    """One after another, with 0.8 s of room before and 0.5 s after."""
    samples = np.concatenate([quiet(0.8), *sounds, quiet(0.5)]).astype(np.float32)
    return samples + hiss(len(samples), snr_db)


def tone(hertz, seconds=1.5):
    return (LEVEL * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)).astype(np.float32)


def hum(hertz):
    return sum(tone(hertz * order) / order for order in range(1, 12))
