"""The input of the denoiser's network. Training uses this same code."""

import numpy as np

from voxpost.base.arrays import Complexes, Floats
from voxpost.kernels.background import BackgroundTracker
from voxpost.sparse.denoiser.separation import Atoms, Separator, magnitudes
from voxpost.sparse.denoiser.spectra import CELLS, FINE_BINS, cell_powers

#: A model records it. Raise it with any change that a trained network would notice.
FEATURES_VERSION = 2

# The first four are logarithms of ratios of magnitudes, and the rest are differences of phase, so
# neither the recording's level nor its polarity matters.
PLANES = (
    "over the recent level", "over the background", "sparse speech", "sparse noise",
    "phase advance, cosine", "phase advance, sine", "phase slope, cosine", "phase slope, sine",
)  # fmt: skip

_LEVEL_HOPS = 30
_FLOOR_SHARE = 1e-7  # of the recent level's power: empty cells all look alike
_SILENCE = 1e-24
_LEAST_SHARE = 0.1


class DenoiserFeatures:
    """One stream's features, from hops of spectra."""

    def __init__(self, atoms: Atoms) -> None:
        self._background = BackgroundTracker(CELLS)
        self._separator = Separator(atoms)
        self._level, self._hops = 0.0, 0
        self._phasors: Complexes = np.zeros((1, FINE_BINS + 1), np.complex64)

    def extract(self, spectra: Complexes) -> tuple[Floats, Floats]:
        """The (frames, CELLS, PLANES) planes, and the (frames, learned atoms) sparse codes."""
        powers = cell_powers(spectra)
        self._hops = min(self._hops + 1, _LEVEL_HOPS)
        level = float(magnitudes(powers + _SILENCE).sum()) / powers.size
        self._level += (level - self._level) / self._hops
        powers += _FLOOR_SHARE * self._level**4 + _SILENCE
        noisy, steady = magnitudes(powers), magnitudes(self._background.track(powers))
        speech, noise, codes = self._separator.split(noisy, steady[-1])
        ratios = np.empty((4, *noisy.shape), np.float32)
        ratios[0] = noisy / self._level
        ratios[1] = noisy / steady + _LEAST_SHARE
        ratios[2] = speech / (speech + noisy) + _LEAST_SHARE
        ratios[3] = noise / (noise + noisy) + _LEAST_SHARE
        planes = np.zeros((*noisy.shape, len(PLANES)), np.float32)
        planes[..., :4] = np.log(ratios, out=ratios).transpose(1, 2, 0)
        self._add_phases(spectra, powers, planes.view(np.complex64)[:, :FINE_BINS])
        return planes, codes

    def _add_phases(self, spectra: Complexes, powers: Floats, pairs: Complexes) -> None:
        """The advance since the last frame gives a harmonic's exact frequency, and the slope from
        bin to bin gives the moment of a click or a glottal pulse.
        """
        phasors = spectra[:, : FINE_BINS + 1] / np.sqrt(powers[:, : FINE_BINS + 1])
        self._phasors = np.concatenate([self._phasors[-1:], phasors])
        conjugates = self._phasors[:, :-1].conj()
        pairs[..., 2] = phasors[:, :-1] * conjugates[:-1]
        pairs[..., 3] = phasors[:, 1:] * conjugates[1:]
