"""Each documented Python interface on a small and a large input, in one piece and in many."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import voxpost
from voxpost.audio.boards import load_board
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.locator import Locator
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.sparse.denoiser import Denoiser
from voxpost.voice.recording import screen_blocks, screen_person
from voxpost.voice.screener import Screener
from voxpost_tools.bench import scenes
from voxpost_tools.bench.measure import Options, Row, race

BOARD = "respeaker-6mic"
SMALL_S, LARGE_S, QUICK_LARGE_S = 2, 36, 12
#: What a sound library's callback brings.
BLOCK_SAMPLES = RATE // 100

Job = Callable[[], object]


def run(options: Options) -> Iterator[Row]:
    large_s = QUICK_LARGE_S if options.quick else LARGE_S
    small, large = (_jobs(options.data, seconds) for seconds in (SMALL_S, large_s))
    for name in small:
        (small_cpu_s,), (large_cpu_s,) = race(3, small[name]), race(1, large[name])
        ours, theirs = 1e3 * large_cpu_s / large_s, 1e3 * small_cpu_s / SMALL_S
        yield Row(f"{name}, {large_s} s", "ms of CPU per s", ours, f"{SMALL_S} s", theirs)


def _jobs(data: Path, seconds: int) -> dict[str, Job]:
    """Each builds its own object, as a script would."""
    array, scene = load_board(BOARD).array, scenes.meeting(data, BOARD, seconds)
    mono = scenes.talking_with_vowels(data, BOARD, seconds)[:, 0].astype(np.float64)
    frames, atoms = mono[: len(mono) // 256 * 256].reshape(-1, 256), voxpost.speech_dictionary()
    energies = 0.01 * np.square(frames).sum(axis=1)

    def replay(blocks: list[Floats]) -> object:
        return list(Pipeline(array, PipelineOptions(screen_all=True)).replay(blocks))

    def denoise(blocks: list[Floats]) -> object:
        denoiser = Denoiser(RATE)
        return [*map(denoiser.process, blocks), denoiser.flush()]

    return {
        "`Pipeline`": lambda: replay([scene]),
        "`Pipeline`, blocks of 10 ms": lambda: replay(_blocks(scene)),
        "`Locator`": lambda: Locator(array)([scene]),
        "`screen_blocks`": lambda: screen_blocks(Screener(), [mono]),
        "`screen_blocks`, blocks of 10 ms": lambda: screen_blocks(Screener(), _blocks(mono)),
        "`screen_person`": lambda: screen_person(Screener(), vowel=[mono], speech=[mono]),
        "`Denoiser`": lambda: denoise([mono]),
        "`Denoiser`, blocks of 10 ms": lambda: denoise(_blocks(mono)),
        "`gsts`": lambda: voxpost.gsts(mono, RATE),
        "`SparseCoder`, 21 atoms": lambda: voxpost.SparseCoder(atoms).encode(frames, 21),
        "`SparseCoder`, to 20 dB": lambda: voxpost.SparseCoder(atoms).encode(
            frames, residual_energy=energies
        ),
    }


def _blocks(samples: Floats) -> list[Floats]:
    return np.split(samples, range(BLOCK_SAMPLES, len(samples), BLOCK_SAMPLES))
