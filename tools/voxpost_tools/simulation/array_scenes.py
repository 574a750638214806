"""Many channels: a talker and machines in a room, recorded by an imperfect array."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.geometry import Layout, unit_vectors
from voxpost.direction.planes import Steering
from voxpost_tools.simulation.draws import Random, Source, choose
from voxpost_tools.simulation.filters import Colouring
from voxpost_tools.simulation.levels import amplitude, faded, unit_rms
from voxpost_tools.simulation.microphones import array_responses, misplaced, self_noise
from voxpost_tools.simulation.mounts import Mount
from voxpost_tools.simulation.rooms import Room

#: Scenes are periodic, which lets one short FFT do each convolution.
SCENE_HOPS = 24
SCENE_SAMPLES = SCENE_HOPS * HOP_SAMPLES
HERTZ = np.fft.rfftfreq(SCENE_SAMPLES, 1 / RATE).astype(np.float32)
PLACES_PER_ROOM, NOISES_PER_ROOM, MISMATCHES_PER_ROOM = 6, 8, 3
COLOURING = Colouring(2.3, (-2, 2.5))


class Place(NamedTuple):
    """Where a sound can come from, and its transfer function to each microphone."""

    azimuth_deg: float
    elevation_deg: float
    transfer: Array


class Scene(NamedTuple):
    """`voice` is the dry talker; `talker` and `noise` are (microphones, samples)."""

    voice: Floats
    place: Place
    talker: Floats
    noise: Floats


class ArrayRoom:
    """One array in one room. Responses and noises are costly, so its scenes share a few."""

    def __init__(
        self, rng: Random, positions_m: Floats, noise: Source, rt60_s: float, *, mounted: bool
    ) -> None:
        self.rng, self.layout, count = rng, Layout(positions_m), len(positions_m)
        self.steering = Steering(self.layout)
        real_m = misplaced(rng, positions_m)
        room, mount = Room(rng, real_m, rt60_s), Mount(rng, real_m) if mounted else None
        self.places = [self._place(room, mount) for _ in range(PLACES_PER_ROOM)]
        self._noises = [noise(rng, SCENE_SAMPLES) for _ in range(NOISES_PER_ROOM)]
        self._hiss = self_noise(rng, (count, 2 * SCENE_SAMPLES), 0)
        self._mismatches = [array_responses(rng, count, HERTZ) for _ in range(MISMATCHES_PER_ROOM)]
        self._mismatch = self._mismatches[0]

    def scene(self, words: Floats, start: int, snr_db: float | None, hiss_snr_db: float) -> Scene:
        """`words` from sample `start`. With `snr_db` of None there are no machines."""
        self._mismatch = choose(self.rng, self._mismatches)
        place, *others = self.shuffled_places()
        voice = np.pad(faded(words), (start, SCENE_SAMPLES - start - len(words)))
        span, noise = np.s_[:, start : start + len(words)], self.hiss(-hiss_snr_db)
        if snr_db is not None:
            machines = self.machines(others[: self.rng.integers(1, 5)])
            noise += amplitude(-snr_db) * unit_rms(machines, span)
        return Scene(voice, place, unit_rms(self._record([voice], [place]), span), noise)

    def machines(self, places: list[Place]) -> Floats:
        """Another noise from each place."""
        chosen = self.rng.choice(NOISES_PER_ROOM, len(places), replace=False)
        sounds = [np.roll(self._noises[at], self.rng.integers(SCENE_SAMPLES)) for at in chosen]
        return self._record(sounds, places)

    def hiss(self, level_db: float) -> Floats:
        start = self.rng.integers(SCENE_SAMPLES)
        return amplitude(level_db) * self._hiss[:, start : start + SCENE_SAMPLES]

    def shuffled_places(self) -> list[Place]:
        return [self.places[at] for at in self.rng.permutation(PLACES_PER_ROOM)]

    def hops(self, samples: Floats) -> Floats:
        """As (hops, samples, microphones), at a random level."""
        scaled = samples * amplitude(self.rng.uniform(-60, -20))
        return scaled.reshape(len(samples), -1, HOP_SAMPLES).transpose(1, 2, 0)

    def apparent_deg(self, place: Place) -> float:
        """The bearing to report. A line measures only the angle between itself and the source."""
        if not (self.layout.ambiguous and self.layout.level):
            return place.azimuth_deg
        along = unit_vectors(place.azimuth_deg - self.layout.axis_deg, place.elevation_deg)[0]
        return float(self.layout.axis_deg + np.degrees(np.arccos(along)))

    def _record(self, sounds: list[Floats], places: list[Place]) -> Floats:
        spectra = sum(
            fft.rfft(sound, SCENE_SAMPLES) * COLOURING.response(self.rng, HERTZ) * place.transfer
            for sound, place in zip(sounds, places, strict=True)
        )
        return np.asarray(fft.irfft(spectra * self._mismatch), np.float32)

    def _place(self, room: Room, mount: Mount | None) -> Place:
        rng = self.rng
        azimuth_deg = rng.uniform(0, 360)
        elevation_deg = rng.normal(0, 4) if rng.random() < 0.5 else rng.uniform(-20, 55)
        distance_m = rng.uniform(1, 3.5) if rng.random() < 0.75 else rng.uniform(0.25, 1)
        distance_m += self.layout.span_m
        response = room.response(azimuth_deg, distance_m, elevation_deg)
        if mount:
            echoes = mount.echoes(distance_m * unit_vectors(azimuth_deg, elevation_deg))
            response[: len(echoes)] += echoes
        response /= np.sqrt(np.sum(response**2) / response.shape[1])
        return Place(azimuth_deg, elevation_deg, fft.rfft(response.T, SCENE_SAMPLES))
