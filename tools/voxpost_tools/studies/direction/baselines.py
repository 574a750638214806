"""The paper's two classical rivals. Both know the talker's distance and assume a perfect array."""

import numpy as np
from scipy import signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.studies.direction import room

GRID_DEG = np.arange(room.FIRST_DEG, room.LAST_DEG + 0.1, 0.25)
DELAYS_S = room.ideal_delays_s(GRID_DEG)
MUSIC_FRAME, MUSIC_BINS = 512, np.arange(10, 129)  # 300 to 4,000 Hz
_WAVES = np.exp(-2j * np.pi * (MUSIC_BINS * RATE / MUSIC_FRAME)[:, None, None] * DELAYS_S)
STEERING = (_WAVES / np.sqrt(room.MICROPHONES)).astype(np.complex64)


def music(clip: Floats) -> float:
    """Wideband MUSIC for one source, each frequency's pseudo-spectrum scaled to a peak of 1."""
    bins = signal.stft(clip, nperseg=MUSIC_FRAME)[2][:, MUSIC_BINS].transpose(1, 0, 2)
    strongest = np.linalg.eigh(bins @ bins.conj().transpose(0, 2, 1))[1][..., -1:]
    spectrum = 1 / (1 + 1e-6 - np.abs(STEERING @ strongest.conj())[..., 0] ** 2)
    return float(GRID_DEG[np.sum(spectrum / spectrum.max(axis=1, keepdims=True), axis=0).argmax()])


def least_squares_tdoa(gcc: Floats) -> float:
    """The angle whose delays best fit the peaks of a (pairs, lags) GCC."""
    peaks = gcc[:, 1:-1].argmax(axis=1) + 1
    before, at, after = (gcc[np.arange(len(gcc)), peaks + step] for step in (-1, 0, 1))
    between = np.clip((before - after) / (2 * (before - 2 * at + after) - 1e-12), -1, 1)
    lags_s = (peaks + between - room.MOST_LAG) / RATE
    expected_s = DELAYS_S[:, room.FIRST] - DELAYS_S[:, room.SECOND]
    return float(GRID_DEG[np.sum((expected_s - lags_s) ** 2, axis=1).argmin()])
