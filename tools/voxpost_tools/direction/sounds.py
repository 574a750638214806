"""Voices and noises to play in simulated rooms, varied so that little data goes far."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from voxpost.arrays import Floats
from voxpost.audio.files import read_mono
from voxpost.timing import RATE
from voxpost_tools import corpus
from voxpost_tools.simulation import noises, voices

Random = np.random.Generator

CORPORA = (
    "speech/librispeech",
    "speech/emodb",
    "voice/svd",
    "noise/ms_snsd",
    "noise/speech_commands",
)
TRAINING_NOISES = (
    "air_conditioner", "vacuum_cleaner", "dishes", "exercise_bike", "munching", "shutting_door",
)  # fmt: skip
#: No model hears these, and no setting was chosen on them.
WITHHELD_NOISES = ("copy_machine", "running_tap")
DESCRIPTION = (
    "The voices are recorded speech, recorded vowels and synthetic ones; one speaker in six is "
    f"held out. The noises are synthetic, or recorded: {', '.join(TRAINING_NOISES)}. "
    f"Withheld: {', '.join(WITHHELD_NOISES)}."
)
HELD_OUT_ONE_IN = 6
RUMBLE_FILTER = signal.butter(4, 65, "highpass", fs=RATE, output="sos")
#: The last part of each training noise is kept for validation.
NOISE_SPLIT = 0.8
#: An excerpt this loud, against its whole utterance, is words and not a pause.
LOUD_SHARE = 0.8


class Sounds:
    """Either the training speakers and noises, or the held-out ones."""

    def __init__(self, data: Path, held_out: bool) -> None:
        def voices_of(name: str) -> list[Floats]:
            rows = corpus.recordings(data, name)
            return [_voice_band(row.path) for row in rows if _held_out(row.speaker) == held_out]

        self._speech = voices_of("speech/librispeech") + voices_of("speech/emodb")
        lengths = np.sqrt([len(speech) for speech in self._speech])
        self._speech_shares = lengths / lengths.sum()
        self.vowels = voices_of("voice/svd")
        whole = [read_mono(corpus.noise_files(data)[kind]) for kind in TRAINING_NOISES]
        self._noises = [
            np.split(noise, [int(NOISE_SPLIT * len(noise))])[held_out] for noise in whole
        ]

    def voice(self, rng: Random, samples: int) -> Floats:
        """Talk or a held vowel at unit RMS. A vowel may be shorter than was asked."""
        kind, pitch_hz = rng.random(), np.exp(rng.uniform(np.log(80), np.log(300)))
        if kind < 0.72:
            return self.speech(rng, samples)
        if kind < 0.92:
            vowel = self.vowels[rng.integers(len(self.vowels))]
            return _unit(_at_speed(vowel, rng.uniform(0.88, 1.15))[:samples])
        if kind < 0.96:
            return voices.speech(rng, samples / RATE, pitch_hz)
        jitter, shimmer = np.array([0.002, 0.015]) * rng.lognormal(0.4, 0.8)
        breath_db = rng.uniform(-35, -8)
        return voices.vowel(
            rng, samples / RATE, pitch_hz, jitter=jitter, shimmer=shimmer, breath_db=breath_db
        )

    def speech(self, rng: Random, samples: int) -> Floats:
        """Recorded talk at unit RMS, or a whole utterance if that is shorter."""
        speech = self._speech[rng.choice(len(self._speech), p=self._speech_shares)]
        speed = rng.uniform(0.85, 1.25)
        return _unit(
            _at_speed(loud_excerpt(rng, speech, int(samples * speed) + 2), speed)[:samples]
        )

    def noise(self, rng: Random, samples: int) -> Floats:
        """A machine or a clatter at unit RMS."""
        kind = rng.random()
        if kind < 0.3:
            return noises.random_noise(rng, samples)
        if kind < 0.45:
            return _unit(MORE_NOISES[rng.integers(len(MORE_NOISES))](rng, samples))
        recording = self._noises[rng.integers(len(self._noises))]
        speed = 1.0 if rng.random() < 0.3 else np.exp(rng.uniform(-0.8, 0.4))
        taken = np.arange(int(samples * speed) + 2) + rng.integers(len(recording))
        noise = _at_speed(recording.take(taken, mode="wrap"), speed)[:samples]
        if rng.random() < 0.25:
            noise = noise[:: rng.choice([-1, 1])] * _swell(rng, samples)
        return _unit(noise)


@cache
def load_sounds(data: Path, held_out: bool) -> Sounds:
    return Sounds(data, held_out)


def _voice_band(path: Path) -> Floats:
    """Without the rumble that some recordings have, which would pass for loudness."""
    return _unit(signal.sosfilt(RUMBLE_FILTER, read_mono(path)))


def _held_out(speaker: str) -> bool:
    return zlib.crc32(speaker.encode()) % HELD_OUT_ONE_IN == 0


def loud_excerpt(rng: Random, speech: Floats, samples: int) -> Floats:
    """Of an utterance at unit RMS."""
    length = min(samples, len(speech))
    excerpts = [speech[at : at + length] for at in rng.integers(len(speech) - length + 1, size=8)]
    loud = (excerpt for excerpt in excerpts if excerpt.std() > LOUD_SHARE)
    return next(loud, max(excerpts, key=lambda excerpt: excerpt[::8].std()))


def _at_speed(sound: Floats, speed: float) -> Floats:
    """Linear interpolation: its dullness and aliasing are only more variety."""
    return np.asarray(
        np.interp(np.arange(0, len(sound) - 1, speed), np.arange(len(sound)), sound), np.float32
    )


def _unit(sound: Floats) -> Floats:
    unit: Floats = (sound / (sound.std() + 1e-9)).astype(np.float32)
    return unit


def _beeps(rng: Random, samples: int) -> Floats:
    """Alarms, chimes and stepper motors: tones that start, stop and jump."""
    lengths = (rng.uniform(0.04, 0.9) * RATE * rng.uniform(0.5, 1.5, 128)).astype(int)
    notes_hz = np.exp(rng.uniform(np.log(250), np.log(4000))) * rng.uniform(1, 1.5, 3)
    pitch_hz = np.repeat(rng.choice(notes_hz, 128), lengths)[:samples]
    gate = np.repeat(rng.random(128) < 0.7, lengths)[:samples]
    tone = np.sin((2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1)).astype("f"))
    beeps: Floats = np.tanh(rng.uniform(0.1, 4) * tone) * gate + 0.003 * noises.coloured(
        rng, samples
    )
    return beeps


def _spinning_up(rng: Random, samples: int) -> Floats:
    """A motor that gathers or loses speed, or holds it, heard through its housing."""
    settle = np.exp(-np.arange(samples) / RATE / rng.uniform(0.3, 3))
    pitch_hz = np.exp(rng.uniform(np.log(35), np.log(500))) * (
        1 + rng.choice([-0.7, 0, 0, 0.7]) * settle
    )
    phase = (2 * np.pi * (np.cumsum(pitch_hz / RATE) % 1)).astype("f")
    orders = np.arange(
        1, min(int(rng.integers(2, 25)), int(RATE / 2 / pitch_hz.max())) + 1, dtype="f"
    )
    sizes = rng.lognormal(0, rng.uniform(0, 1), len(orders)) / orders ** rng.uniform(0.3, 1.5)
    tones = sizes.astype("f") @ np.sin(orders[:, None] * phase + orders[:, None] ** 2)
    return _unit(tones) + rng.lognormal(-1, 1.2) * noises.coloured(rng, samples)


def _swell(rng: Random, samples: int) -> Floats:
    knots = rng.lognormal(0, rng.uniform(0.4, 1.6), int(np.exp(rng.uniform(1.5, 5.5))))
    return np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)


def _rustle(rng: Random, samples: int) -> Floats:
    """Paper, water, footsteps and scraping: noise that swells at about the rate of syllables."""
    sound = np.zeros(samples)
    for _ in range(rng.integers(1, 4)):
        resonance = signal.iirpeak(np.exp(rng.uniform(4.5, 8.5)), rng.uniform(1.5, 20), fs=RATE)
        hiss = noises.coloured(rng, samples)
        sound += _swell(rng, samples) * (
            hiss + rng.uniform(0, 8) * signal.lfilter(*resonance, hiss)
        )
    return sound


def _thumps(rng: Random, samples: int) -> Floats:
    """Blows on something that rings, at any pitch: doors, pans and furniture."""
    blows = np.zeros(samples)
    starts = rng.integers(samples, size=rng.integers(1, 12))
    blows[starts] = rng.lognormal(0, 0.7, len(starts))
    time_s = np.arange(RATE // 2, dtype="f") / RATE
    modes_hz = np.exp(rng.uniform(4, 7)) * rng.uniform(1, 7, (rng.integers(1, 9), 1))
    decay = np.exp(-time_s / np.exp(rng.uniform(-4.5, -1.5)))
    ring = np.sin(2 * np.pi * modes_hz.astype("f") * time_s).sum(0) * decay
    ring += rng.uniform(0, 2) * noises.coloured(rng, len(ring)) * decay ** rng.uniform(1, 4)
    return np.asarray(signal.fftconvolve(blows, ring)[:samples])


MORE_NOISES: list[Callable[[Random, int], Floats]] = [_beeps, _spinning_up, _rustle, _thumps]
