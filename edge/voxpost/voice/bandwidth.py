"""Whether a filter has cut the treble off. A dark voice's treble is faint too, but slopes.

Levels are in bands of 250 Hz, against the whole sound.
"""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats, decibels

BANDS = 32
#: Where audio at 8 and at 11 kHz ends, and where our features do.
EDGE_BANDS, TOP_BAND = (16, 22), 28
DEEP_DROP_DB, EMPTY_BAND_DB = 34.0, -77.0
LEAKAGE_DB = -90.0  # what slopes below this is the window's skirt, and not the sound
SLOPING_DB_A_BAND = 1.0
FLAT_DB, FLOOR_DROP_DB = 3.0, 13.0


class QuantisationFloor(NamedTuple):
    """In a faint recording, the drop from a kept band to the flat floor of the last bit."""

    kept_band: int
    floor_band: int
    highest_floor_db: float


QUANTISATION_FLOORS = (
    # Filters may end well short of half the rate, as a telephone's does.
    QuantisationFloor(12, 17, -66.0),
    QuantisationFloor(17, 21, -72.0),
    # A voice may sink into hiss just after a formant at 5 kHz. So a drop from there must be
    # sharp, or else reach a floor below a microphone's hiss.
    QuantisationFloor(20, 22, -66.0),
    QuantisationFloor(20, 24, -80.0),
)


def is_narrow_band(spectrum: Floats) -> bool:
    levels_db = decibels(spectrum.reshape(BANDS, -1).sum(axis=1) / spectrum.sum())[:TOP_BAND]
    has_cutoff = any(_has_cutoff(levels_db, edge) for edge in EDGE_BANDS)
    return has_cutoff or any(_drops_to_floor(levels_db, shape) for shape in QUANTISATION_FLOORS)


def _has_cutoff(levels_db: Floats, edge: int) -> bool:
    below, above = levels_db[edge - 3 : edge], levels_db[edge + 3 :]
    is_sloping = above[1] - max(above[-1], LEAKAGE_DB) > SLOPING_DB_A_BAND * len(above)
    is_deep = below.mean() - above[:4].mean() > DEEP_DROP_DB and above[1:6].max() < EMPTY_BAND_DB
    return bool(is_deep and not is_sloping)


def _drops_to_floor(levels_db: Floats, shape: QuantisationFloor) -> bool:
    floor = levels_db[shape.floor_band :]
    is_floor = np.ptp(floor) < FLAT_DB and floor.max() < shape.highest_floor_db
    return bool(is_floor and levels_db[shape.kept_band] - floor[0] > FLOOR_DROP_DB)
