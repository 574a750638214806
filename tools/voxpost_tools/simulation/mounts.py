"""What stands close to a real array: a wall or a table, and small things that scatter treble.

Their echoes come within a few milliseconds, so no onset is free of them. A model that has met none
stakes too much on the few cleanest bins.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import unit_vectors
from voxpost_tools.simulation.rooms import DIRECT_SAMPLE

TAPS = 256
WAVENUMBERS = 2 * np.pi * np.fft.rfftfreq(TAPS, 1 / RATE) / SPEED_OF_SOUND_M_S
WALL_SHARE, TABLE_SHARE, CLUTTERED_SHARE = 0.2, 0.15, 0.7
MOST_THINGS = 8
#: A thing's middle is at least this many of its radii from every microphone.
CLEARANCE = 1.5


class Surface(NamedTuple):
    #: The unit vector from the array toward it.
    toward: Floats
    distance_m: float
    reflection: float


class Thing(NamedTuple):
    place_m: Floats
    radius_m: float
    #: What it scatters all round, and what more it scatters onward.
    even: float
    onward: float


class Mount:
    """One array's random surroundings. `positions_m` is (microphones, 3)."""

    def __init__(self, rng: np.random.Generator, positions_m: Floats) -> None:
        self._positions_m = positions_m - positions_m.mean(axis=0)
        sides = (WALL_SHARE, unit_vectors(rng.uniform(0, 360))), (TABLE_SHARE, unit_vectors(0, -90))
        self.surfaces = [self._surface(rng, side) for share, side in sides if rng.random() < share]
        count = rng.integers(1, MOST_THINGS + 1) if rng.random() < CLUTTERED_SHARE else 0
        things = (self._thing(rng) for _ in range(count))
        self.things = list(filter(self._has_room_for, things))

    def echoes(self, source_m: Floats) -> Floats:
        """(taps, microphones), to add to the start of a room's response to that source."""
        waves = np.zeros((len(self._positions_m), len(WAVENUMBERS)), complex)
        for surface in self.surfaces:
            waves += self._reflected(source_m, surface)
        for thing in self.things:
            waves += self._scattered(source_m, thing)
        distance_m = np.linalg.norm(source_m)
        echoes = fft.irfft(waves * distance_m * np.exp(1j * WAVENUMBERS * distance_m))
        return np.asarray(np.roll(echoes.T, DIRECT_SAMPLE, axis=0), np.float32)

    def _surface(self, rng: np.random.Generator, toward: Floats) -> Surface:
        gap_m = np.exp(rng.uniform(np.log(0.02), np.log(0.5)))
        return Surface(toward, np.max(self._positions_m @ toward) + gap_m, rng.uniform(0.4, 0.95))

    def _thing(self, rng: np.random.Generator) -> Thing:
        """From a socket on the board to a monitor beside it: the further, the larger."""
        gap_m = np.exp(rng.uniform(np.log(0.015), np.log(0.6)))
        toward = unit_vectors(rng.uniform(0, 360), rng.uniform(-70, 25))
        place_m = rng.choice(self._positions_m) + gap_m * toward
        return Thing(place_m, gap_m * rng.uniform(0.1, 0.45), *rng.normal([0.3, -0.4], 0.25))

    def _has_room_for(self, thing: Thing) -> bool:
        hidden = any(thing.place_m @ side.toward > side.distance_m for side in self.surfaces)
        return not hidden and self._paths_m(thing.place_m).min() > CLEARANCE * thing.radius_m

    def _reflected(self, source_m: Floats, surface: Surface) -> Array:
        before_m = surface.distance_m - source_m @ surface.toward
        image_m = source_m + 2 * before_m * surface.toward
        # A surface gives way to a source that would be behind it.
        return np.asarray(surface.reflection * (before_m > 0) * _spread(self._paths_m(image_m)))

    def _scattered(self, source_m: Floats, thing: Thing) -> Array:
        """A thing is unseen by waves much longer than it, as in Rayleigh's scattering."""
        arriving_m, paths_m = thing.place_m - source_m, self._paths_m(thing.place_m)
        way_m = np.linalg.norm(arriving_m) + thing.radius_m
        cosines = (self._positions_m - thing.place_m) @ arriving_m / paths_m / way_m
        size = 1j * WAVENUMBERS * thing.radius_m
        high_pass = (size / (1 + size)) ** 2
        strength = thing.radius_m * np.outer(thing.even + thing.onward * cosines, high_pass)
        return np.asarray(strength * _spread(way_m) * _spread(paths_m))

    def _paths_m(self, place_m: Floats) -> Floats:
        return np.asarray(np.linalg.norm(self._positions_m - place_m, axis=1))


def _spread(paths_m: Floats | np.floating) -> Array:
    """A spherical wave after each path, by frequency."""
    paths_m = np.asarray(paths_m)[..., None]
    return np.asarray(np.exp(-1j * WAVENUMBERS * paths_m) / paths_m)
