"""Simulated scenes: a talker and machines in a room, heard by an imperfect array."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import HOP_SAMPLES, RATE
from voxpost.direction.geometry import Layout, unit_vectors
from voxpost.direction.planes import Steering
from voxpost_tools.direction.sounds import Sounds
from voxpost_tools.simulation.arrays import microphone_faults, misplaced
from voxpost_tools.simulation.mounts import Mount
from voxpost_tools.simulation.rooms import Room

#: Scenes are periodic, which lets one short FFT do each convolution.
SCENE_HOPS = 24
SCENE_SAMPLES = SCENE_HOPS * HOP_SAMPLES
FREQUENCIES_HZ = np.fft.rfftfreq(SCENE_SAMPLES, 1 / RATE).astype(np.float32)
OCTAVES = np.log2(np.maximum(FREQUENCIES_HZ, 30) / 1000)
PLACES_A_ROOM = 6
FADE_SAMPLES = 400


@dataclass(frozen=True)
class Place:
    """Somewhere that a sound can come from."""

    azimuth_deg: float
    elevation_deg: float
    transfer: Array


class Venue:
    """One array in one room, with a few places for sources. Responses are the costly part."""

    def __init__(
        self,
        rng: np.random.Generator,
        positions_m: Floats,
        rt60_s: float | None = None,
        mounted: bool = False,
    ) -> None:
        self.rng = rng
        self.layout = Layout(positions_m)
        self.steering = Steering(self.layout)
        real_m = misplaced(rng, positions_m)
        room = Room(rng, real_m, rt60_s or rng.uniform(0.15, 0.9))
        mount = Mount(rng, real_m) if mounted else None
        self.places = [self._place(room, mount) for _ in range(PLACES_A_ROOM)]
        self._hiss = rng.standard_normal((len(positions_m), 2 * SCENE_SAMPLES), np.float32)
        self._faults = [microphone_faults(rng, len(positions_m), FREQUENCIES_HZ) for _ in range(3)]
        self.faults = self._faults[0]

    def change_microphones(self) -> None:
        self.faults = self._faults[self.rng.integers(len(self._faults))]

    def play(self, *sources: tuple[Floats, Place]) -> Floats:
        """What the microphones hear of these sounds, each coloured at random: (microphones, n)."""
        heard = sum(
            fft.rfft(sound, SCENE_SAMPLES) * self._colour() * place.transfer
            for sound, place in sources
        )
        return np.asarray(fft.irfft(heard * self.faults), np.float32)

    def hiss(self) -> Floats:
        start = self.rng.integers(SCENE_SAMPLES)
        return self._hiss[:, start : start + SCENE_SAMPLES]

    def apparent_deg(self, place: Place) -> float:
        """The bearing to report. A line measures only the angle between itself and the source."""
        if not (self.layout.ambiguous and self.layout.level):
            return place.azimuth_deg
        along = unit_vectors(place.azimuth_deg - self.layout.axis_deg, place.elevation_deg)[0]
        return float(self.layout.axis_deg + np.degrees(np.arccos(along)))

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

    def _colour(self) -> Floats:
        tilt, size, cycles, phase = self.rng.uniform([-2, 0, 0.5, 0], [2.5, 5, 2.5, 6.3]).tolist()
        colour: Floats = np.exp((tilt * OCTAVES + size * np.sin(cycles * OCTAVES + phase)) / 8.686)
        return colour


@dataclass(frozen=True)
class Scene:
    #: (hops, samples, microphones)
    hops: Floats
    #: The talker alone, as it left the mouth.
    voice: Floats
    place: Place
    #: The talker and the rest, at the microphones.
    talker: Floats
    noise: Floats


class Director:
    """Draws scenes in one venue, reusing a few noises."""

    def __init__(self, venue: Venue, sounds: Sounds) -> None:
        self.venue, self._sounds, self._rng = venue, sounds, venue.rng
        self._noises = [sounds.noise(self._rng, SCENE_SAMPLES) for _ in range(8)]

    def scene(self, start: int, samples: int, snr_db: Any, hiss_snr_db: float) -> Scene:
        """A voice from sample `start`. With `snr_db` of None there are no machines."""
        rng, venue = self._rng, self.venue
        venue.change_microphones()
        place, *others = (venue.places[at] for at in rng.permutation(PLACES_A_ROOM))
        words = faded(self._sounds.voice(rng, samples))
        voice = np.pad(words, (start, SCENE_SAMPLES - start - len(words)))
        span = slice(start, start + len(words))
        talker = unit_level(venue.play((voice, place)), span)
        noise = venue.hiss() * 10 ** (-hiss_snr_db / 20)
        if snr_db is not None:
            noise = noise + unit_level(self.machines(others[: rng.integers(1, 5)]), span) * 10 ** (
                -snr_db / 20
            )
        return Scene(
            as_hops((talker + noise) * 10 ** rng.uniform(-3, -1)), voice, place, talker, noise
        )

    def machines(self, places: list[Place]) -> Floats:
        rng = self._rng
        chosen = rng.choice(len(self._noises), len(places), replace=False)
        sounds = [np.roll(self._noises[at], rng.integers(SCENE_SAMPLES)) for at in chosen]
        return self.venue.play(*zip(sounds, places, strict=True))


def faded(sound: Floats) -> Floats:
    steps = np.arange(len(sound), dtype=np.float32)
    return sound * np.minimum(np.minimum(steps, steps[::-1]) / FADE_SAMPLES, 1)


def unit_level(heard: Floats, span: slice = slice(None)) -> Floats:
    return heard * float(1 / (np.sqrt(np.mean(heard[:, span] ** 2)) + 1e-9))


def as_hops(heard: Floats) -> Floats:
    return heard.reshape(len(heard), -1, HOP_SAMPLES).transpose(1, 2, 0)
