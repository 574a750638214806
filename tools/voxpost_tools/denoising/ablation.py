"""The denoiser with no network: Wiener gains straight from its features."""

from collections.abc import Callable

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.kernels.background import BackgroundTracker
from voxpost.sparse.denoiser.separation import Separator, magnitudes
from voxpost.sparse.denoiser.spectra import CELLS, Stft, cell_powers

LEAST_GAIN = 0.1
SILENCE = 1e-20


def background_alone(samples: Floats) -> Floats:
    tracker = BackgroundTracker(CELLS)
    return _filtered(samples, lambda powers: 1 - tracker.track(powers) / powers)


def sparse_codes_alone(speech_atoms: Floats, samples: Floats) -> Floats:
    tracker, separator = BackgroundTracker(CELLS), Separator(speech_atoms)

    def gains(powers: Floats) -> Floats:
        noisy, steady = magnitudes(powers), magnitudes(tracker.track(powers))
        speech, _ = separator.split(noisy, steady[-1])
        return np.asarray(1 / (1 + (steady / (speech + 1e-3 * steady)) ** 4))

    return _filtered(samples, gains)


def _filtered(samples: Floats, gains_of: Callable[[Floats], Floats]) -> Floats:
    spectra, hops = Stft(), []
    padding = spectra.hop_samples + -len(samples) % spectra.hop_samples
    for hop in np.pad(samples, (0, padding)).reshape(-1, spectra.hop_samples):
        frames = spectra.analyse(hop)
        gains = gains_of(cell_powers(frames) + SILENCE)
        hops.append(spectra.synthesise(frames, np.maximum(gains, LEAST_GAIN)))
    return np.concatenate(hops)[spectra.step :][: len(samples)]
