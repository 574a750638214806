"""From hops of samples to weighted covariances of the last half second of speech."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.direction.background import Background, NoiseModel
from voxpost.direction.geometry import Aim
from voxpost.direction.mismatch import Mismatch
from voxpost.direction.planes import Planes, Steering
from voxpost.direction.spectra import BANDS_HZ, Spectra
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, CONTEXT_CUES
from voxpost.kernels.window import HOPS, HopWindow

WINDOW_HOPS, SHORT_HOPS = HOPS, 3
MOST_WAITING_HOPS = 9
#: Below these a small array cannot tell where a machine is.
NOISE_BANDS = slice(8, 60)
#: The background is taken to be no quieter than this share of the speech. After digital silence,
#: the faintest trace before a sound would otherwise pass for the clearest of onsets.
QUIETEST_SHARE = 1e-4


class MaskNetwork(NamedTuple):
    """The weights of the network that gives each time-frequency bin its mask."""

    layers: Floats
    #: A talker's own echo, as a diffuse field this strong against the background, is whitened too.
    #: That sharpens a small array's beam in the bass, where it would have no directivity.
    echo_share: float


class FrontEnd:
    """Masks each bin by how well it points at a talker, and sums a sliding window of hops."""

    def __init__(
        self, steering: Steering, background: Background, mask_network: MaskNetwork
    ) -> None:
        count = len(steering.layout.positions_m)
        self.background = background
        self.mismatch = Mismatch(steering.layout)
        self.bins = spatial.BinCues(count)
        self.steering = steering
        self._mask_network = mask_network
        #: The inverse noise covariance, which whitens this utterance.
        self.inverse: Floats = np.zeros((count, count, BANDS), np.float32)
        self._window = HopWindow(count)
        self._room = np.zeros((BINS_PER_BAND + CONTEXT_CUES, BANDS), np.float32)
        self._room[BINS_PER_BAND] = np.log2(BANDS_HZ / 2000) / 2
        self._room[BINS_PER_BAND + 1 : BINS_PER_BAND + 3] = self.steering.size_cues[:, None]
        self._filled = 0
        self._waiting: list[Spectra] = []

    def keep(self, hops: int) -> None:
        """Forget all but the latest hops that were masked."""
        self._waiting.clear()
        self._filled = min(self._filled, hops)

    def extend(self, hops: list[Spectra]) -> None:
        """Add hops. They wait to be masked, because whitening is fixed for an utterance, and
        its first hop alone says too little about the microphones."""
        for spectra in hops:
            self.mismatch.learn(spectra, self.background.model)
        self._waiting += hops
        if len(self._waiting) > MOST_WAITING_HOPS:
            self.catch_up()

    def catch_up(self) -> None:
        if self._waiting and not self._filled:
            loudest = max(float(spectra.band_power.mean()) for spectra in self._waiting)
            self._start(self.background.model, QUIETEST_SHARE * loudest)
        for spectra in self._waiting:
            self.add(spectra)
        self._waiting.clear()

    def add(self, spectra: Spectra) -> None:
        bins = self.bins
        bins.describe(
            spectra.snapshots, spectra.power, self.inverse, self._room, self.mismatch.gains
        )
        masks = spatial.bin_masks(bins.cues, self._mask_network.layers)
        self._window.add(bins.whitened, bins.phases, masks, self.steering.usable_bands)
        self._filled = min(self._filled + 1, WINDOW_HOPS)

    def planes(self, hops: int = WINDOW_HOPS) -> Planes:
        """Of the latest `hops`, or as many as there are."""
        self.catch_up()
        return self._planes(min(hops, self._filled), residue=False)

    def planes_without(self, aims: list[Aim]) -> Planes:
        """Of the whole window less these talkers. All but the last were in the last call's list."""
        wave = self._wave(*aims[-1])
        self._window.cancel(self._filled, wave, self.inverse, afresh=len(aims) == 1)
        return self._planes(self._filled, residue=True)

    def noise_from(self, azimuth_deg: float, elevation_deg: float) -> float:
        """How much more of the background comes from there than from elsewhere, in nepers.

        This is Capon's spectrum, so it is 0 for a diffuse background and positive at a machine.
        """
        waves = [self._wave(azimuth_deg + turn, elevation_deg) for turn in (0, 60, 180, 300)]
        stacked = np.array(waves).transpose(2, 1, 0)[NOISE_BANDS]
        whitened = self.background.model.unpacked_inverse[NOISE_BANDS] @ stacked
        here, *elsewhere = np.log((stacked.conj() * whitened).real.sum(axis=1)).mean(axis=0)
        return float(sum(elsewhere) / len(elsewhere) - here)

    def _wave(self, azimuth_deg: float, elevation_deg: float) -> Array:
        wave = self.steering.wave(azimuth_deg, elevation_deg)
        return np.asarray(wave * self.mismatch.response[:, None])

    def _planes(self, hops: int, *, residue: bool) -> Planes:
        covariances, masses = self._window.sums(hops, self.inverse, residue=residue)
        response, noise = self.mismatch.response, self.background.model
        return self.steering.planes(covariances, response, masses, noise)

    def _start(self, noise: NoiseModel, least_power: float) -> None:
        response = self.mismatch.response
        heard = self._mask_network.echo_share * np.outer(response, response.conj())
        self.inverse = noise.inverse_with(self.steering.diffuse * heard)
        self._room[:BINS_PER_BAND] = np.maximum(noise.power, least_power)
        self._room[-1] = noise.coherence
        self.bins.restart(np.maximum(noise.band_power, least_power))
