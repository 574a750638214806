"""Separates an excerpt of some seconds as a whole, in passes with frames of several lengths.

Shorter frames tell better who talks when, and longer ones hold more of the echo. Each pass starts
from the voices that the last one gave, which also mends the bins where that one confused them.
"""

from collections.abc import Sequence

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.direction.geometry import Aim
from voxpost.direction.separation.mixture import Acoustics, Mixture, new_classes
from voxpost.direction.separation.stft import LongStft

#: Each pass's frame, in samples, and its rounds of fitting.
PASSES = ((2048, 6), (4096, 4))


def separate_excerpt(
    channels: Floats,
    acoustics: Acoustics,
    aims: list[Aim],
    talking: Floats,
    passes: Sequence[tuple[int, int]] = PASSES,
) -> Floats:
    """(talkers, samples) from (working microphones, samples). `talking` is (hops, talkers)."""
    voices: Floats = np.zeros((0, channels.shape[1]), np.float32)
    for frame_samples, rounds in passes:
        mixture = Mixture(frame_samples, acoustics.positions_m)
        stft = mixture.stft
        margins = (0, 0), (stft.overlap_samples, frame_samples)
        spectra = stft.spectra(np.pad(channels, margins))
        middles = (np.arange(len(spectra)) - 1) * stft.step_samples // HOP_SAMPLES
        learning = np.ones((len(spectra), len(aims) + 1), np.float32)
        learning[:, :-1] = talking.take(middles, axis=0, mode="clip")
        classes = new_classes(mixture.priors(acoustics, aims))
        guide: Floats | None = None
        if len(voices):
            guide = masks_of(stft, np.pad(voices, margins), np.pad(channels[0], margins[1]))
        masks = mixture.even_masks(*learning.shape) if guide is None else guide
        for _ in range(rounds):
            masks = mixture.fit(spectra, classes, masks, learning, guide=guide)
        padded = mixture.talkers(spectra, classes, masks)
        voices = padded[:, stft.overlap_samples :][:, : channels.shape[1]]
    return voices


def masks_of(stft: LongStft, voices: Floats, microphone: Floats) -> Floats:
    """Each voice's share of each bin's power, and last the share of what they leave over."""
    spectra = stft.spectra(np.vstack([voices, microphone - voices.sum(axis=0)]))
    power = np.square(spectra[:, :, :, 0]) + np.square(spectra[:, :, :, 1]) + np.float32(1e-20)
    shares = (power / power.sum(axis=2, keepdims=True)).transpose(0, 2, 1, 3)
    return np.asarray(shares.reshape(*shares.shape[:2], -1))
