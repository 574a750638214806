"""Labelled streams for the vowel finder: vowels, talk and machines, heard in rooms."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from voxpost.base.arrays import Floats, Integers
from voxpost.base.timing import RATE
from voxpost_tools.simulation import noises, voices
from voxpost_tools.voice import hearing
from voxpost_tools.voice.hearing import BOOTH, FAR, NEAR, Condition, Random

HARSH = Condition((-12, 3), (5, 30), (0.3, 1.3))
QUIET_HALL = Condition((-10, 5), (25, 60), (0.4, 1.0))
CONDITIONS = (BOOTH, NEAR, FAR, HARSH, QUIET_HALL)
UNTOUCHED_SHARE = 0.15
NOWHERE = slice(0, 0)


class Stream(NamedTuple):
    """`vowel` and `speech` say where those are. Elsewhere is noise, or talk beside a vowel."""

    samples: Floats
    vowel: slice = NOWHERE
    speech: slice = NOWHERE


def vowel_stream(rng: Random, voice: Floats, talk: Floats, data: Path) -> Stream:
    """At another speed, sometimes cut short, sometimes with `talk` just before or after."""
    voice = hearing.restyled(rng, voice, np.exp(rng.normal(0, 0.07)))
    if rng.random() < 0.1:
        voice = _roughened(rng, voice)
    if rng.random() < 0.2:
        voice = _with_more_bass(rng, voice)
    if rng.random() < 0.2:
        voice = voice[: int(rng.uniform(0.36, 0.6) * RATE)]
    before = after = np.zeros(0, np.float32)
    if len(voice) > 0.8 * RATE and rng.random() < 0.3:
        talk = talk / talk.std() * voice.std() * rng.uniform(0.2, 1)
        before = np.pad(_piece(rng, talk, 0.8), (0, int(rng.uniform(0, 0.3) * RATE)))
        after = np.pad(_piece(rng, talk, 0.4), (int(rng.uniform(0, 0.3) * RATE), 0))
    samples, start = _heard(rng, np.concatenate([before, voice, after]), data)
    return Stream(samples, vowel=slice(start + len(before), start + len(before) + len(voice)))


def speech_stream(rng: Random, talk: Floats, data: Path) -> Stream:
    """Slower or faster, and half the time with pauses cut in: a lone word is most like a vowel."""
    talk = hearing.restyled(rng, talk, rng.uniform(0.8, 1.15))
    if rng.random() < 0.5:
        cuts = np.cumsum(rng.uniform(0.25, 1.5, 60) * RATE).astype(int)
        pieces = np.split(talk, cuts[cuts < len(talk)])
        talk = np.concatenate([np.pad(x, (0, int(rng.uniform(0.2, 0.7) * RATE))) for x in pieces])
    samples, start = _heard(rng, talk, data)
    return Stream(samples, speech=slice(start, start + len(talk)))


def machine_stream(rng: Random, data: Path) -> Stream:
    count = int(rng.uniform(0.4, 3) * RATE)
    kind = rng.integers(6)
    if kind < 2:
        sound = hearing.training_noise(rng, count, data)
    elif kind < 4:
        sound = noises.random_noise(rng, count)
    else:
        sound = buzz(rng, count) if kind == 4 else _tones(rng, count)
    return Stream(_heard(rng, sound, data)[0])


def synthetic_voice(rng: Random) -> Floats:
    """A vowel from 60 to 600 Hz: hoarse, healthy, or as regular as a test signal."""
    seconds, pitch_hz = rng.uniform(0.5, 2.5), 58 * 10.6 ** rng.random()
    if rng.random() < 0.4:
        return _resonant_buzz(rng, int(seconds * RATE), pitch_hz)
    roughness = 10 ** rng.uniform(-1, 1.3)
    breath_db = rng.uniform(-45, 0)
    return voices.vowel(
        rng, seconds, pitch_hz, jitter=0.002 * roughness, shimmer=0.012 * roughness,
        breath_db=breath_db,
    )  # fmt: skip


def buzz(rng: Random, count: int, pitch_hz: float | None = None) -> Floats:
    """A machine's harmonics, which fall away with no formants. Mostly at the mains' pitch."""
    mains_hz = float(rng.choice([50, 60, 100, 120]))
    pitch_hz = pitch_hz or (mains_hz if rng.random() < 0.6 else 50 * 10 ** rng.random())
    orders = np.arange(1, rng.choice([3, 6, 10, 20, 200]), rng.choice([1, 1, 2]))
    orders = orders[orders * pitch_hz < RATE / 2]
    gains = rng.lognormal(0, rng.uniform(0, 0.5), len(orders)) / orders ** rng.uniform(0.3, 2)
    return _periodic(gains, orders, np.full(count, pitch_hz))


def _with_more_bass(rng: Random, voice: Floats) -> Floats:
    """A breathy voice, on a room's resonance, is nearly all first harmonic. It is still no hum."""
    bass = signal.lfilter(*signal.butter(2, rng.uniform(200, 400), fs=RATE), voice)
    return np.asarray(voice + 10 ** rng.uniform(0, 1) * bass, np.float32)


def _roughened(rng: Random, voice: Floats) -> Floats:
    """Hoarser than the corpus has many of: its harmonics smeared, and its level unsteady."""
    places = np.arange(len(voice))

    def wander(rate_hz: float) -> Floats:
        knots = rng.standard_normal(int(len(voice) / RATE * rate_hz) + 2)
        return np.asarray(np.interp(places, np.linspace(0, len(voice), len(knots)), knots))

    speeds = 1 + rng.uniform(0, 0.1) * wander(200) + rng.uniform(0, 0.04) * wander(12)
    smeared = np.interp(np.cumsum(speeds), places, voice)
    return np.asarray(smeared * np.exp(rng.uniform(0, 0.3) * wander(14)), np.float32)


def _resonant_buzz(rng: Random, count: int, pitch_hz: float) -> Floats:
    orders = np.arange(1, int(RATE / 2.05 / pitch_hz) + 1)
    wobble = np.sin(2 * np.pi * rng.uniform(3, 7) * np.arange(count) / RATE)
    pitches_hz = pitch_hz * (1 + rng.choice([0.0, 0.002, 0.01, 0.025]) * wobble)
    source = _periodic(orders ** -rng.uniform(0, 1.3), orders, pitches_hz)
    source += source.std() * 10 ** rng.uniform(-4, -1) * rng.standard_normal(count)
    formants_hz = rng.uniform([600, 1050, 2300, 3300], [950, 1450, 3000, 4000])
    widths_hz = rng.uniform(0.7, 1.7) * np.array([80, 90, 130, 200])
    poles = np.exp(np.pi * (2j * formants_hz - widths_hz) / RATE)[: rng.choice([3, 4])]
    sound = signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source)
    return np.asarray(sound / sound.std(), np.float32)


def _tones(rng: Random, count: int) -> Floats:
    """One tone or two, as of an alarm, perhaps gliding."""
    glide = np.linspace(1, 1 + rng.choice([0.0, 0.0, 0.02, -0.3]), count)
    pitches_hz = 80 * 40 ** rng.random(rng.choice([1, 1, 2]))
    return np.asarray(sum(_periodic(np.ones(1), np.ones(1, int), hz * glide) for hz in pitches_hz))


def _periodic(gains: Floats, orders: Integers, pitches_hz: Floats) -> Floats:
    spectrum = np.zeros(4097)
    spectrum[orders] = gains
    cycle = np.fft.irfft(spectrum * -1j) * len(spectrum)
    places = np.cumsum(pitches_hz / RATE) % 1 * len(cycle)
    return np.interp(places, np.arange(len(cycle) + 1), np.r_[cycle, cycle[0]]).astype(np.float32)


def _heard(rng: Random, sound: Floats, data: Path) -> tuple[Floats, int]:
    """The samples, and where `sound` starts in them. Some begin at once, as a trimmed file does."""
    if rng.random() < UNTOUCHED_SHARE:
        start = int(rng.choice([0, int(rng.integers(RATE // 4))]))
        return np.pad(sound / (20 * sound.std()), (start, RATE // 3)), start
    samples, place = hearing.hear(rng, sound, CONDITIONS[rng.integers(len(CONDITIONS))], data)
    skipped = place.start if rng.random() < 0.1 else int(rng.integers(place.start // 2))
    return hearing.through_microphone(rng, samples[skipped:]), place.start - skipped


def _piece(rng: Random, talk: Floats, seconds: float) -> Floats:
    start = rng.integers(max(len(talk) - int(seconds * RATE), 1))
    return talk[start : start + int(seconds * RATE)]
