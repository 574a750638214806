"""Angles, and the delays that they imply."""

from typing import Any

import numpy as np

from voxpost.arrays import Floats

SOUND_SPEED_M_S = 343.0


def unit_vectors(azimuth_deg: Any, elevation_deg: Any = 0.0) -> Floats:
    """Directions toward sources, shaped (..., 3)."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def leads_s(positions_m: Floats, azimuth_deg: Any, elevation_deg: Any = 0.0) -> Floats:
    """How long before the array's centre each microphone hears a far source: (..., microphones)."""
    centred_m = positions_m - positions_m.mean(axis=0)
    leads: Floats = unit_vectors(azimuth_deg, elevation_deg) @ centred_m.T / SOUND_SPEED_M_S
    return leads


def turn_deg(to_deg: Any, from_deg: Any) -> Any:
    """The shortest signed turn between two bearings, from -180 to 180."""
    return (to_deg - from_deg + 180) % 360 - 180
