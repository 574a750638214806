"""Labelled streams for the vowel finder: vowels, talk and machines, in rooms."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import distractors, filters, levels, microphones, voices
from voxpost_tools.simulation.draws import Random, Source, choose, log_uniform
from voxpost_tools.simulation.editing import excerpt, roughened
from voxpost_tools.simulation.noises import random_noise
from voxpost_tools.simulation.scenes import SOUND_RMS, Acoustics, background, in_room
from voxpost_tools.voice.conditions import BOOTH, FAR, NEAR, varied

HARSH = Acoustics((-12, 3), (5, 30), (0.3, 1.3))
QUIET_HALL = Acoustics((-10, 5), (25, 60), (0.4, 1.0))
ROOMS = (BOOTH, NEAR, FAR, HARSH, QUIET_HALL)
MACHINES: list[Source] = [random_noise, random_noise, distractors.buzz, distractors.tones]
UNTOUCHED_SHARE = 0.15
NOWHERE = slice(0, 0)


class Stream(NamedTuple):
    """`vowel` and `speech` say where those are. Elsewhere is noise, or talk beside a vowel."""

    samples: Floats
    vowel: slice = NOWHERE
    speech: slice = NOWHERE


def vowel_stream(rng: Random, voice: Floats, talk: Floats, noises: Sequence[Path]) -> Stream:
    """At another speed, sometimes cut short, sometimes with `talk` just before and after."""
    voice = varied(rng, voice, rng.lognormal(0, 0.07))
    if rng.random() < 0.1:  # the corpus has few voices this hoarse
        voice = roughened(rng, voice)
    if rng.random() < 0.2:  # a voice that is nearly all first harmonic must not pass for hum
        voice = filters.with_more_bass(voice, rng.uniform(200, 400), log_uniform(rng, 1, 10))
    if rng.random() < 0.2:
        voice = voice[: int(rng.uniform(0.36, 0.6) * RATE)]
    before = after = np.zeros(0, np.float32)
    if len(voice) > 0.8 * RATE and rng.random() < 0.3:
        talk = levels.unit_rms(talk) * voice.std() * rng.uniform(0.2, 1)
        before = np.pad(excerpt(rng, talk, int(0.8 * RATE)), (0, int(rng.uniform(0, 0.3) * RATE)))
        after = np.pad(excerpt(rng, talk, int(0.4 * RATE)), (int(rng.uniform(0, 0.3) * RATE), 0))
    samples, start = _recorded(rng, np.concatenate([before, voice, after]), noises)
    return Stream(samples, vowel=slice(start + len(before), start + len(before) + len(voice)))


def speech_stream(rng: Random, talk: Floats, noises: Sequence[Path]) -> Stream:
    """Slower or faster, and half the time with pauses cut in: a lone word is most like a vowel."""
    talk = varied(rng, talk, rng.uniform(0.8, 1.15))
    if rng.random() < 0.5:
        cuts = np.cumsum(rng.uniform(0.25, 1.5, 60) * RATE).astype(int)
        pieces = np.split(talk, cuts[cuts < len(talk)])
        talk = np.concatenate([np.pad(x, (0, int(rng.uniform(0.2, 0.7) * RATE))) for x in pieces])
    samples, start = _recorded(rng, talk, noises)
    return Stream(samples, speech=slice(start, start + len(talk)))


def machine_stream(rng: Random, noises: Sequence[Path]) -> Stream:
    count, is_background = int(rng.uniform(0.4, 3) * RATE), rng.random() < 1 / 3
    sound = background(rng, count, noises) if is_background else choose(rng, MACHINES)(rng, count)
    return Stream(_recorded(rng, sound, noises)[0])


def synthetic_voice(rng: Random) -> Floats:
    """A vowel from 60 to 600 Hz: hoarse, healthy, or as regular as a test signal."""
    seconds, pitch_hz = rng.uniform(0.5, 2.5), log_uniform(rng, 58, 615)
    if rng.random() < 0.4:
        return voices.regular_vowel(rng, seconds, pitch_hz)
    roughness, breath_db = log_uniform(rng, 0.1, 20), rng.uniform(-45, 0)
    return voices.rough_vowel(rng, seconds, pitch_hz, roughness, breath_db)


def _recorded(rng: Random, sound: Floats, noises: Sequence[Path]) -> tuple[Floats, int]:
    """The samples, and where `sound` starts in them. Some begin at once, as a trimmed file does."""
    if rng.random() < UNTOUCHED_SHARE:
        start = int(rng.choice([0, int(rng.integers(RATE // 4))]))
        return np.pad(SOUND_RMS * levels.unit_rms(sound), (start, RATE // 3)), start
    samples, span = in_room(rng, sound, choose(rng, ROOMS), noises)
    skipped = span.start if rng.random() < 0.1 else int(rng.integers(span.start // 2))
    return microphones.through_microphone(rng, samples[skipped:]), span.start - skipped
