"""How often the vowel finder is right, and how soon."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.inference.model import Model
from voxpost.voice.finder import VowelFinder
from voxpost.voice.recording import hops_of
from voxpost_tools.corpus import Recording
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import hearing, streams
from voxpost_tools.voice.examples import seeded

MACHINES = 300


def report_times(samples: Floats, model: Model | None = None) -> list[int]:
    """The sample at which each vowel is reported."""
    finder, times = VowelFinder(model), []
    for count, hop in enumerate(hops_of([samples]), 1):
        times += [count * HOP_SAMPLES] * len(finder.process(hop))
    return times + [len(samples)] * len(finder.flush())


def vowel_table(model: Model, vowels: Sequence[Recording], data: Path) -> str:
    found: dict[str, list[list[int]]] = {"clean": [], "near": [], "far": [], "measured room": []}
    for recording in vowels:
        rng, voice = seeded(recording.path, "finder test"), read_mono(recording.path)
        rooms = (hearing.BOOTH, hearing.NEAR, hearing.FAR)
        heard = [hearing.hear(rng, voice, room, data) for room in rooms]
        heard.append(hearing.hear_in_measured_room(rng, voice, data))
        for delays, (samples, place) in zip(found.values(), heard, strict=True):
            delays.append([time - place.stop for time in report_times(samples, model)])
    return markdown_table(
        ["", "found once", "missed", "found twice", "delay: median, 95%, most (s)"],
        [_vowel_row(name, delays) for name, delays in found.items()],
    )


def false_vowel_table(model: Model, speech: dict[str, list[Recording]], data: Path) -> str:
    rows = []
    for name, recordings in speech.items():
        talk = [read_mono(recording.path) for recording in recordings]
        rng = np.random.default_rng(0)
        far = [hearing.hear(rng, samples, hearing.FAR, data).samples for samples in talk]
        minutes = f"{sum(map(len, talk)) / RATE / 60:.0f} minutes"
        rows += [
            [name, minutes, _count(talk, model)],
            [f"{name}, far", minutes, _count(far, model)],
        ]
    rng = seeded(Path(), "machines")
    machines = [streams.machine_stream(rng, data).samples for _ in range(MACHINES)]
    rows.append(
        ["machines, tones and noises that start and stop", MACHINES, _count(machines, model)]
    )
    return markdown_table(["", "heard", "false vowels"], rows)


def _vowel_row(name: str, delays: list[list[int]]) -> list[object]:
    counts = np.bincount([min(len(found), 2) for found in delays], minlength=3)
    seconds = np.percentile([found[0] / RATE for found in delays if found], [50, 95, 100])
    return [name, counts[1], counts[0], counts[2], ", ".join(f"{value:.2f}" for value in seconds)]


def _count(recordings: list[Floats], model: Model) -> int:
    return sum(len(report_times(samples, model)) for samples in recordings)
