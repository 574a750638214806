"""Timing for benchmarks: contenders take turns, so that a busy machine slows them alike."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Container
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


class Cost(NamedTuple):
    cpu_s: float
    peak_mib: float


# A child's peak memory starts at its parent's, so a small process stands between us.
_MEASURE = """
import os, subprocess, sys
command = [sys.executable, "-m", "voxpost", *sys.argv[1:]]
_, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def command_cost(
    *arguments: object, folder: str | None = None, statuses: Container[int] = (0,)
) -> Cost:
    """Of running `voxpost` in `folder`. It must end with one of `statuses`."""
    command = [sys.executable, "-S", "-c", _MEASURE, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    status, cpu_s, peak_mib = done.stdout.split()
    if int(status) not in statuses:
        raise VoxpostError(f"voxpost {arguments[0]} failed: {done.stderr.strip()}")
    return Cost(float(cpu_s), float(peak_mib))


def voxpost_command(*arguments: object) -> str:
    """Run `voxpost` as a user would, and return what it printed."""
    command = [sys.executable, "-m", "voxpost", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise VoxpostError(f"voxpost {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout
