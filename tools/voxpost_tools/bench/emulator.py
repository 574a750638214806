"""Runs a module in the checkout's emulated ARM Python, and counts its instructions."""

import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError

EMULATED_PYTHON = Path(".cache/arm64/python")
PLUGIN_SOURCE = Path(__file__).parent / "count_instructions.c"
COUNTER_BYTES = 4 << 20


def run_counted(module: str, core: str, board: str, sounds: Mapping[str, Floats]) -> Any:
    """`module` gets the board and a NAME.npy for each sound. Returns the JSON that it prints."""
    if not EMULATED_PYTHON.exists():
        raise VoxpostError("run `./bootstrap arm64` first, and this in the same folder")
    with TemporaryDirectory() as scratch:
        plugin, counter = Path(scratch, "count.so"), Path(scratch, "counter")
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", PLUGIN_SOURCE, "-o", plugin], check=True)
        counter.write_bytes(bytes(COUNTER_BYTES))
        files = [f"{scratch}/{name}.npy" for name in sounds]
        for file, samples in zip(files, sounds.values(), strict=True):
            np.save(file, samples)
        environment = os.environ | {
            "QEMU_CPU": core,
            "QEMU_PLUGIN": str(plugin),
            "VOXPOST_COUNTER": str(counter),
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONHASHSEED": "0",
        }
        command = [str(EMULATED_PYTHON), "-m", module, board, *files]
        return json.loads(subprocess.check_output(command, env=environment))
