"""Room responses: measured, or simulated for any array by early image sources and a diffuse tail.

The full image-source method takes a tenth of a second for a response. This takes about two
milliseconds, and lets the caller choose the reverberation time and the direct-to-reverberant ratio.
"""

import itertools
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import fft, signal

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import diffuse_coherence, unit_vectors
from voxpost_tools.corpus import recordings
from voxpost_tools.simulation.draws import Random

#: The direct sound reaches the array's centre at this sample of every response.
DIRECT_SAMPLE = 64
SINC_HALF_TAPS = 20
COHERENCE_BLOCKS = 128
#: The tail has taken over from the image sources by this long after the direct sound.
MIXING_TIME_S = 0.03
WALL_CLEARANCE_M = 0.3
SABINE_S_PER_M = 0.161
#: Reflections along each axis, for every image source of the first three orders.
IMAGE_ORDERS = np.array(
    [n for n in itertools.product(range(-3, 4), repeat=3) if 0 < np.abs(n).sum() <= 3]
)
#: One array in one room, with several settings of its walls.
MEASURED_CORPUS, CENTRE_MICROPHONE = "rooms/r3vival", 6


class Room:
    """A random shoebox with an array in it. `positions_m` is (microphones, 3)."""

    def __init__(self, rng: Random, positions_m: Floats, rt60_s: float = 0.5) -> None:
        self._rng = rng
        self._positions_m = np.asarray(positions_m, float) - np.mean(positions_m, axis=0)
        self.rt60_s = rt60_s
        self._size_m = rng.uniform([3, 3, 2.4], [10, 7, 3.5])
        self._absorption_m2 = float(SABINE_S_PER_M * self._size_m.prod() / rt60_s)
        self._array_m = self._size_m * rng.uniform([0.12, 0.12, 0.25], [0.88, 0.88, 0.55])
        self._turn = _turn_about_z(rng.uniform(0, 2 * np.pi))
        self._treble_rt60_s = rt60_s * rng.uniform(0.5, 1)
        # Long enough for the tail to fall by 50 dB.
        self._taps = 2 * COHERENCE_BLOCKS * int(np.ceil(max(0.83 * rt60_s, 0.1) * RATE / 256))
        self._mixing = _diffuse_mixing(self._positions_m)

    def response(
        self,
        azimuth_deg: float,
        distance_m: float = 1.5,
        elevation_deg: float = 0.0,
        drr_db: float | None = None,
    ) -> Floats:
        """The (taps, microphones) response to one source; its direct sound has unit gain.

        Without `drr_db`, the ratio follows from the distance, the room and a talker's directivity.
        """
        source_m = distance_m * unit_vectors(azimuth_deg, elevation_deg)
        direct = self._arrivals(source_m[None], np.ones(1), distance_m)
        early = self._arrivals(*self._images(source_m), distance_m)
        echo = self._dulled(early + self._tail(distance_m))
        if drr_db is not None:
            echo *= np.sqrt(np.sum(direct**2) / np.sum(echo**2)) * 10 ** (-drr_db / 20)
        return np.ascontiguousarray((direct + echo).T, dtype=np.float32)

    def _images(self, source_m: Floats) -> tuple[Floats, Floats]:
        """Image sources around the array, and their gains. The room grows to hold a far source."""
        source = source_m @ self._turn
        low = np.minimum(-self._array_m, source - WALL_CLEARANCE_M)
        size = np.maximum(self._size_m - self._array_m, source + WALL_CLEARANCE_M) - low
        inside = np.where(IMAGE_ORDERS % 2, size - (source - low), source - low)
        images = low + IMAGE_ORDERS * size + inside
        late_s = (np.linalg.norm(images, axis=1) - np.linalg.norm(source)) / SPEED_OF_SOUND_M_S
        surface_m2 = float(2 * self._size_m @ np.roll(self._size_m, 1))
        reflection = np.exp(-self._absorption_m2 / surface_m2 / 2)
        gains = reflection ** np.abs(IMAGE_ORDERS).sum(axis=1) * np.exp(-late_s / MIXING_TIME_S / 2)
        return images @ self._turn.T, gains * self._rng.uniform(0.5, 1.2, len(gains))

    def _arrivals(self, sources_m: Floats, gains: Floats, distance_m: float) -> Floats:
        """Spherical waves from point sources, as windowed sincs: (microphones, taps)."""
        paths_m = np.linalg.norm(sources_m[None] - self._positions_m[:, None], axis=2)
        delays = DIRECT_SAMPLE + (paths_m - distance_m) / SPEED_OF_SOUND_M_S * RATE
        taps = delays.astype(int)[..., None] + np.arange(1 - SINC_HALF_TAPS, SINC_HALF_TAPS + 1)
        offsets = (taps - delays[..., None]).astype(np.float32)
        pulses = np.sinc(offsets) * np.cos(offsets * (np.pi / 2 / SINC_HALF_TAPS)) ** 2
        pulses *= (gains * distance_m / paths_m)[..., None] * ((taps >= 0) & (taps < self._taps))
        count = len(paths_m)
        places = taps.clip(0, self._taps - 1) + self._taps * np.arange(count)[:, None, None]
        summed = np.bincount(places.ravel(), pulses.ravel(), count * self._taps)
        return summed.reshape(count, -1).astype(float)

    def _tail(self, distance_m: float) -> Floats:
        """Decaying noise with the coherence of a diffuse field, and Sabine's energy."""
        count = len(self._positions_m)
        shape = (COHERENCE_BLOCKS, count, self._taps // COHERENCE_BLOCKS)
        mixed = self._mixing @ self._rng.standard_normal(shape, dtype=np.float32)
        spectra = mixed.view(np.complex64).transpose(1, 0, 2).reshape(count, -1)
        treble = np.linspace(0, 1, spectra.shape[1], dtype=np.float32) ** 0.7
        time_s = np.maximum(np.arange(self._taps) - DIRECT_SAMPLE, 0) / RATE
        tail = sum(
            fft.irfft(spectra * share, self._taps) * 10 ** (-3 * time_s / rt60_s)
            for share, rt60_s in ((1 - treble, self.rt60_s), (treble, self._treble_rt60_s))
        ) * np.sqrt(1 - np.exp(-((time_s / MIXING_TIME_S) ** 2)))
        energy = 0.6 * 16 * np.pi * distance_m**2 / self._absorption_m2
        return np.asarray(tail * np.sqrt(energy * count / np.sum(tail**2)))

    def _dulled(self, echo: Floats) -> Floats:
        """A mouth beams its treble forward, so the walls get less of it."""
        pole = self._rng.uniform(0, 0.55)
        gain = self._rng.uniform(0.6, 1) * (1 - pole)
        return np.asarray(signal.lfilter([gain], [1, -pole], echo))


class Measurement(NamedTuple):
    """A measured place. `response` is (taps, microphones)."""

    room: str
    response: Floats
    azimuth_deg: float
    distance_m: float


@cache
def measurements(data: Path) -> list[Measurement]:
    found = []
    for row in recordings(data, MEASURED_CORPUS):
        place = (float(row.columns[name]) for name in ("azimuth_deg", "distance_m"))
        response = soundfile.read(row.path, dtype="float32")[0]
        found.append(Measurement(row.columns["room"], response, *place))
    return found


def measured_positions_m(data: Path) -> Floats:
    return np.array(json.loads((data / MEASURED_CORPUS / "array.json").read_text())["mics_xyz_m"])


def reverberate(samples: Floats, response: Floats) -> Floats:
    """Mono `samples` at the array, tail included: (samples, microphones)."""
    wet = signal.fftconvolve(np.asarray(samples, np.float32)[:, None], response, axes=0)
    return np.ascontiguousarray(wet, dtype=np.float32)


def _turn_about_z(angle_rad: float) -> Floats:
    cosine, sine = np.cos(angle_rad), np.sin(angle_rad)
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def _diffuse_mixing(positions_m: Floats) -> Floats:
    """For each block of frequencies, the square root of a diffuse field's coherence matrix."""
    centres_hz = (np.arange(COHERENCE_BLOCKS) + 0.5) * RATE / 2 / COHERENCE_BLOCKS
    values, vectors = np.linalg.eigh(diffuse_coherence(positions_m, centres_hz))
    roots = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.transpose(0, 2, 1)
    return np.asarray(roots, np.float32)
