"""Labelled streams for the vowel finder: vowels, talk and other sounds, in rooms."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation import distractors, levels, microphones
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.editing import excerpt
from voxpost_tools.simulation.scenes import SOUND_RMS, Acoustics, background, in_room
from voxpost_tools.voice import held_sounds
from voxpost_tools.voice.conditions import BOOTH, FAR, NEAR, varied
from voxpost_tools.voice.held_sounds import Material

HARSH = Acoustics((-12, 3), (5, 30), (0.3, 1.3))
QUIET_HALL = Acoustics((-10, 5), (25, 60), (0.4, 1.0))
ROOMS = (BOOTH, NEAR, FAR, HARSH, QUIET_HALL)
UNTOUCHED_SHARE = 0.2
LONGEST_VOWEL_SAMPLES, TALK_SAMPLES = 2 * RATE, 8 * RATE
NOWHERE = slice(0, 0)


class Stream(NamedTuple):
    """`vowel` and `speech` say where those are. Elsewhere is noise, or talk beside a vowel."""

    samples: Floats
    vowel: slice = NOWHERE
    speech: slice = NOWHERE


def vowel_stream(rng: Random, material: Material, voice: Floats) -> Stream:
    """At times cut short, with a dip, with another sound over it, or with talk on each side."""
    longest = int(rng.uniform(0.36, 0.6) * RATE) if rng.random() < 0.2 else LONGEST_VOWEL_SAMPLES
    voice = varied(rng, excerpt(rng, voice, min(len(voice), longest)), 1)
    if len(voice) > RATE and rng.random() < 0.15:
        voice = _with_dip(rng, voice)
    if rng.random() < 0.15:  # it must be found, for the gate to say what spoiled it
        other = held_sounds.intruder(rng, material, len(voice), is_voice=rng.random() < 0.7)
        voice = voice + other * voice.std() * levels.amplitude(-rng.uniform(3, 15))
    before = after = np.zeros(0, np.float32)
    if len(voice) > 0.8 * RATE and rng.random() < 0.25:
        talk = held_sounds.talk(rng, material, RATE) * voice.std() * rng.uniform(0.2, 1)
        before = np.pad(talk[: int(0.8 * RATE)], (0, int(rng.uniform(0, 0.3) * RATE)))
        after = np.pad(talk[-int(0.4 * RATE) :], (int(rng.uniform(0, 0.3) * RATE), 0))
    samples, start = _recorded(rng, material, np.concatenate([before, voice, after]))
    return Stream(samples, vowel=slice(start + len(before), start + len(before) + len(voice)))


def speech_stream(rng: Random, material: Material, talk: Floats) -> Stream:
    """Slower or faster, and half the time with pauses cut in: a lone word is most like a vowel."""
    talk = varied(rng, excerpt(rng, talk, min(len(talk), TALK_SAMPLES)), rng.uniform(0.8, 1.15))
    if rng.random() < 0.5:
        cuts = np.cumsum(rng.uniform(0.25, 1.5, 60) * RATE).astype(int)
        pieces = np.split(talk, cuts[cuts < len(talk)])
        talk = np.concatenate([np.pad(x, (0, int(rng.uniform(0.2, 0.7) * RATE))) for x in pieces])
    samples, start = _recorded(rng, material, talk)
    return Stream(samples, speech=slice(start, start + len(talk)))


def other_stream(rng: Random, material: Material) -> Stream:
    count, kind = int(rng.uniform(0.4, 3) * RATE), rng.random()
    if kind < 0.15:
        sound = background(rng, count, material.surroundings.noises)
    elif kind < 0.25:
        sound = choose(rng, distractors.DISTRACTORS)(rng, count)
    else:
        sound = (held_sounds.noise if kind < 0.6 else held_sounds.no_voice)(rng, material, count)
    return Stream(_recorded(rng, material, sound)[0])


def _with_dip(rng: Random, voice: Floats) -> Floats:
    places_s = np.arange(len(voice)) / RATE - rng.uniform(0.5, len(voice) / RATE - 0.4)
    dip_db = rng.uniform(6, 22) * np.exp(-((places_s / rng.uniform(0.05, 0.3)) ** 2))
    return np.asarray(voice * 10 ** (-dip_db / 20), np.float32)


def _recorded(rng: Random, material: Material, sound: Floats) -> tuple[Floats, int]:
    """The samples, and where `sound` starts in them. Some begin at once, as a trimmed file does."""
    if rng.random() < UNTOUCHED_SHARE:
        start = int(rng.choice([0, int(rng.integers(RATE // 4))]))
        return np.pad(SOUND_RMS * levels.unit_rms(sound), (start, RATE // 3)), start
    noises, rooms, measured = material.surroundings
    samples, span = in_room(rng, sound, choose(rng, ROOMS), noises, rooms)
    skipped = span.start if rng.random() < 0.1 else int(rng.integers(span.start // 2))
    heard = microphones.through_any_microphone(
        rng, samples[skipped:], measured * (rng.random() < 0.5)
    )
    return heard, span.start - skipped
