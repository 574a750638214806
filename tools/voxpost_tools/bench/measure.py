"""Timing for benchmarks: contenders take turns, so that a busy machine slows them alike."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from voxpost.base.errors import VoxpostError


class Options(NamedTuple):
    """`quick` asks for a size that runs in seconds; `scenes` is a folder of direction scenes."""

    data: Path
    quick: bool = False
    scenes: Path | None = None

    @property
    def rounds(self) -> int:
        return 2 if self.quick else 7


class Row(NamedTuple):
    """One comparison, in a unit of which less is better. `note` shows that the answers agree."""

    work: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def race(
    rounds: int, *contenders: Callable[[], object], clock: Callable[[], float] = cpu_time
) -> list[float]:
    """Each contender's best time in seconds: CPU time, children included, unless told otherwise."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, work in enumerate(contenders):
            start = clock()
            work()
            best[index] = min(best[index], clock() - start)
    return best


def voxpost_command(*arguments: object) -> str:
    """Run `voxpost` as a user would, and return what it printed."""
    command = [sys.executable, "-m", "voxpost", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise VoxpostError(f"voxpost {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout
