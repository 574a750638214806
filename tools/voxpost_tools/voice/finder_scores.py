"""How often the vowel finder is right, and how soon. A model of None is the shipped one."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.inference.model import Model
from voxpost.voice.finder import VowelFinder
from voxpost.voice.recording import hops_of
from voxpost_tools.corpus import recordings
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import seeded
from voxpost_tools.simulation.scenes import in_room
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import conditions
from voxpost_tools.voice.conditions import BOOTH, CONDITIONS, FAR, NEAR, in_test_rooms
from voxpost_tools.voice.finder_streams import machine_stream

MACHINES = 300


def report_times(samples: Floats, model: Path | None = None) -> list[int]:
    """The sample at which each vowel is reported."""
    finder, times = VowelFinder(Model(model) if model else None), []
    for count, hop in enumerate(hops_of([samples]), 1):
        times += [count * HOP_SAMPLES] * len(finder.process(hop))
    return times + [len(samples)] * len(finder.flush())


def vowel_table(model: Path | None, data: Path) -> str:
    paths = [row.path for row in Sources(data, held_out=True).vowels()]
    by_vowel = parallel_map(partial(_delays_s, model, data), paths, "vowel")
    header = ["", "found once", "missed", "found twice", "delay: median, 95%, most (s)"]
    return markdown_table(header, map(_vowel_row, CONDITIONS, zip(*by_vowel, strict=True)))


def false_vowel_table(model: Path | None, data: Path) -> str:
    noises, rows = conditions.evaluation_noises(data), []
    held_out, arctic = Sources(data, held_out=True).speech(), recordings(data, "speech/arctic")
    for name, speech in (("held-out speech", held_out), ("arctic", arctic)):
        counts = parallel_map(partial(_in_speech, model, noises), [r.path for r in speech], "file")
        samples, clean, far = np.sum(counts, axis=0)
        minutes = f"{samples / RATE / 60:.0f} minutes"
        rows += [[name, minutes, clean], [f"{name}, far", minutes, far]]
    found = sum(parallel_map(partial(_in_machine, model, noises), range(MACHINES), "machine"))
    rows.append(["machines, tones and noises that start and stop", MACHINES, found])
    return markdown_table(["", "played", "false vowels"], rows)


def _delays_s(model: Path | None, data: Path, path: Path) -> list[list[float]]:
    """In each condition, from the vowel's end to each report."""
    clips = in_test_rooms(seeded(path, "finder test"), read_mono(path), data, BOOTH, NEAR, FAR)
    return [[(at - span.stop) / RATE for at in report_times(x, model)] for x, span in clips]


def _vowel_row(name: str, delays_s: Sequence[list[float]]) -> list[object]:
    counts = np.bincount([min(len(found), 2) for found in delays_s], minlength=3)
    seconds = np.percentile([found[0] for found in delays_s if found] or np.nan, [50, 95, 100])
    return [name, counts[1], counts[0], counts[2], ", ".join(f"{value:.2f}" for value in seconds)]


def _in_speech(model: Path | None, noises: Sequence[Path], path: Path) -> list[int]:
    """The utterance's length, then its false vowels as recorded and from far off."""
    talk = read_mono(path)
    far = in_room(seeded(path, "finder test"), talk, FAR, noises).samples
    return [len(talk), *(len(report_times(samples, model)) for samples in (talk, far))]


def _in_machine(model: Path | None, noises: Sequence[Path], seed: int) -> int:
    # Training seeds its synthetic batches with a plain number, so these pairs differ from them.
    rng = np.random.default_rng([seed, 1])
    return len(report_times(machine_stream(rng, noises).samples, model))
