"""What stands close to a real array: a wall or a table, and small objects that scatter treble.

Their echoes come within a few milliseconds, so no onset is free of them. A model trained without
them relies too much on the few cleanest bins.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import unit_vectors
from voxpost_tools.simulation.draws import Random, log_uniform
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE

TAPS = 256
WAVENUMBERS = 2 * np.pi * np.fft.rfftfreq(TAPS, 1 / RATE) / SPEED_OF_SOUND_M_S
WALL_SHARE, TABLE_SHARE, CLUTTERED_SHARE = 0.2, 0.15, 0.7
MOST_SCATTERERS = 8
#: A scatterer's middle is at least this many of its radii from every microphone.
CLEARANCE = 1.5


class Surface(NamedTuple):
    #: The unit vector from the array toward it.
    toward: Floats
    distance_m: float
    reflection: float


class Scatterer(NamedTuple):
    place_m: Floats
    radius_m: float
    #: What it scatters all round, and what more it scatters onward.
    even: float
    onward: float


class Mount:
    """One array's random surroundings. `positions_m` is (microphones, 3)."""

    def __init__(self, rng: Random, positions_m: Floats) -> None:
        self._positions_m = positions_m - positions_m.mean(axis=0)
        sides = (WALL_SHARE, unit_vectors(rng.uniform(0, 360))), (TABLE_SHARE, unit_vectors(0, -90))
        self.surfaces = [self._surface(rng, side) for share, side in sides if rng.random() < share]
        count = rng.integers(1, MOST_SCATTERERS + 1) if rng.random() < CLUTTERED_SHARE else 0
        scatterers = (self._scatterer(rng) for _ in range(count))
        self.scatterers = list(filter(self._has_room_for, scatterers))

    def echoes(self, source_m: Floats) -> Floats:
        """(taps, microphones), to add to the start of a room's response to that source."""
        waves = np.zeros((len(self._positions_m), len(WAVENUMBERS)), complex)
        for surface in self.surfaces:
            waves += self._reflected(source_m, surface)
        for scatterer in self.scatterers:
            waves += self._scattered(source_m, scatterer)
        distance_m = np.linalg.norm(source_m)
        echoes = fft.irfft(waves * distance_m * np.exp(1j * WAVENUMBERS * distance_m))
        return np.asarray(np.roll(echoes.T, DIRECT_SAMPLE, axis=0), np.float32)

    def _surface(self, rng: Random, toward: Floats) -> Surface:
        gap_m = log_uniform(rng, 0.02, 0.5)
        return Surface(toward, np.max(self._positions_m @ toward) + gap_m, rng.uniform(0.4, 0.95))

    def _scatterer(self, rng: Random) -> Scatterer:
        """From a socket on the board to a monitor beside it: the further, the larger."""
        gap_m = log_uniform(rng, 0.015, 0.6)
        toward = unit_vectors(rng.uniform(0, 360), rng.uniform(-70, 25))
        place_m = rng.choice(self._positions_m) + gap_m * toward
        return Scatterer(place_m, gap_m * rng.uniform(0.1, 0.45), *rng.normal([0.3, -0.4], 0.25))

    def _has_room_for(self, scatterer: Scatterer) -> bool:
        hidden = any(scatterer.place_m @ side.toward > side.distance_m for side in self.surfaces)
        gap_m = float(self._paths_m(scatterer.place_m).min())
        return not hidden and gap_m > CLEARANCE * scatterer.radius_m

    def _reflected(self, source_m: Floats, surface: Surface) -> Array:
        before_m = surface.distance_m - source_m @ surface.toward
        image_m = source_m + 2 * before_m * surface.toward
        # A source behind the surface has no reflection from it.
        gain = surface.reflection * (before_m > 0)
        return np.asarray(gain * _spherical_wave(self._paths_m(image_m)))

    def _scattered(self, source_m: Floats, scatterer: Scatterer) -> Array:
        """Waves much longer than the scatterer pass it by, as in Rayleigh scattering."""
        arriving_m, paths_m = scatterer.place_m - source_m, self._paths_m(scatterer.place_m)
        way_m = np.linalg.norm(arriving_m) + scatterer.radius_m
        cosines = (self._positions_m - scatterer.place_m) @ arriving_m / paths_m / way_m
        size = 1j * WAVENUMBERS * scatterer.radius_m
        high_pass = (size / (1 + size)) ** 2
        pattern = scatterer.even + scatterer.onward * cosines
        strength = scatterer.radius_m * np.outer(pattern, high_pass)
        return np.asarray(strength * _spherical_wave(way_m) * _spherical_wave(paths_m))

    def _paths_m(self, place_m: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self._positions_m - place_m, axis=1))


def _spherical_wave(paths_m: Floats | np.floating) -> Array:
    """After each path, by frequency."""
    paths_m = np.asarray(paths_m)[..., None]
    return np.asarray(np.exp(-1j * WAVENUMBERS * paths_m) / paths_m)
