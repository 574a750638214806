"""R3VIVAL: one array's measured responses, in one room with several settings of its walls."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from voxpost.base.arrays import Floats
from voxpost_tools.corpus import recordings

CORPUS = "rooms/r3vival"
CENTRE_MICROPHONE = 6


class Measurement(NamedTuple):
    """`response` is (taps, microphones)."""

    room: str
    azimuth_deg: float
    distance_m: float
    response: Floats


@cache
def measurements(data: Path) -> list[Measurement]:
    return [
        Measurement(
            row.columns["room"],
            float(row.columns["azimuth_deg"]),
            float(row.columns["distance_m"]),
            soundfile.read(row.path, dtype="float32")[0],
        )
        for row in recordings(data, CORPUS)
    ]


def measured_positions_m(data: Path) -> Floats:
    return np.array(json.loads((data / CORPUS / "array.json").read_text())["mics_xyz_m"])
