"""The kernels' cycles on a Cortex-A53 and A72, as llvm-mca estimates them.

Real jobs run under qemu, which counts the passes over each block of the kernels' code. llvm-mca
prices a pass, as if no load missed the cache and no branch were mispredicted. Its A72 is the A57's
model. Run this in the checkout, after `./bootstrap arm64`.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxpost.base.timing import RATE
from voxpost_tools.bench import mca, scenes, traced
from voxpost_tools.bench.emulator import run_counted
from voxpost_tools.bench.measure import Options, Row
from voxpost_tools.simulation.voices import vowel

BOARD = "respeaker-4mic"
SECONDS = 4
CORES = ("cortex-a53", "cortex-a72")
#: A block is listed from this share of a job's cycles on the A53.
HOT_SHARE = 0.03


class Block(NamedTuple):
    function: str
    offset: int
    instructions: list[str]
    runs: int


def run(options: Options) -> Iterator[Row]:
    sounds = {
        "talk": scenes.talking(options.data, BOARD, SECONDS),
        "vowel": np.pad(vowel(np.random.default_rng(0), 2.0), RATE) / 20,
        "reading": scenes.reading(options.data, SECONDS) / 20,
    }
    trace = run_counted(traced.__name__, CORES[0], BOARD, sounds)
    code = mca.disassemble(trace["extension"])
    for job, counts in trace["blocks"].items():
        blocks = [_block(code, *count) for count in counts if count[0] in code]
        yield from _rows(job, blocks)


def _block(code: dict[int, mca.Instruction], offset: int, length: int, runs: int) -> Block:
    texts = [code[offset + traced.INSTRUCTION_BYTES * k].text for k in range(length)]
    return Block(code[offset].function, offset, texts, runs)


def _rows(job: str, blocks: list[Block]) -> Iterator[Row]:
    a53, a72 = (np.array(mca.cycles([b.instructions for b in blocks], core)) for core in CORES)
    runs = np.array([block.runs for block in blocks])
    shares, by_function = a53 * runs / (a53 @ runs), Counter[str]()
    for block, share in zip(blocks, shares, strict=True):
        by_function[block.function] += share
    note = ", ".join(f"{name} {share:.0%}" for name, share in by_function.most_common(4))
    work, unit = f"{job}, {SECONDS} s: all kernels", "million cycles on an A53"
    yield Row(work, unit, a53 @ runs / 1e6, "an A72", a72 @ runs / 1e6, note)
    for k in np.argsort(-shares)[: np.count_nonzero(shares >= HOT_SHARE)]:
        work = f"{job}: `{blocks[k].function}` at {blocks[k].offset:#x}"
        note = f"{len(blocks[k].instructions)} instructions; {shares[k]:.0%} of the job's"
        yield Row(work, "cycles a pass on an A53", a53[k], "an A72", a72[k], note)
