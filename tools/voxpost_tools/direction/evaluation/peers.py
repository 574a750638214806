"""pyroomacoustics' direction finders, each on two bands of frequency."""

import numpy as np
import pyroomacoustics
from scipy import signal

from voxpost.audio.geometry import SPEED_OF_SOUND_M_S
from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE

FRAME_SAMPLES = 512
WINDOW_SAMPLES = RATE // 2
GRID_DEG = np.arange(360.0)
#: The bins of 300 to 4,000 Hz, and of the rest of 300 to 7,500 Hz.
LOW_BINS, HIGH_BINS = np.arange(10, 128), np.arange(128, 240)


class Peers:
    """They are told when the talker speaks: they get only the last half second."""

    def __init__(self, positions_m: Floats) -> None:
        settings = {"c": SPEED_OF_SOUND_M_S, "azimuth": np.radians(GRID_DEG)}
        self._srp = pyroomacoustics.doa.SRP(positions_m.T, RATE, FRAME_SAMPLES, **settings)
        self._music = pyroomacoustics.doa.MUSIC(positions_m.T, RATE, FRAME_SAMPLES, **settings)

    def srp_phat(self, samples: Floats) -> list[float]:
        """The quickest of them, on the narrower band, for each half second."""
        windows = np.split(samples, len(samples) // WINDOW_SAMPLES)
        return [float(GRID_DEG[self._srp_map(_spectra(w), LOW_BINS).argmax()]) for w in windows]

    def bearings(self, samples: Floats) -> dict[str, float]:
        """Each method sums over frequency, so one pass gives both bands."""
        spectra = _spectra(samples)
        srp = [self._srp_map(spectra, bins) * len(bins) for bins in (LOW_BINS, HIGH_BINS)]
        self._music.locate_sources(spectra, freq_bins=np.concatenate([LOW_BINS, HIGH_BINS]))
        music = self._music.Pssl.reshape(len(GRID_DEG), -1)
        maps = {"SRP-PHAT to 4 kHz": srp[0], "SRP-PHAT to 7.5 kHz": srp[0] + srp[1]}
        for name, by_bin in (("MUSIC", music), ("NormMUSIC", music / music.max(axis=0))):
            maps[f"{name} to 4 kHz"] = by_bin[:, : len(LOW_BINS)].sum(axis=1)
            maps[f"{name} to 7.5 kHz"] = by_bin.sum(axis=1)
        return {name: float(GRID_DEG[values.argmax()]) for name, values in maps.items()}

    def _srp_map(self, spectra: Array, bins: Array) -> Floats:
        self._srp.locate_sources(spectra, freq_bins=bins)
        return np.array(self._srp.grid.values)


def _spectra(samples: Floats) -> Array:
    last = samples[-WINDOW_SAMPLES:].T
    return np.asarray(signal.stft(last, nperseg=FRAME_SAMPLES, boundary=None, padded=False)[2])
