"""Splits magnitude spectra by sparse coding over speech atoms and atoms of the room's noise."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.denoiser.spectra import CELL_EDGES, CELLS

NOISE_ATOMS = 16
SPARSITY = 6

# Lifts the treble and lowers the rumble, so that neither is lost in the other's error.
_EMPHASIS = (((CELL_EDGES[:-1] + 0.5) / 32) ** 0.25).astype(np.float32)
_STEADY_ATOM = 0


def magnitudes(powers: Floats) -> Floats:
    """Cell powers on the scale of the atoms: compressed, so that weak harmonics count too."""
    emphasised: Floats = np.sqrt(np.sqrt(powers)) * _EMPHASIS
    return emphasised


class Separator:
    """The first noise atom is the steady background. The others remember passing sounds that the
    speech atoms could not explain, so that the next knock of the same kind is known.
    """

    def __init__(self, speech_atoms: Floats) -> None:
        empty = np.zeros((NOISE_ATOMS, CELLS), np.float32)
        self._coder = SparseCoder(np.concatenate([empty, speech_atoms]))
        self._remembered = 0

    def split(self, frames: Floats, steady: Floats) -> tuple[Floats, Floats]:
        """The speech and the noise in (frames, CELLS) magnitudes, given the background's."""
        self._coder.replace_atom(_STEADY_ATOM, steady)
        indices, coefficients = self._coder.encode(frames, SPARSITY, positive=True)
        of_speech = coefficients * (indices >= NOISE_ATOMS)
        speech = np.maximum(self._coder.decode(indices, of_speech), 0)
        noise = np.maximum(self._coder.decode(indices, coefficients - of_speech), 0)
        self._remember(frames, speech)
        return speech, noise

    def _remember(self, frames: Floats, speech: Floats) -> None:
        margins = (frames * (frames - 2 * speech)).sum(axis=1)  # above 0 when mostly not speech
        chosen = margins.argmax()
        if margins[chosen] > 0:
            oldest = 1 + self._remembered % (NOISE_ATOMS - 1)
            self._coder.replace_atom(oldest, frames[chosen])
            self._remembered += 1
