"""Separates an excerpt of some seconds as a whole, in passes with frames of several lengths.

Shorter frames tell better who talks when, and longer ones hold more of the echo. Each pass starts
from the voices that the last one gave, which also mends the bins where that one confused them.
"""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.direction.geometry import Aim
from voxpost.direction.separation.mixture import Acoustics, Mixture, new_classes

#: Each pass's frame, in samples, and its rounds of fitting.
PASSES = ((2048, 6), (4096, 4))


def separate_excerpt(
    samples: Floats, acoustics: Acoustics, aims: list[Aim], talking: Floats
) -> Floats:
    """(talkers, samples) from (samples, microphones). `talking` is (hops, talkers), 0 or 1."""
    channels, voices = samples.T[acoustics.channels], None
    for frame_samples, rounds in PASSES:
        mixture = Mixture(frame_samples, acoustics.positions_m)
        stft = mixture.stft
        margins = (0, 0), (stft.overlap_samples, frame_samples)
        spectra = stft.spectra(np.pad(channels, margins))
        middles = (np.arange(len(spectra)) - 1) * stft.step_samples // HOP_SAMPLES
        learning = np.ones((len(spectra), len(aims) + 1), np.float32)
        learning[:, :-1] = talking.take(middles, axis=0, mode="clip")
        classes, guide = new_classes(mixture.priors(acoustics, aims)), None
        masks = mixture.even_masks(*learning.shape)
        if voices is not None:
            parts = np.vstack([voices, channels[0] - voices.sum(axis=0)])
            masks = guide = _power_shares(stft.spectra(np.pad(parts, margins)))
        for _ in range(rounds):
            masks = mixture.fit(spectra, classes, masks, learning, guide=guide)
        voices = mixture.talkers(spectra, classes, masks)[:, stft.overlap_samples :][
            :, : len(samples)
        ]
    return voices


def _power_shares(spectra: Floats) -> Floats:
    """Masks from the spectra of each class alone."""
    power = np.square(spectra).sum(axis=3).transpose(0, 2, 1, 3) + np.float32(1e-20)
    return (power / power.sum(axis=1, keepdims=True)).reshape(*power.shape[:2], -1)  # type: ignore[no-any-return]
