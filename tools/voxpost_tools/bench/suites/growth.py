"""Time and memory of each streaming command on a long recording, beside a short one."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost_tools.bench import scenes
from voxpost_tools.bench.measure import Options, Row

BOARD = "respeaker-4mic"
COMMANDS = {
    "run --input": f"run --input array.wav --board {BOARD}",
    "locate": f"locate array.wav --board {BOARD}",
    "screen": "screen mono.wav",
    "denoise": "denoise mono.wav denoised.wav --force",
    "encode": "encode mono.wav coded --force",
    "decode": "decode coded decoded.wav --force",
}
# A child's peak memory starts at its parent's, so a small process stands between us.
MEASURE = """
import os, subprocess, sys
command = [sys.executable, "-m", "voxpost", *sys.argv[1:]]
child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def run(options: Options) -> Iterator[Row]:
    minutes = 2 if options.quick else 60
    short, long = _costs(options, 1), _costs(options, minutes)
    for name in COMMANDS:
        work = f"`{name}`, {minutes} minutes"
        yield Row(work, "s of CPU per minute", long[name][0] / minutes, "1 minute", short[name][0])
        yield Row(work, "peak MiB", long[name][1], "1 minute", short[name][1])


def _costs(options: Options, minutes: int) -> dict[str, tuple[float, float]]:
    minute = scenes.talking_with_vowels(options.data, BOARD, 60)
    with tempfile.TemporaryDirectory() as folder:
        for name, samples in {"array.wav": minute, "mono.wav": minute[:, :1]}.items():
            with soundfile.SoundFile(Path(folder) / name, "w", RATE, samples.shape[1]) as file:
                for _ in range(minutes):
                    file.write(samples)
        return {name: _cost(command, folder) for name, command in COMMANDS.items()}


def _cost(command: str, folder: str) -> tuple[float, float]:
    measure = [sys.executable, "-c", MEASURE, *command.split()]
    status, cpu_s, peak_mib = subprocess.check_output(measure, cwd=folder).split()
    if int(status):
        raise VoxpostError(f"voxpost {command} failed")
    return float(cpu_s), float(peak_mib)
