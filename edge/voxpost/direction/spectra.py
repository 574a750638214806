"""A hop's short-time spectra, computed once for everything in the stage."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.kernels import spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, FRAME_SAMPLES, FRAMES, SNAPSHOTS

BANDS_HZ = (np.arange(BANDS) * BINS_PER_BAND + (BINS_PER_BAND - 1) / 2) * RATE / FRAME_SAMPLES


class Spectra(NamedTuple):
    snapshots: Floats
    #: (frames, bins, bands), the mean over microphones.
    power: Floats
    #: (bins, bands), the mean over frames too, in nepers.
    level: Floats
    band_power: Floats
    #: Each band's x x^H, summed over the hop's snapshots and packed.
    covariance: Floats


class HopStft:
    def __init__(self, microphones: int) -> None:
        self._transform = spatial.ArraySpectra(microphones)

    def after(self, previous: Floats, hop: Floats) -> Spectra:
        """For a hop that does not follow the last one given."""
        self._transform.follow(previous)
        return self(hop)

    def __call__(self, hop: Floats) -> Spectra:
        snapshots, power = self._transform(hop)
        return Spectra(
            snapshots,
            power[:SNAPSHOTS].reshape(FRAMES, BINS_PER_BAND, BANDS),
            np.log(power[SNAPSHOTS:-1]),
            power[-1],
            spatial.band_covariance(snapshots),
        )
