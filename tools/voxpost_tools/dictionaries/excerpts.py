"""Training excerpts from any amount of audio, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from voxpost.audio.files import AudioFile
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli.console import print_error, with_progress
from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries.codes import energies

LOUD_SHARE = 0.01  # frames within 20 dB of the mean power
POOL_BYTES = 256 << 20
SPEED_RANGE = 0.23  # natural logarithm, each way
SPAN_S = 30  # loudness is judged over this long


def loud_frames(samples: Floats, length: int, hop: int | None = None) -> Floats:
    """Frames within 20 dB of the recording's mean power. By default they do not overlap."""
    if len(samples) < length:
        return np.zeros((0, length), np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(samples, length)[:: hop or length]
    return np.asarray(frames[energies(frames) > LOUD_SHARE * length * np.mean(samples**2)])


def gather(files: Sequence[Path], frame_samples: int, speeds: int, seed: int) -> Floats:
    """A uniform sample of at most POOL_BYTES of loud excerpts, each two frames long.

    With `speeds` above 1, each file is heard that many times, faster and slower: a cheap stand-in
    for more speakers.
    """
    rng, length = np.random.default_rng(seed), 2 * frame_samples
    pool, seen = np.empty((POOL_BYTES // (2 * length), length), np.float16), 0
    for path in with_progress(files, len(files), "file"):
        for span in _readable_spans(path, _rates(rng, speeds)):
            excerpts = unit_rows(loud_frames(span, length, frame_samples))
            numbers = seen + np.arange(len(excerpts))
            places = np.where(numbers < len(pool), numbers, rng.integers(numbers + 1))
            pool[places[places < len(pool)]] = excerpts[places < len(pool)]
            seen += len(excerpts)
    if not seen:
        raise VoxpostError("the recordings are unreadable, silent, or shorter than two frames")
    return pool[:seen]


def _rates(rng: np.random.Generator, speeds: int) -> list[int]:
    if speeds == 1:
        return [RATE]
    places = (np.arange(speeds) + rng.random(speeds)) / speeds
    return [round(RATE * np.exp(SPEED_RANGE * (2 * place - 1))) for place in places]


def _readable_spans(path: Path, rates: Iterable[int]) -> Iterator[Floats]:
    """One bad file among thousands is named, and does not end the run."""
    try:
        yield from _spans(path, rates)
    except VoxpostError as error:
        print_error(str(error))


def _spans(path: Path, rates: Iterable[int]) -> Iterator[Floats]:
    for rate in rates:
        with AudioFile(path) as audio:
            blocks: list[Floats] = []
            for block in audio.mono_blocks(rate):
                if sum(map(len, blocks)) >= SPAN_S * RATE:
                    yield np.concatenate(blocks)
                    blocks = []
                blocks.append(block)
            yield np.concatenate(blocks)
