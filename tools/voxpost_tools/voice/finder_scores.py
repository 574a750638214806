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
from voxpost_tools.simulation.folders import audio_files
from voxpost_tools.simulation.scenes import in_room
from voxpost_tools.simulation.sources import Sources
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import conditions
from voxpost_tools.voice.conditions import BOOTH, CONDITIONS, FAR, NEAR, in_test_rooms

FILES_A_TALK = 10


def report_times(samples: Floats, model: Path | None = None) -> list[int]:
    """The sample at which each vowel is reported."""
    finder, times = VowelFinder(Model(model) if model else None), []
    for count, hop in enumerate(hops_of([samples]), 1):
        times += [count * HOP_SAMPLES] * len(finder.process(hop))
    return times + [len(samples)] * len(finder.flush())


def vowel_table(model: Path | None, data: Path) -> str:
    paths = [row.path for row in Sources(data, held_out=True).vowels()]
    by_vowel = parallel_map(partial(_delays_s, model, data), paths, "vowel")
    header = ["", "found once", "missed", "found twice", "median delay (s)"]
    return markdown_table(header, map(_vowel_row, CONDITIONS, zip(*by_vowel, strict=True)))


def talk_table(model: Path | None, data: Path, folders: Sequence[Path] = ()) -> str:
    """Each vowel that is found in talk would be a screening event. `folders` have more talk."""
    rows = [*Sources(data, held_out=True).speech(), *recordings(data, "speech/arctic")]
    paths = [row.path for row in rows] + [path for each in folders for path in audio_files(each)]
    talks = [paths[k : k + FILES_A_TALK] for k in range(0, len(paths), FILES_A_TALK)]
    job = partial(_in_talk, model, conditions.evaluation_noises(data))
    samples, *found = np.sum(parallel_map(job, talks, "talk"), axis=0)
    row = [f"{samples / RATE / 60:.0f} minutes", *found]
    return markdown_table(["held-out talk", "vowels found as recorded", "from far off"], [row])


def _delays_s(model: Path | None, data: Path, path: Path) -> list[list[float]]:
    """In each condition, from the vowel's end to each report."""
    clips = in_test_rooms(seeded(path, "finder test"), read_mono(path), data, BOOTH, NEAR, FAR)
    return [[(at - span.stop) / RATE for at in report_times(x, model)] for x, span in clips]


def _vowel_row(name: str, delays_s: Sequence[list[float]]) -> list[object]:
    counts = np.bincount([min(len(found), 2) for found in delays_s], minlength=3)
    delay_s = np.median([found[0] for found in delays_s if found] or np.nan)
    return [name, counts[1], counts[0], counts[2], f"{delay_s:.2f}"]


def _in_talk(model: Path | None, noises: Sequence[Path], paths: Sequence[Path]) -> list[int]:
    """The talk's length, then its false vowels as recorded and from far off."""
    talk = np.concatenate([read_mono(path) for path in paths])
    far = in_room(seeded(paths[0], "finder test"), talk, FAR, noises).samples
    return [len(talk), *(len(report_times(samples, model)) for samples in (talk, far))]
