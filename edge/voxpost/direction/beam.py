"""Linear beams."""

import numpy as np

from voxpost.arrays import Floats
from voxpost.direction.geometry import leads_s
from voxpost.timing import RATE

#: Clips are padded to a multiple of this, which keeps the FFT quick and its wrap-around silent.
PADDING_SAMPLES = 2048


def delay_and_sum(
    samples: Floats, positions_m: Floats, azimuth_deg: float, elevation_deg: float = 0.0
) -> Floats:
    """The mean of (samples, microphones), each delayed so that one direction adds in phase."""
    size = (len(samples) // PADDING_SAMPLES + 2) * PADDING_SAMPLES
    leads = leads_s(np.asarray(positions_m), azimuth_deg, elevation_deg)
    phases = np.outer(leads, -2 * np.pi * np.fft.rfftfreq(size, 1 / RATE)).astype(np.float32)
    spectra = np.fft.rfft(samples.T, size) * (np.cos(phases) + 1j * np.sin(phases))
    return np.fft.irfft(spectra.mean(axis=0), size)[: len(samples)].astype(np.float32)
