"""Voices and noises to play in simulated rooms, varied so that little data goes far."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools import corpus
from voxpost_tools.direction.impostors import IMPOSTORS, swell
from voxpost_tools.simulation import noises, voices
from voxpost_tools.simulation.levels import unit_rms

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
#: Playing speech at another speed makes another speaker; at the ends, a giant or a child.
SPEEDS, WIDE_SPEEDS = (0.85, 1.25), (0.72, 1.6)
SOFT_SHARE = 0.2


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
        voice = self._plain_voice(rng, samples)
        return _softened(rng, voice) if rng.random() < SOFT_SHARE else voice

    def _plain_voice(self, rng: Random, samples: int) -> Floats:
        kind, pitch_hz = rng.random(), np.exp(rng.uniform(np.log(80), np.log(300)))
        if kind < 0.72:
            return self.speech(rng, samples, WIDE_SPEEDS if kind < 0.2 else SPEEDS)
        if kind < 0.92:
            vowel = self.vowels[rng.integers(len(self.vowels))]
            return unit_rms(_at_speed(vowel, rng.uniform(0.88, 1.15))[:samples])
        if kind < 0.96:
            return voices.speech(rng, samples / RATE, pitch_hz)
        jitter, shimmer = np.array([0.002, 0.015]) * rng.lognormal(0.4, 0.8)
        breath_db = rng.uniform(-35, -8)
        return voices.vowel(
            rng, samples / RATE, pitch_hz, jitter=jitter, shimmer=shimmer, breath_db=breath_db
        )

    def speech(self, rng: Random, samples: int, speeds: tuple[float, float] = SPEEDS) -> Floats:
        """Recorded talk at unit RMS, or a whole utterance if that is shorter."""
        speech = self._speech[rng.choice(len(self._speech), p=self._speech_shares)]
        speed = rng.uniform(*speeds)
        return unit_rms(
            _at_speed(loud_excerpt(rng, speech, int(samples * speed) + 2), speed)[:samples]
        )

    def noise(self, rng: Random, samples: int) -> Floats:
        """A machine or a clatter at unit RMS."""
        kind = rng.random()
        if kind < 0.3:
            return noises.random_noise(rng, samples)
        if kind < 0.5:
            return unit_rms(IMPOSTORS[rng.integers(len(IMPOSTORS))](rng, samples))
        recording = self._noises[rng.integers(len(self._noises))]
        speed = 1.0 if rng.random() < 0.3 else np.exp(rng.uniform(-0.8, 0.4))
        taken = np.arange(int(samples * speed) + 2) + rng.integers(len(recording))
        noise = _at_speed(recording.take(taken, mode="wrap"), speed)[:samples]
        if rng.random() < 0.25:
            noise = noise[:: rng.choice([-1, 1])] * swell(rng, samples)
        return unit_rms(noise)


@cache
def load_sounds(data: Path, held_out: bool) -> Sounds:
    return Sounds(data, held_out)


def _voice_band(path: Path) -> Floats:
    """Without the rumble that some recordings have, which would pass for loudness."""
    return unit_rms(signal.sosfilt(RUMBLE_FILTER, read_mono(path)))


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


def _softened(rng: Random, voice: Floats) -> Floats:
    """A soft or muffled voice, with most of its power in its lowest harmonics."""
    bass = signal.lfilter(*signal.butter(2, rng.uniform(180, 500), fs=RATE), voice)
    return unit_rms(bass + rng.uniform(0.03, 0.3) * voice)
