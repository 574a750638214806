"""Noisy speech with its clean truth, varied far beyond the few recordings that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soxr
from scipy import fft, signal

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.corpus import noise_files, recordings
from voxpost_tools.dictionaries.speakers import speech_recordings
from voxpost_tools.simulation import noises as machines
from voxpost_tools.simulation.levels import unit_rms
from voxpost_tools.simulation.noises import coloured

Random = np.random.Generator

HELD_OUT_NOISES = ("copy_machine", "exercise_bike", "neighbour")
VOWELS = 150


@dataclass(frozen=True)
class Sources:
    """Recordings at unit RMS. `talkers` has a list of utterances for each speaker."""

    talkers: Sequence[Sequence[Floats]]
    noises: Sequence[Floats]
    vowels: Sequence[Floats] = ()

    @classmethod
    def read(cls, data: Path, *, held_out: bool) -> Self:
        talkers: dict[str, list[Floats]] = {}
        for row in speech_recordings(data, held_out=held_out):
            talkers.setdefault(row.speaker, []).append(unit_rms(read_mono(row.path)))
        files = noise_files(data).items()
        noises = [path for kind, path in files if (kind in HELD_OUT_NOISES) == held_out]
        rows = [] if held_out else recordings(data, "voice/svd")
        vowels = [row.path for row in rows[:: len(rows) // VOWELS + 1]]
        sounds = ([unit_rms(read_mono(path)) for path in paths] for paths in (noises, vowels))
        return cls(list(talkers.values()), *sounds)


def mixture(
    rng: Random, sources: Sources, noises: Sequence[Floats], samples: int
) -> tuple[Floats, Floats]:
    """(clean, noisy), given a bank of noises from `random_noise`."""
    clean, noise = random_speech(rng, sources, samples), np.zeros(samples, np.float32)
    for gain_db in (0, *rng.uniform(-20, 0, rng.integers(3))):
        noise += 10 ** (gain_db / 20) * _excerpt(rng, _any_of(rng, noises), samples)
    noise = unit_rms(_equalised(rng, noise, 10))
    if rng.random() < 0.35:
        noise += 10 ** (rng.uniform(-12, 10) / 20) * _rumble(rng, samples)
    if rng.random() < 0.08:  # a machine starts or stops
        noise[rng.integers(samples) :] *= 10 ** (rng.uniform(-20, 12) / 20)
    snr_db = rng.uniform(-3, 20) if rng.random() < 0.85 else rng.uniform(20, 70)
    pair = np.stack([clean * (rng.random() > 0.02), noise * np.float32(10 ** (-snr_db / 20))])
    pair[1] += pair[0]
    if rng.random() < 0.08:  # recorded at a low rate, or through a lossy codec
        spectra = fft.rfft(pair)
        spectra[:, int(rng.choice([3800, 4000, 5500, 7000]) * samples / RATE) :] = 0
        pair = fft.irfft(spectra, samples)
    return pair[0], pair[1]


def random_speech(rng: Random, sources: Sources, samples: int) -> Floats:
    """One talker, with pauses, at another pitch and pace and through another microphone."""
    weights = np.array([sum(map(len, utterances)) for utterances in sources.talkers]) ** 0.5
    utterances = sources.talkers[rng.choice(len(weights), p=weights / weights.sum())]
    if sources.vowels and rng.random() < 0.04:
        utterances = sources.vowels
    speed = np.exp(rng.uniform(-0.2, 0.22))
    parts = [np.zeros(int(rng.uniform(0, 1.2) * RATE) * (rng.random() < 0.8), np.float32)]
    while sum(map(len, parts)) < samples * speed + 2:
        utterance = _any_of(rng, utterances)
        length = min(len(utterance), int(rng.uniform(1.5, 7) * RATE))
        parts.append(_faded(_excerpt(rng, utterance, length)) * 10 ** (rng.uniform(-3, 3) / 20))
        parts.append(np.zeros(int(rng.exponential(0.7) * RATE), np.float32))
    talk = np.concatenate(parts)[: int(samples * speed) + 2]
    speech = _equalised(rng, _sped(talk, speed)[:samples], 6)
    return unit_rms(_echoed(rng, speech, rng.uniform(-18, 0)) if rng.random() < 0.15 else speech)


def random_noise(rng: Random, sources: Sources, samples: int) -> Floats:
    makers = (_recorded, _crowd, _machine, _passing, _notes)
    make = makers[rng.choice(len(makers), p=[0.36, 0.2, 0.2, 0.18, 0.06])]
    return unit_rms(make(rng, sources, samples))


def babble(rng: Random, sources: Sources, samples: int, talkers: int) -> Floats:
    voices = (rng.lognormal(0, 0.3) * random_speech(rng, sources, samples) for _ in range(talkers))
    return unit_rms(_echoed(rng, np.sum(list(voices), axis=0), rng.uniform(0, 12)))


def _recorded(rng: Random, sources: Sources, samples: int) -> Floats:
    speed = np.exp(rng.uniform(-0.5, 0.5))
    recording = _any_of(rng, sources.noises)
    noise = _sped(_excerpt(rng, recording, int(samples * speed) + 2), speed)[:samples]
    return noise[::-1] if rng.random() < 0.15 else noise


def _crowd(rng: Random, sources: Sources, samples: int) -> Floats:
    return babble(rng, sources, samples, int(rng.integers(4, 11)))


def _machine(rng: Random, _: Sources, samples: int) -> Floats:
    noise = machines.random_noise(rng, samples)
    return _echoed(rng, noise, rng.uniform(-15, 10))


def _passing(rng: Random, _: Sources, samples: int) -> Floats:
    """Traffic, wind or footsteps: a few spectra that swell and fade on their own."""
    parts = [coloured(rng, samples) * _swell(rng, samples) for _ in range(3)]
    return np.asarray(np.sum(parts, axis=0))


def _notes(rng: Random, _: Sources, samples: int) -> Floats:
    """Beeps, chirps and struck notes over a soft background."""
    noise = rng.uniform(0.02, 0.5) * coloured(rng, samples)
    base_hz, glide = np.exp(rng.uniform(np.log(200), np.log(4000))), rng.choice([0, 0, 2])
    for start in rng.integers(samples, size=int(rng.uniform(1, 5) * samples / RATE) + 1):
        time_s = np.arange(min(samples - start, int(rng.uniform(0.05, 0.8) * RATE))) / RATE
        pitch_hz = (
            base_hz * 2 ** (rng.integers(-6, 7) / 12) * (1 + rng.normal(0, glide) * time_s / 4)
        )
        phase = 2 * np.pi * np.cumsum(pitch_hz / RATE)
        note = sum(rng.random() ** order * np.sin(order * phase) for order in (1, 2, 3))
        noise[start : start + len(time_s)] += note * np.exp(-time_s * rng.uniform(0, 12))
    return _echoed(rng, noise, rng.uniform(-10, 10))


def _rumble(rng: Random, samples: int) -> Floats:
    low_pass = signal.butter(rng.integers(2, 5), 8 * 15 ** rng.random(), fs=RATE, output="sos")
    rumble = signal.sosfilt(low_pass, rng.standard_normal(samples, np.float32))
    return unit_rms(rumble * _swell(rng, samples) ** 0.5)


def _swell(rng: Random, samples: int) -> Floats:
    knots_db = rng.normal(0, rng.uniform(1, 8), 2 + int(0.3 * 30 ** rng.random() * samples / RATE))
    places = np.linspace(0, len(knots_db) - 1, samples)
    return np.interp(places, np.arange(len(knots_db)), 10 ** (knots_db / 20)).astype(np.float32)


def _equalised(rng: Random, sound: Floats, most_db: float) -> Floats:
    """Through a smooth random frequency response."""
    size = fft.next_fast_len(len(sound), real=True)
    knots_hz = np.array([0, 80, 160, 320, 640, 1300, 2500, 4500, 8000])
    tilt_db = rng.uniform(-1, 1) * np.linspace(-most_db, most_db, len(knots_hz))
    gains = 10 ** ((rng.uniform(-most_db, most_db, len(knots_hz)) * 0.7 + tilt_db) / 20)
    response = np.interp(fft.rfftfreq(size, 1 / RATE), knots_hz, gains).astype(np.float32)
    return np.asarray(fft.irfft(fft.rfft(sound, size) * response, size)[: len(sound)])


def _echoed(rng: Random, sound: Floats, echo_db: float) -> Floats:
    decay_db = np.linspace(0, -45, int(rng.uniform(0.15, 0.6) * RATE))
    response = rng.standard_normal(len(decay_db)) * 10 ** (decay_db / 20)
    response *= 10 ** (echo_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(signal.fftconvolve(sound, response.astype(np.float32))[: len(sound)])


def _any_of(rng: Random, sounds: Sequence[Floats]) -> Floats:
    return sounds[int(rng.integers(len(sounds)))]


def _excerpt(rng: Random, sound: Floats, samples: int) -> Floats:
    if len(sound) < samples:
        sound = np.resize(sound, samples)
    start = rng.integers(len(sound) - samples + 1)
    return sound[start : start + samples]


def _faded(sound: Floats) -> Floats:
    edge = np.arange(len(sound), dtype=np.float32) / (0.02 * RATE)
    return np.asarray(sound * np.minimum(np.minimum(edge, edge[::-1]), 1))


def _sped(sound: Floats, speed: float) -> Floats:
    return np.asarray(soxr.resample(sound, RATE * speed, RATE, "MQ"))
