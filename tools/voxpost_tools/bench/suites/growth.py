"""Time and memory of each streaming command on a long recording, beside a short one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import soundfile

from voxpost.base.timing import RATE
from voxpost_tools.bench import scenes
from voxpost_tools.bench.measure import Cost, Options, Row, command_cost

BOARD = "respeaker-4mic"
COMMANDS = {
    "run --input": f"run --input array.wav --board {BOARD}",
    "locate": f"locate array.wav --board {BOARD}",
    "separate": f"separate array.wav talkers --board {BOARD}",
    "screen": "screen mono.wav",
    "denoise": "denoise mono.wav denoised.wav --force",
    "encode": "encode mono.wav coded --force",
    "decode": "decode coded decoded.wav --force",
}


def run(options: Options) -> Iterator[Row]:
    minutes = 2 if options.quick else 60
    short, long = _costs(options, 1), _costs(options, minutes)
    for name in COMMANDS:
        work = f"`{name}`, {minutes} minutes"
        yield Row(
            work, "s of CPU per minute", long[name].cpu_s / minutes, "1 minute", short[name].cpu_s
        )
        yield Row(work, "peak MiB", long[name].peak_mib, "1 minute", short[name].peak_mib)


def _costs(options: Options, minutes: int) -> dict[str, Cost]:
    minute = scenes.talking_with_vowels(options.data, BOARD, 60)
    with tempfile.TemporaryDirectory() as folder:
        for name, samples in {"array.wav": minute, "mono.wav": minute[:, :1]}.items():
            with soundfile.SoundFile(Path(folder) / name, "w", RATE, samples.shape[1]) as file:
                for _ in range(minutes):
                    file.write(samples)
        return {
            name: command_cost(*command.split(), folder=folder)
            for name, command in COMMANDS.items()
        }
