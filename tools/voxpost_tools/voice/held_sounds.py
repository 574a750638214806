"""What the finder and the gate learn from: held vowels, and sounds that are none."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice.analysis import core
from voxpost.voice.perturbation import STEP_SAMPLES, median, track_pitch_periods
from voxpost.voice.voice_band import voice_band
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.simulation import distractors, editing, filters, folders, voices
from voxpost_tools.simulation.draws import Random, Source, choose, log_uniform
from voxpost_tools.simulation.held_out import is_held_out
from voxpost_tools.simulation.instruments import INSTRUMENTS
from voxpost_tools.simulation.levels import amplitude, swell, unit_rms
from voxpost_tools.simulation.noises import random_noise
from voxpost_tools.simulation.scenes import with_echo
from voxpost_tools.simulation.sources import Sources, load, load_voice
from voxpost_tools.voice.conditions import Surroundings, training_surroundings

VOICE_CORPORA = ("voice/svd", "voice/svd_tasks", "voice/pvqd")
MACHINES: list[Source] = [
    *3 * INSTRUMENTS, random_noise, random_noise, distractors.buzz, distractors.tones,
    distractors.spinning_up,
]  # fmt: skip
#: How many times as often a recording is drawn: PVQD is small, and has the hoarsest voices.
CLINIC_DRAWS, SEVERE_DRAWS, SEVERE_GRADE = 2, 6, 1.5


class Material(NamedTuple):
    """It holds no audio, so it is cheap to send to a worker."""

    aahs: Sequence[Recording]
    other_vowels: Sequence[Recording]
    talks: Sequence[Path]
    everyday: Sequence[Path]
    surroundings: Surroundings


def training_material(args: Namespace) -> Material:
    """From `data`, and the folders `speech`, `noise`, `rooms` and `microphones`."""
    rows = [row for row in voice_rows(args.data) if not is_held_out(row)]
    talks = [row.path for row in Sources(args.data).speech()]
    talks += [path for folder in args.speech for _, path in folders.training_talks(folder)]
    return Material(
        [row for row in rows if letter(row) == "a" for _ in range(_draws(row))],
        [row for row in rows if letter(row) in "iu"],
        talks + [row.path for row in rows if letter(row) == "s"],
        everyday_noises(args),
        training_surroundings(args.data, args.rooms, args.microphones),
    )


def everyday_noises(args: Namespace) -> list[Path]:
    return [path for folder in args.noise for _, path in folders.training_noises(folder, args.data)]


def voice_rows(data: Path) -> list[Recording]:
    return recordings(
        data, VOICE_CORPORA[0], *(c for c in VOICE_CORPORA[1:] if (data / c).is_dir())
    )


def letter(row: Recording) -> str:
    """The vowel, or `s` for speech."""
    return row.columns.get("task", "a")[0]


def held_part(path: Path) -> Floats:
    """A corpus's vowel, without the room that some have before it."""
    sound = load_voice(path)
    blocks = sound[: len(sound) // 400 * 400].reshape(-1, 400).var(axis=1)
    first, last = 400 * np.flatnonzero(blocks > 0.1 * median(blocks))[[0, -1]]
    return sound[first : last + 400]


def altered(rng: Random, voice: Floats) -> Floats:
    """Another speaker, and at times hoarser, darker, doubled or sung. It is still a voice."""
    is_child = rng.random() < 0.06
    voice = unit_rms(
        editing.at_speed(voice, rng.uniform(1.1, 1.3) if is_child else rng.lognormal(0, 0.06))
    )
    if rng.random() < 0.12:
        voice = voice + amplitude(rng.uniform(-25, 8)) * voices.whispered(rng, voice)
    if rng.random() < 0.1:
        voice = editing.roughened(rng, voice)
    if rng.random() < 0.07:
        period = median(track_pitch_periods(core(voice[: RATE // 2])).period_samples)
        pitch_hz = np.full(len(voice), RATE / period * rng.choice([1, 1, 2 / 3]))
        voice = editing.period_doubled(voice, pitch_hz, rng.uniform(0.2, 0.8))
    if rng.random() < 0.12:
        voice = editing.with_vibrato(voice, rng.uniform(3.5, 7.5), rng.uniform(15, 110))
    if rng.random() < 0.15:  # a soft voice is nearly all first harmonic
        voice = filters.with_more_bass(voice, rng.uniform(200, 400), log_uniform(rng, 0.5, 4))
    if rng.random() < 0.15:
        voice = voice * swell(rng, len(voice), (1, 4), (1, 8))
    return unit_rms(_partly_dull(rng, voice) if rng.random() < 0.06 else voice)


def doubled(rng: Random, voice: Floats) -> Floats:
    """Diplophonia that keeps in step with the voice's own cycles."""
    periods = track_pitch_periods(unit_rms(voice)).period_samples
    by_sample = np.interp(
        np.arange(len(voice)), (np.arange(len(periods)) + 1) * STEP_SAMPLES, periods
    )
    return editing.period_doubled(voice, RATE / by_sample, rng.uniform(0.25, 0.9))


def softened(rng: Random, voice: Floats) -> Floats:
    """A light, dark voice, which is the nearest to a flute or a hum."""
    voice = filters.with_more_bass(voice, rng.uniform(200, 500), log_uniform(rng, 1, 8))
    corner_hz = log_uniform(rng, 1000, 6000)
    return filters.filtered(voice, lambda hertz: filters.high_cut(hertz, corner_hz, 1))


def synthetic_aah(rng: Random, seconds: float) -> Floats:
    """From 35 to 600 Hz: hoarse, healthy, or as regular as a test signal."""
    pitch_hz = log_uniform(rng, *choose(rng, [(35, 70), (58, 615), (80, 300), (80, 300)]))
    if (kind := rng.random()) < 0.5:
        return (voices.regular_vowel if kind < 0.3 else voices.additive_vowel)(
            rng, seconds, pitch_hz
        )
    roughness, breath_db = log_uniform(rng, 0.1, 20), rng.uniform(-45, 0)
    return voices.rough_vowel(rng, seconds, pitch_hz, roughness, breath_db)


def no_voice(rng: Random, material: Material, samples: int) -> Floats:
    """An instrument, a machine, or the loud part of an everyday sound at another speed."""
    if not material.everyday or rng.random() < 0.5:
        return unit_rms(choose(rng, MACHINES)(rng, samples))
    # Those with a pitch are the few that could pass for a voice.
    sounds = [_everyday(rng, material, samples, rng.lognormal(-0.2, 0.4)) for _ in range(3)]
    return max(sounds, key=_periodicity)


def talk(rng: Random, material: Material, samples: int) -> Floats:
    words = editing.loud_excerpt(rng, load_voice(choose(rng, material.talks)), samples)
    return unit_rms(np.resize(words, samples))


def noise(rng: Random, material: Material, samples: int) -> Floats:
    if material.everyday and rng.random() < 0.6:
        return _everyday(rng, material, samples, rng.lognormal(0, 0.15))
    return unit_rms(choose(rng, [random_noise, random_noise, *MACHINES[-8:]])(rng, samples))


def intruder(rng: Random, material: Material, samples: int, *, is_voice: bool) -> Floats:
    """What may sound beside a take, from near or from across the room."""
    if not is_voice:
        sound = noise(rng, material, samples)
    elif material.aahs and rng.random() < 0.35:  # someone says "aah" along
        along = held_part(choose(rng, material.aahs).path)
        sound = np.pad(along, (0, max(samples - len(along), 0)), "reflect")[:samples]
    else:
        sound = np.sum([talk(rng, material, samples) for _ in range(rng.choice([1, 1, 1, 3]))], 0)
    return unit_rms(voice_band(with_echo(rng, sound, (-8, 8)) if rng.random() < 0.6 else sound))


def _everyday(rng: Random, material: Material, samples: int, speed: float) -> Floats:
    clip, speed = load(choose(rng, material.everyday)), round(float(np.clip(speed, 0.3, 2)), 1)
    loud = editing.loud_excerpt(rng, clip, int(samples * speed) + 2)
    return unit_rms(
        np.resize(editing.at_speed(loud, speed), samples) + 1e-5 * rng.standard_normal(samples)
    )


def _periodicity(sound: Floats) -> float:
    middle = np.diff(sound[len(sound) // 2 :][:2048])
    correlation = np.fft.irfft(np.abs(np.fft.rfft(middle, 4096)) ** 2)
    return float(correlation[40:270].max() / (correlation[0] + 1e-12))


def _partly_dull(rng: Random, voice: Floats) -> Floats:
    """A mouth that is still opening."""
    corner_hz = rng.uniform(900, 2000)
    dull = filters.filtered(voice, lambda hertz: filters.high_cut(hertz, corner_hz, 6))
    opened = np.interp(
        np.arange(len(voice)), rng.uniform(0.1, 0.6) * RATE + np.array([0, 1600]), [0, 1]
    )
    return np.asarray(opened * voice + (1 - opened) * dull * rng.uniform(0.3, 1))


def _draws(row: Recording) -> int:
    if "grbas_grade" not in row.columns:
        return 1
    return SEVERE_DRAWS if float(row.columns["grbas_grade"] or 0) >= SEVERE_GRADE else CLINIC_DRAWS
