"""Angles, and the delays that they imply."""

from typing import Any, NamedTuple

import numpy as np

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S, degrees_apart
from voxpost.base.arrays import Floats

#: Microphones this near a plane or a line, against their span, are taken to lie in it.
FLATNESS = 0.06


class Aim(NamedTuple):
    """A direction in the array's own frame."""

    azimuth_deg: float
    elevation_deg: float = 0.0


def unit_vectors(azimuth_deg: Any, elevation_deg: Any = 0.0) -> Floats:
    """Directions toward sources, shaped (..., 3)."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def leads_s(positions_m: Floats, azimuth_deg: Any, elevation_deg: Any = 0.0) -> Floats:
    """How long before the array's centre each microphone hears a far source: (..., microphones)."""
    centred_m = positions_m - positions_m.mean(axis=0)
    leads: Floats = unit_vectors(azimuth_deg, elevation_deg) @ centred_m.T / SPEED_OF_SOUND_M_S
    return leads


def diffuse_coherence(positions_m: Floats, frequencies_hz: Floats) -> Floats:
    """Between microphones in sound from all round: (frequencies, microphones, microphones)."""
    spacing_m = np.linalg.norm(positions_m[:, None] - positions_m, axis=2)
    return np.asarray(np.sinc(2 * frequencies_hz[:, None, None] * spacing_m / SPEED_OF_SOUND_M_S))


class Layout:
    """What an arrangement of microphones can and cannot tell."""

    def __init__(self, positions_m: Floats) -> None:
        self.positions_m = positions_m - positions_m.mean(axis=0)
        self.span_m = float(np.linalg.norm(positions_m[:, None] - positions_m, axis=2).max())
        self.level = bool(np.ptp(positions_m[:, 2]) < FLATNESS * self.span_m)
        _, extents, axes = np.linalg.svd(self.positions_m[:, :2])
        #: Seen from above they form a line, so a source and its mirror image sound alike.
        self.ambiguous = bool(extents[1] <= FLATNESS * extents[0])
        axis_deg = float(np.degrees(np.arctan2(axes[0, 1], axes[0, 0])))
        #: That line's bearing, above -90 and up to 90. Its front is the half circle from there on.
        self.axis_deg = 90 - round(90 - axis_deg, 6) % 180 if self.ambiguous else 0.0

    def mirrored_deg(self, azimuth_deg: Any) -> Any:
        return (2 * self.axis_deg - azimuth_deg) % 360

    def error_deg(self, found_deg: Any, true_deg: Any) -> Any:
        """The size of the error, not counting a confusion that these microphones cannot avoid."""
        error = degrees_apart(found_deg, true_deg)
        if not self.ambiguous:
            return error
        return np.minimum(error, degrees_apart(found_deg, self.mirrored_deg(true_deg)))
