"""The input of the denoiser's network, for each cell. Training uses this same code."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.kernels.background import BackgroundTracker
from voxpost.sparse.denoiser.separation import Separator, magnitudes
from voxpost.sparse.denoiser.spectra import CELLS

# Each is the logarithm of a ratio of magnitudes, so the recording's level does not matter.
PLANES = ("over the recent level", "over the background", "sparse speech", "sparse noise")

_LEVEL_HOPS = 30
_FLOOR_SHARE = 1e-6  # of the recent level's power: empty cells all look alike
_SILENCE = 1e-24
_LEAST_SHARE = 0.1


class DenoiserFeatures:
    """One stream's features, from hops of cell powers."""

    def __init__(self, speech_atoms: Floats) -> None:
        self._background = BackgroundTracker(CELLS)
        self._separator = Separator(speech_atoms)
        self._level, self._hops = 0.0, 0

    def extract(self, powers: Floats) -> Floats:
        """(frames, CELLS, PLANES) from (frames, CELLS)."""
        self._hops = min(self._hops + 1, _LEVEL_HOPS)
        level = float(magnitudes(powers + _SILENCE).sum()) / powers.size
        self._level += (level - self._level) / self._hops
        powers = powers + (_FLOOR_SHARE * self._level**4 + _SILENCE)
        noisy, steady = magnitudes(powers), magnitudes(self._background.track(powers))
        speech, noise = self._separator.split(noisy, steady[-1])
        ratios = np.empty((*noisy.shape, len(PLANES)), np.float32)
        ratios[..., 0] = noisy / self._level
        ratios[..., 1] = noisy / steady + _LEAST_SHARE
        ratios[..., 2] = speech / (speech + noisy) + _LEAST_SHARE
        ratios[..., 3] = noise / (noise + noisy) + _LEAST_SHARE
        return np.log(ratios, out=ratios)
