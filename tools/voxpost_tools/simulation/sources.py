"""The recorded speech, vowels and noises on one side of the held-out list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.corpus import Recording, recordings
from voxpost_tools.simulation.draws import Random, Range, choose
from voxpost_tools.simulation.editing import at_speed, loud_excerpt
from voxpost_tools.simulation.held_out import is_held_out
from voxpost_tools.simulation.levels import unit_rms

SPEECH_CORPORA = ("speech/librispeech", "speech/emodb")
VOWEL_CORPORA = ("voice/svd",)
NOISE_CORPORA = ("noise/ms_snsd", "noise/speech_commands")
CORPORA = SPEECH_CORPORA + VOWEL_CORPORA + NOISE_CORPORA
NOISES_WITH_SPEECH = ("airport_announcements", "babble", "neighbour")
RUMBLE_FILTER = signal.butter(4, 65, "highpass", fs=RATE, output="sos")
SPEEDS = (0.85, 1.25)
CACHED_FILES = 2048


@dataclass(frozen=True)
class Sources:
    """It holds no audio, so it is cheap to send to a worker, which reads what it draws."""

    data: Path
    held_out: bool = False

    def speech(self) -> Sequence[Recording]:
        return _recordings(self, SPEECH_CORPORA)

    def vowels(self) -> Sequence[Recording]:
        return _recordings(self, VOWEL_CORPORA)

    def noises(self, *, with_speech: bool = True) -> dict[str, Path]:
        """By kind, such as `dishes`."""
        found = ((row.columns["kind"], row.path) for row in _recordings(self, NOISE_CORPORA))
        return {kind: path for kind, path in found if with_speech or kind not in NOISES_WITH_SPEECH}

    def talkers(self) -> list[list[Recording]]:
        """The utterances of each speaker."""
        return _talkers(self)[0]

    def random_talker(self, rng: Random) -> Sequence[Recording]:
        """By the root of their speaking time, so that a few long readings do not dominate."""
        talkers, shares = _talkers(self)
        return talkers[int(rng.choice(len(talkers), p=shares))]

    def random_words(self, rng: Random, samples: int, speeds: Range = SPEEDS) -> Floats:
        """At unit RMS. A short utterance gives fewer samples than were asked."""
        speech, speed = load_voice(choose(rng, self.random_talker(rng)).path), rng.uniform(*speeds)
        words = loud_excerpt(rng, speech, int(samples * speed) + 2)
        return unit_rms(at_speed(words, speed)[:samples])


@lru_cache(CACHED_FILES)
def load(path: Path) -> Floats:
    """At unit RMS. The array is shared, so do not change it."""
    return unit_rms(read_mono(path))


@lru_cache(CACHED_FILES)
def load_voice(path: Path) -> Floats:
    """The same, without the rumble that some recordings have, which would pass for loudness."""
    return unit_rms(signal.sosfilt(RUMBLE_FILTER, read_mono(path)))


@cache
def _recordings(sources: Sources, corpora: tuple[str, ...]) -> Sequence[Recording]:
    rows = recordings(sources.data, *corpora)
    return tuple(row for row in rows if is_held_out(row) == sources.held_out)


@cache
def _talkers(sources: Sources) -> tuple[list[list[Recording]], Floats]:
    by_name: dict[str, list[Recording]] = {}
    for row in sources.speech():
        by_name.setdefault(row.speaker, []).append(row)
    talkers = list(by_name.values())
    weights = np.sqrt([sum(soundfile.info(row.path).duration for row in rows) for rows in talkers])
    return talkers, weights / weights.sum()
