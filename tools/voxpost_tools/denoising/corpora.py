"""The recordings that the denoiser learns from, decoded once into a file that workers share."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats, decibels
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost_tools.corpus import recordings
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation import held_out
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.folders import esc50_class, training_noises, training_talks
from voxpost_tools.simulation.levels import unit_rms
from voxpost_tools.simulation.sources import RUMBLE_FILTER, Sources

CLINIC_CORPUS = "voice/svd_tasks"
#: Breathing and laughing are the talker's own sounds, and too like a whisper and a voice.
VOICE_CLASSES = (23, 26)

LEAST_RANGE_DB = 38
LEAST_SAMPLES = RATE // 4
FRAME_SAMPLES = 512
FILES_AT_ONCE = 2048

#: Files by speaker, or by kind of noise.
Groups = dict[str, list[Path]]


class Clips(NamedTuple):
    """Recordings at unit RMS. It holds no audio, so it is cheap to send to a worker."""

    path: Path
    groups: list[list[tuple[int, int]]]  # where each recording starts and stops
    shares: Floats

    def random_group(self, rng: Random) -> list[tuple[int, int]]:
        return self.groups[int(rng.choice(len(self.groups), p=self.shares))]

    def draw(self, rng: Random, group: Sequence[tuple[int, int]], most_samples: int) -> Floats:
        """One of the group's recordings, or a part of it if it is too long."""
        start, stop = choose(rng, group)
        start += int(rng.integers(max(stop - start - most_samples, 0) + 1))
        return np.array(_mapped(self.path)[start : min(stop, start + most_samples)], np.float32)

    @property
    def hours(self) -> float:
        return sum(map(_samples, self.groups)) / RATE / 3600


class Material(NamedTuple):
    speech: Clips
    clinic: Clips  # sentences and vowels, many of them hoarse or breathy
    noise: Clips


def gather(data: Path, speech: Sequence[Path], noise: Sequence[Path], scratch: Path) -> Material:
    """All that is not held out, of the corpora in `data` and of folders of speech and noise."""
    sources = Sources(data)
    readings = [(row.speaker, row.path) for row in sources.speech()]
    talkers = _grouped(readings, *map(training_talks, speech))
    kinds = _grouped(sources.noises().items(), *(_noises(folder, data) for folder in noise))
    clinic = list(sources.vowels())
    if (data / CLINIC_CORPUS).is_dir():
        clinic += [row for row in recordings(data, CLINIC_CORPUS) if not held_out.is_held_out(row)]
    tasks = _grouped((_clinic_group(row.columns), row.path) for row in clinic)
    return Material(
        _pack(talkers, scratch / "speech", only_clean=True),
        _pack(tasks, scratch / "clinic"),
        _pack(kinds, scratch / "noise"),
    )


def is_clean(speech: Floats) -> bool:
    """Whether its words stand far enough above its pauses for it to serve as a target."""
    whole = signal.sosfilt(RUMBLE_FILTER, speech)[: len(speech) // FRAME_SAMPLES * FRAME_SAMPLES]
    pauses, words = np.percentile(whole.reshape(-1, FRAME_SAMPLES).var(axis=1), (5, 95))
    return bool(decibels(words) - decibels(pauses) >= LEAST_RANGE_DB)


def _noises(folder: Path, data: Path) -> Iterable[tuple[str, Path]]:
    found = training_noises(folder, data)
    return ((kind, path) for kind, path in found if esc50_class(path) not in VOICE_CLASSES)


def _clinic_group(columns: dict[str, str]) -> str:
    """A small group is drawn more than its share, so disordered sentences make several."""
    task, label = columns.get("task"), columns["label"]
    if task == "speech" and label != "healthy":
        return f"sentence {zlib.crc32(columns['speaker'].encode()) % 4}"
    return f"{task == 'speech'} {label}"


def _grouped(*listings: Iterable[tuple[str, Path]]) -> Groups:
    groups: Groups = {}
    for listing in listings:
        for name, path in listing:
            groups.setdefault(name, []).append(path)
    return groups


def _pack(groups: Groups, path: Path, *, only_clean: bool = False) -> Clips:
    files = [(name, file) for name, group in groups.items() for file in group]
    spans: dict[str, list[tuple[int, int]]] = {}
    written = 0
    with path.open("wb") as packed:
        for first in range(0, len(files), FILES_AT_ONCE):
            names, paths = zip(*files[first : first + FILES_AT_ONCE], strict=True)
            sounds = parallel_map(_clean_speech if only_clean else _sound, paths, "file")
            for name, sound in zip(names, sounds, strict=True):
                if len(sound):
                    packed.write(sound.tobytes())
                    spans.setdefault(name, []).append((written, written := written + len(sound)))
    if not spans:
        why = f" and {LEAST_RANGE_DB} dB above its own noise" if only_clean else ""
        raise VoxpostError(f"no recording of {path.name} is a quarter of a second long{why}")
    # Less than in proportion to their time, so that a few long readings do not dominate.
    weights = np.array([_samples(group) for group in spans.values()]) ** 0.7
    return Clips(path, list(spans.values()), weights / weights.sum())


def _sound(path: Path) -> Floats:
    """Empty if it is too short, once the digital silence that pads it is cut off."""
    sound = np.trim_zeros(read_mono(path))
    kept = unit_rms(sound - sound.mean()) if len(sound) >= LEAST_SAMPLES else sound[:0]
    return kept.astype(np.float16)


def _clean_speech(path: Path) -> Floats:
    speech = _sound(path)
    return speech if len(speech) and is_clean(speech.astype(np.float32)) else speech[:0]


def _samples(group: Sequence[tuple[int, int]]) -> int:
    return sum(stop - start for start, stop in group)


@cache
def _mapped(path: Path) -> Floats:
    return np.memmap(path, np.float16, "r")
