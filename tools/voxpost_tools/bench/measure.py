"""Timing for benchmarks: contenders take turns, so that a busy machine slows them alike."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from voxpost.base.errors import VoxpostError


@dataclass(frozen=True)
class Options:
    """`quick` asks for a size that runs in seconds; `scenes` is a folder of direction scenes."""

    data: Path
    quick: bool = False
    scenes: Path | None = None

    @property
    def rounds(self) -> int:
        return 2 if self.quick else 7


@dataclass(frozen=True)
class Row:
    """One comparison, in a unit of which less is better. `note` shows that the answers agree."""

    work: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""


def race(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int,
    clock: Callable[[], float] | None = None,
) -> dict[str, float]:
    """Each contender's best time in seconds: CPU time, children included, unless told otherwise."""
    clock = clock or cpu_time
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def voxpost_command(*arguments: object) -> str:
    """Run `voxpost` as a user would, and return what it printed."""
    command = [sys.executable, "-m", "voxpost", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise VoxpostError(f"voxpost {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout
