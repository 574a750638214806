"""Training excerpts from any amount of audio, in bounded memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats, Integers
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli.console import print_error
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.codes import energies
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Random
from voxpost_tools.simulation.editing import at_speed

LOUD_SHARE = 0.01  # frames within 20 dB of the mean power
POOL_BYTES = 256 << 20
SPEED_RANGE = 0.23  # natural logarithm, each way
SPAN_S = 30  # loudness is judged over this long

Task = tuple[Path, Sequence[float]]  # a file, and its speeds


def loud_frames(samples: Floats, length: int, hop: int | None = None) -> Floats:
    """Frames within 20 dB of the recording's mean power. By default they do not overlap."""
    if len(samples) < length:
        return np.zeros((0, length), np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[:: hop or length]
    return np.asarray(frames[energies(frames) > LOUD_SHARE * length * np.mean(samples**2)])


def gather(files: Sequence[Path], frame_samples: int, speeds: int, seed: int) -> Floats:
    """A uniform sample of at most POOL_BYTES of loud excerpts, each two frames long.

    With `speeds` above 1, each file is used that many times, faster and slower: a cheap stand-in
    for more speakers. Files are read twice: to count their excerpts, and to take those drawn.
    """
    rng, length = np.random.default_rng(seed), 2 * frame_samples
    tasks = [(path, _speeds(rng, speeds)) for path in files]
    counts = parallel_map(partial(_count, length), tasks, "file")
    for fault in dict.fromkeys(fault for _, fault in counts if fault):
        print_error(fault)  # one bad file among thousands does not end the run
    starts = np.cumsum([0, *(count for count, _ in counts)])
    if not starts[-1]:
        raise VoxpostError("the recordings are unreadable, silent, or shorter than two frames")
    size = min(starts[-1], POOL_BYTES // (2 * length))
    drawn = np.sort(rng.choice(starts[-1], size, replace=False))
    by_file = np.split(drawn, np.searchsorted(drawn, starts[1:-1]))
    wanted = [(task, by_file[k] - starts[k]) for k, task in enumerate(tasks) if len(by_file[k])]
    return np.concatenate(parallel_map(partial(_take, length), wanted, "file"))


def _speeds(rng: Random, count: int) -> list[float]:
    places = (np.arange(count) + rng.random(count)) / count
    return [1.0] if count == 1 else list(np.exp(SPEED_RANGE * (2 * places - 1)))


def _count(length: int, task: Task) -> tuple[int, str]:
    """The file's excerpts, and why it could not be read."""
    try:
        return sum(map(len, _excerpts(length, *task))), ""
    except VoxpostError as error:
        return 0, str(error)


def _take(length: int, wanted: tuple[Task, Integers]) -> Floats:
    (task, numbers), taken = wanted, []
    for excerpts in _excerpts(length, *task):
        taken.append(unit_rows(excerpts[numbers[numbers < len(excerpts)]]).astype(np.float16))
        numbers = numbers[numbers >= len(excerpts)] - len(excerpts)
    return np.concatenate(taken)


def _excerpts(length: int, path: Path, speeds: Sequence[float]) -> Iterator[Floats]:
    for span in _spans(path):
        for speed in speeds:
            yield loud_frames(at_speed(span, speed), length, length // 2)


def _spans(path: Path) -> Iterator[Floats]:
    with AudioFile(path) as audio:
        blocks: list[Floats] = []
        for block in audio.mono_blocks(RATE):
            if sum(map(len, blocks)) >= SPAN_S * RATE:
                yield np.concatenate(blocks)
                blocks = []
            blocks.append(block)
        yield np.concatenate(blocks)
