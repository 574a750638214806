"""What each stream of `run` and `denoise` costs through pipes, beside the same job on files."""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import soundfile

from voxpost.base.timing import RATE
from voxpost_tools.bench import scenes
from voxpost_tools.bench.measure import Options, Row, race

BOARD = "respeaker-4mic"
RUN = f"voxpost run --board {BOARD} --no-screening --force --input"
RAW = f"--raw S16_LE --rate {RATE} --channels 4"
#: By the job that they stand beside, and its command.
STREAMS = {
    ("events alone", f"{RUN} array.wav"): {
        "`--odas-tracks -`": f"{RUN} array.wav --odas-tracks - | cat",
        "`--separated -`": f"{RUN} array.wav --separated - | cat",
    },
    ("files", f"{RUN} array.wav --beam beam.wav"): {
        "`--beam -`, from a raw pipe": f"cat array.raw | {RUN} - {RAW} --beam - | cat",
    },
    ("files", "voxpost denoise mono.wav denoised.wav --force"): {
        "`denoise - -`": "cat mono.wav | voxpost denoise - - | cat",
    },
}


def run(options: Options) -> Iterator[Row]:
    for seconds in (2,) if options.quick else (2, 300):
        with tempfile.TemporaryDirectory() as folder:
            scene = scenes.talking(options.data, BOARD, seconds)
            files = {"array.wav": scene, "array.raw": scene, "mono.wav": scene[:, 0]}
            for name, samples in files.items():
                soundfile.write(Path(folder, name), samples, RATE, "PCM_16")
            for (peer, plain), streams in STREAMS.items():
                jobs = [partial(_shell, line, folder) for line in (plain, *streams.values())]
                plain_s, *times_s = race(2, *jobs)
                for name, cpu_s in zip(streams, times_s, strict=True):
                    yield Row(f"{name}, {seconds} s of talk", "s of CPU", cpu_s, peer, plain_s)


def _shell(line: str, folder: str) -> None:
    line = line.replace("voxpost", f"{shlex.quote(sys.executable)} -m voxpost")
    subprocess.run(
        ["bash", "-o", "pipefail", "-c", line], cwd=folder, capture_output=True, check=True
    )
