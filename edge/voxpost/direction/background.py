"""The background noise's power spectrum and spatial covariance."""

import math
from functools import cached_property

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.direction.spectra import Spectra
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, FRAMES, SILENT_POWER

MEMORY_HOPS = 14
#: A hop counts for no more than this many typical ones, so that a bang is soon forgotten.
LOUDEST_SHARE = 3.0
#: The share of a band's covariance that comes from each neighbour, and at least from the identity.
SMOOTHING, SHRINKAGE = 0.15, 0.05
#: The number of independent snapshots in a hop, allowing for overlap and for smoothing.
FREE_SNAPSHOTS = 18
SPEECH_BANDS = slice(8, 40)
SILENT_LEVEL = math.log(SILENT_POWER)


class Background:
    """A running estimate, which starts as digital silence."""

    def __init__(self, microphones: int) -> None:
        self.hops = 0
        #: (bins, bands) in nepers. A mean of logarithms follows a step of any size as quickly.
        self.level: Floats = np.full((BINS_PER_BAND, BANDS), SILENT_LEVEL, np.float32)
        self._identity = np.eye(microphones, dtype=np.float32)[:, :, None]
        #: Each band's packed noise covariance, with a diagonal near 1.
        self.covariance: Floats = np.repeat(self._identity, BANDS, axis=2)

    def learn(self, spectra: Spectra) -> None:
        if spectra.band_power.max() < 3 * SILENT_POWER:
            return  # digital silence says nothing of the room
        self.hops += 1
        rate = 1 / min(self.hops, MEMORY_HOPS)
        self.level += rate * (spectra.level - self.level)
        usual = np.maximum(self.level, spectra.level - math.log(LOUDEST_SHARE))
        self.covariance *= 1 - rate
        self.covariance += spectra.covariance * (rate / FRAMES / np.add.reduce(np.exp(usual)))
        self.__dict__.pop("model", None)

    @cached_property
    def model(self) -> "NoiseModel":
        """Derived on demand, since a quiet room learns at every hop and needs none."""
        count = len(self.covariance)
        power = np.exp(self.level)
        mean_power = self.covariance.trace() / count + 1e-6
        covariance = (self.covariance + 1e-6 * self._identity) / mean_power
        excess = covariance - self._identity
        smooth = excess * (1 - 2 * SMOOTHING)
        smooth[..., 1:] += SMOOTHING * excess[..., :-1]
        smooth[..., :-1] += SMOOTHING * excess[..., 1:]
        # Shrink toward the identity by the share that sampling error would explain.
        by_chance = count * count / (FREE_SNAPSHOTS * min(max(self.hops, 1), 2 * MEMORY_HOPS))
        measured = np.square(smooth).reshape(-1, BANDS).sum(axis=0) * 2 + 1e-9
        loaded = self._identity + smooth * np.clip(1 - by_chance / measured, 0, 1 - SHRINKAGE)
        microphone_power = covariance.diagonal() * power.mean(axis=0)[:, None]
        return NoiseModel(power, microphone_power, spatial.unpack_covariance(loaded))


class NoiseModel:
    """The background at one moment, in the forms that whitening needs."""

    def __init__(self, power: Floats, microphone_power: Floats, covariance: Array) -> None:
        self.power = power
        self.band_power: Floats = power.mean(axis=0)
        self.microphone_power = microphone_power
        self._covariance = covariance
        self.unpacked_inverse = np.linalg.inv(covariance).astype(np.complex64)
        self.inverse = inverse = spatial.pack_covariance(self.unpacked_inverse)
        #: 0 in each band where the microphones hear unrelated noise, and toward 1 for one source.
        self.coherence: Floats = np.log(inverse.trace() / len(inverse)) / -math.log(SHRINKAGE)
        self.speech_band_coherence = float(self.coherence[SPEECH_BANDS].mean())

    def inverse_with(self, echo: Array) -> Floats:
        """Whitens this echo too. It is scaled so that the background keeps its level."""
        inverse = np.linalg.inv(self._covariance + echo)
        kept = np.einsum("bij,bji->b", inverse, self._covariance).real / len(self.inverse)
        return spatial.pack_covariance(inverse / kept[:, None, None])
