"""The network's input: maps round the circle, which look alike for any array."""

import math
from typing import NamedTuple

import numpy as np

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.direction.background import NoiseModel
from voxpost.direction.geometry import Layout, diffuse_coherence, leads_s
from voxpost.direction.spectra import BANDS_HZ
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, STEERED

AZIMUTHS, RINGS = 48, 3
STEP_DEG = 360 / AZIMUTHS
#: The elevation of each ring. A level array cannot tell up from down, so it looks higher.
LEVEL_RINGS_DEG, SOLID_RINGS_DEG = (0.0, 35.0, 55.0), (0.0, 28.0, -28.0)
#: Above the frequency where one step round the circle is this many cycles, peaks could be missed.
MAX_CYCLES_A_STEP = 0.45

WAVENUMBERS = (2 * np.pi * BANDS_HZ / SPEED_OF_SOUND_M_S).astype(np.float32)

MAP_NAMES = (
    "whitened beam", "GCC-PHAT", "GCC-PHAT, phases uncorrected", "whitened beam, hops alike",
    "GCC-PHAT envelope", "whitened beam, low", "whitened beam, middle", "GCC-PHAT, low",
    "GCC-PHAT, middle",
)  # fmt: skip
GCC, GCC_LOW, GCC_MIDDLE = 1, 7, 8
CONTEXT_SIZE = 11
#: Places in the context: the whitened beam's weight; its peak over that; 4 / microphones - 1.
MASS, FOCUS, FEW_MICROPHONES = 0, 2, 7
#: The context stays within these, so that int8 spends its steps well.
LEAST_CONTEXT, MOST_CONTEXT = -1.5, 3.0


class Planes(NamedTuple):
    #: (maps, rings, azimuths), less their means, with each whole map's peak at 1.
    maps: Floats
    #: What the scaling took away, and what kind of array and background this is.
    context: Floats


class Steering:
    """Samples band covariances at the delays of each direction, and pools over pairs."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        count = len(layout.positions_m)
        #: The first azimuth is half a step on, so a line's two mirror images both fall on the grid.
        self.azimuths_deg = layout.axis_deg + (np.arange(AZIMUTHS) + 0.5) * STEP_DEG
        rings_deg = np.array(_rings_deg(layout))
        half = leads_s(layout.positions_m, self.azimuths_deg[: AZIMUTHS // 2], rings_deg[:, None])
        self._table = spatial.steering_table(half.reshape(-1, count), BANDS_HZ[STEERED])
        # The kernel adds each direction's opposite, which is below the horizon if it is above.
        forward, backward = np.arange(RINGS * AZIMUTHS).reshape(2, RINGS, -1)
        self._order = (
            np.hstack([forward, backward if layout.level else backward[[0, 2, 1]]])
            .ravel()
            .astype(np.int32)
        )
        cycles = BANDS_HZ * layout.span_m * np.radians(STEP_DEG) / SPEED_OF_SOUND_M_S
        self.usable_bands = np.zeros(BANDS, np.float32)
        self.usable_bands[STEERED] = cycles[STEERED] < MAX_CYCLES_A_STEP
        self.diffuse = diffuse_coherence(layout.positions_m, BANDS_HZ)
        self.size_cues = np.array([4 / count - 1, np.log2(layout.span_m / 0.1) / 2], np.float32)
        self._kind = [*self.size_cues.tolist(), layout.level, layout.ambiguous]
        self._pairs = count * (count - 1) / 2

    def wave(self, azimuth_deg: float, elevation_deg: float) -> Array:
        """The (microphones, bands) steering vector of one direction."""
        azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
        level = math.cos(elevation)
        toward = level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)
        phases = (self.layout.positions_m @ toward).astype(np.float32)[:, None] * WAVENUMBERS
        wave: Array = np.cos(phases) + 1j * np.sin(phases)
        return wave

    def planes(
        self, covariances: Floats, response: Array, masses: list[float], noise: NoiseModel
    ) -> Planes:
        steered = spatial.steer(self._table, covariances, response)
        maps, peaks = spatial.scale_maps(steered, self._order)
        white_mass, gcc_mass = masses
        white_peak, gcc_peak, raw_peak = peaks[:3]
        context = [
            math.log(white_mass) / 4 - 1,
            math.log(gcc_mass) / 4 - 1,
            2 * white_peak / white_mass,
            2 * gcc_peak / gcc_mass / self._pairs,
            2 * raw_peak / gcc_mass / self._pairs,
            2 * sum(map(abs, response.imag.tolist())) / len(response),
            2 * noise.speech_band_coherence,
            *self._kind,
        ]
        context = [min(max(value, LEAST_CONTEXT), MOST_CONTEXT) for value in context]
        return Planes(maps.reshape(-1, RINGS, AZIMUTHS), np.array(context, np.float32))


def rough_elevation_deg(planes: Planes, layout: Layout, turn_deg: float) -> float:
    """The ring where GCC-PHAT's treble is strongest, `turn_deg` round the grid."""
    if layout.ambiguous and layout.level:
        return 0.0  # a line's bearing already includes the elevation
    rings = planes.maps[:, :, int(turn_deg / STEP_DEG) % AZIMUTHS].T.tolist()
    treble = [ring[GCC] - ring[GCC_LOW] - ring[GCC_MIDDLE] for ring in rings]
    return _rings_deg(layout)[treble.index(max(treble))]


def _rings_deg(layout: Layout) -> tuple[float, ...]:
    return LEVEL_RINGS_DEG if layout.level else SOLID_RINGS_DEG
