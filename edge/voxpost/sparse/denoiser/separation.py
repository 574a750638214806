"""Splits magnitude spectra by sparse coding over atoms of speech, of noises, and of this room."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.denoiser.spectra import CELL_EDGES, CELLS

ROOM_ATOMS = 16
SPARSITY = 6

# Lifts the treble and lowers the rumble, so that neither is lost in the other's error.
_EMPHASIS = (((CELL_EDGES[:-1] + 0.5) / 32) ** 0.25).astype(np.float32)
_STEADY_ATOM = 0


class Atoms(NamedTuple):
    """Learned magnitude spectra, one a row, of norm 1."""

    speech: Floats
    noise: Floats


def magnitudes(powers: Floats) -> Floats:
    """Cell powers on the scale of the atoms: compressed, so that weak harmonics count too."""
    emphasised: Floats = np.sqrt(np.sqrt(powers)) * _EMPHASIS
    return emphasised


class Separator:
    """The first of the room's atoms is the steady background. The others remember passing sounds
    that the speech atoms could not explain, so that the next knock of the same kind is known.
    """

    def __init__(self, atoms: Atoms) -> None:
        empty = np.zeros((ROOM_ATOMS, CELLS), np.float32)
        self._coder = SparseCoder(np.concatenate([empty, atoms.noise, atoms.speech]))
        self._first_of_speech = ROOM_ATOMS + len(atoms.noise)
        self._count = self._first_of_speech + len(atoms.speech)
        self._remembered = 0

    def split(self, frames: Floats, steady: Floats) -> tuple[Floats, Floats, Floats]:
        """The speech and the noise in (frames, CELLS) magnitudes, given the background's; and each
        learned atom's coefficient, as a share of its frame's norm.
        """
        self._coder.replace_atom(_STEADY_ATOM, steady)
        indices, coefficients = self._coder.encode(frames, SPARSITY, positive=True)
        of_speech = coefficients * (indices >= self._first_of_speech)
        speech = np.maximum(self._coder.decode(indices, of_speech), 0)
        noise = np.maximum(self._coder.decode(indices, coefficients - of_speech), 0)
        energies = (frames * frames).sum(axis=1)
        self._remember(frames, energies - 2 * (frames * speech).sum(axis=1))
        codes = np.zeros((len(frames), self._count), np.float32)
        shares = coefficients / np.sqrt(energies)[:, None]
        np.add.at(codes, (np.arange(len(frames))[:, None], indices), shares)
        return speech, noise, codes[:, ROOM_ATOMS:]

    def _remember(self, frames: Floats, margins: Floats) -> None:
        """A margin is above 0 when its frame is mostly not speech."""
        chosen = margins.argmax()
        if margins[chosen] > 0:
            oldest = 1 + self._remembered % (ROOM_ATOMS - 1)
            self._coder.replace_atom(oldest, frames[chosen])
            self._remembered += 1
