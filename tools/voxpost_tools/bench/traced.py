"""Runs inside qemu: prints how often each job runs each block of the kernels' machine code.

usage: python -m voxpost_tools.bench.traced BOARD TALK.npy VOWEL.npy READING.npy
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.base.arrays import Floats
from voxpost.kernels import _native
from voxpost.pipeline import Pipeline
from voxpost.sparse.denoiser import denoise
from voxpost.voice.protocol import SPEECH
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost_tools.bench.counted import hop_by_hop

INSTRUCTION_BYTES = 4


def jobs(
    board: str, talk: Floats, vowel: Floats, reading: Floats
) -> dict[str, Callable[[], object]]:
    pipeline, separating = (Pipeline(load_board(board).array) for _ in range(2))
    separating.want_streams, screener = True, Screener()
    return {
        "the pipeline": lambda: list(hop_by_hop(pipeline, talk)),
        "the pipeline with separation": lambda: list(hop_by_hop(separating, talk)),
        "screening a vowel": lambda: screen_blocks(screener, [vowel]),
        "scoring speech": lambda: screen_blocks(screener, [reading], task=SPEECH),
        "denoising": lambda: denoise(reading),
    }


def trace(job: Callable[[], object]) -> list[tuple[int, int, int]]:
    """Each block's offset in the extension, its instructions, and its runs."""
    counts = np.memmap(os.environ["VOXPOST_COUNTER"], np.uint64, "r+").reshape(-1, 2)
    counts[0, 1], blocks = _load_address(), counts[1:]
    blocks[:, 0] = 0
    job()
    runs, lengths = np.array(blocks).T
    return [(INSTRUCTION_BYTES * int(k), int(lengths[k]), int(runs[k])) for k in runs.nonzero()[0]]


def _load_address() -> int:
    name, maps = Path(_native.__file__).name, Path("/proc/self/maps").read_text().splitlines()
    return next(int(line.split("-")[0], 16) for line in maps if line.endswith(f"kernels/{name}"))


if __name__ == "__main__":
    named = jobs(sys.argv[1], *map(np.load, sys.argv[2:]))
    blocks = {name: trace(job) for name, job in named.items()}
    print(json.dumps({"extension": _native.__file__, "blocks": blocks}))
