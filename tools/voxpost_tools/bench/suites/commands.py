"""Every command, start to exit, on a small and a large input of kinds that no other suite uses.

The audio is at 44.1 or 48 kHz and compressed, the array has six microphones and three talkers, and
the store has whole sessions. A command that waits for a sound card is timed up to its `--help`.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
import soxr

from voxpost.base.timing import RATE
from voxpost.cli import commands
from voxpost_tools.bench import scenes
from voxpost_tools.bench.measure import Cost, Options, Row, command_cost
from voxpost_tools.simulation.stores import fill_store

BOARD = "respeaker-6mic"
#: Seconds of audio, and sessions in the store.
SMALL, LARGE, QUICK_LARGE = (4, 20), (120, 5000), (12, 200)
ON_AUDIO = (
    f"run --input array.flac --board {BOARD}",
    f"locate array.flac --all --board {BOARD}",
    f"separate array.flac talkers --board {BOARD}",
    "screen stereo.ogg",
    "denoise stereo.flac denoised.flac",
    "encode stereo.flac coded.vxp",
    "decode coded.vxp decoded.wav",
)
ON_THE_STORE = (
    "status",
    "results",
    "results 7",
    "results --csv results.csv",
    "results --takes --csv takes.csv",
    "changes",
    "report 7",
    "report --all",
    "backup store.backup",
    "restore store.backup",
    "forget --subject S-3 --yes",
)
ON_NOTHING = ("--version", "card -o card.html", "clock", "settings", "demo", "selftest")
#: `status` says 3 when no service runs.
STATUSES = (0, 3)


def run(options: Options) -> Iterator[Row]:
    large = QUICK_LARGE if options.quick else LARGE
    small_costs, large_costs = (_costs(options.data, *size) for size in (SMALL, large))
    for line, cost in large_costs.items():
        place, what = (0, "s of audio") if line in ON_AUDIO else (1, "sessions")
        work, small = f"`{line}`, {large[place]:,} {what}", small_costs[line]
        note = f"peak {cost.peak_mib:.0f} and {small.peak_mib:.0f} MiB"
        yield Row(work, "s of CPU", cost.cpu_s, f"{SMALL[place]} {what}", small.cpu_s, note)
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, VOXPOST_STATE=folder):
        for line in (*ON_NOTHING, *_others()):
            cost = command_cost(*line.split(), folder=folder)
            yield Row(f"`{line}`", "s of CPU", cost.cpu_s, note=f"peak {cost.peak_mib:.0f} MiB")


def _others() -> list[str]:
    timed = {line.split()[0] for line in (*ON_AUDIO, *ON_THE_STORE, *ON_NOTHING)}
    names = {file.stem for file in Path(commands.__path__[0]).glob("[a-z]*.py")}
    return [f"{name} --help" for name in sorted(names - timed)]


def _costs(data: Path, seconds: int, sessions: int) -> dict[str, Cost]:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, VOXPOST_STATE=f"{folder}/state"),
    ):
        _write_audio(data, Path(folder), seconds)
        fill_store(sessions)
        return {
            line: command_cost(*line.split(), folder=folder, statuses=STATUSES)
            for line in (*ON_AUDIO, *ON_THE_STORE)
        }


def _write_audio(data: Path, folder: Path, seconds: int) -> None:
    """A stretch of sound repeats, since simulating it takes longer than any command."""
    stretch = min(seconds, 12)
    array = scenes.meeting(data, BOARD, stretch)
    stereo = scenes.talking_with_vowels(data, BOARD, stretch)[:, :2]
    files = {
        "array.flac": (array, 48000),
        "stereo.flac": (stereo, 44100),
        "stereo.ogg": (stereo, 44100),
    }
    for name, (samples, rate) in files.items():
        resampled = np.asarray(soxr.resample(samples, RATE, rate))
        with soundfile.SoundFile(folder / name, "w", rate, samples.shape[1]) as file:
            for _ in range(seconds // stretch):
                file.write(resampled)
