"""Each microphone's gain and phase error, estimated from the speech that it hears.

Gains come from speech power less the background. Phases come from the lowest bands, where a wave
is so much longer than the array that every good microphone would agree.
"""

from functools import cached_property

import numpy as np

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.direction.background import NoiseModel
from voxpost.direction.geometry import Layout
from voxpost.direction.spectra import BANDS_HZ, Spectra
from voxpost.kernels.spatial import SNAPSHOTS

KEEP_A_HOP = 0.95
LEAST_GAIN = 0.1
#: Microphones change slowly, so after the first hops only a few are used.
EAGER_HOPS, THEN_ONE_IN = 16, 6
#: A band's weight in the phase estimate falls once the array spans this many wavelengths.
SMALL_SPAN_CYCLES = 0.1
#: Propagation alone scatters the phases by about this much for each metre of span.
SCATTER_RAD_PER_M = 0.8


class Mismatch:
    def __init__(self, layout: Layout) -> None:
        count = len(layout.positions_m)
        cycles = BANDS_HZ * layout.span_m / SPEED_OF_SOUND_M_S
        self._low_band_weights = np.where(
            cycles < 0.3, np.exp(-((cycles / SMALL_SPAN_CYCLES) ** 2)), 0
        )
        self._low_band_weights = self._low_band_weights.astype(np.float32)
        self._scatter = (SCATTER_RAD_PER_M * layout.span_m) ** 2
        above = np.triu(np.ones((count, count), np.complex64), 1)
        self._unpacking = above - 1j * above.T, above.T + 1j * above
        self._speech_power = np.zeros(count, np.float32)
        self._low_covariance = np.zeros((count, count), np.float32)
        self._hops = 0
        self.gains: Floats = np.ones(count, np.float32)

    def learn(self, spectra: Spectra, noise: NoiseModel) -> None:
        self._hops += 1
        if self._hops > EAGER_HOPS and self._hops % THEN_ONE_IN:
            return
        self.__dict__.pop("response", None)
        power = spectra.covariance.diagonal() * (1 / SNAPSHOTS)
        scale = 1 / (spectra.band_power + noise.band_power)
        trust = np.maximum(1 - 2 * noise.band_power * scale, 0.01) * scale
        self._speech_power = KEEP_A_HOP * self._speech_power + trust @ (
            power - noise.microphone_power
        )
        self._low_covariance = KEEP_A_HOP * self._low_covariance + spectra.covariance @ (
            trust * self._low_band_weights
        )
        speech_power = np.maximum(self._speech_power, 0) + 0.5
        self.gains = np.sqrt(
            speech_power * (len(speech_power) / np.add.reduce(speech_power)) + LEAST_GAIN**2
        )

    @cached_property
    def response(self) -> Array:
        """Each microphone's complex gain. Phases that propagation could explain are left at 0."""
        cross = (
            self._low_covariance * self._unpacking[0] + self._low_covariance.T * self._unpacking[1]
        )
        shared = self.gains * (1 + 0j)
        for _ in range(3):  # power iteration, toward the wave that they all share
            shared = cross @ shared * (1 / (self._low_covariance.trace() + 1e-9)) + shared * 0.2
        phases = np.angle(shared * np.add.reduce(shared / self.gains).conjugate())
        spread = float(phases @ phases) / len(phases)
        shrinkage = max(1 - self._scatter / (spread + 1e-9), 0)
        return (self.gains * np.exp(1j * shrinkage * phases)).astype(np.complex64)  # type: ignore[no-any-return]
