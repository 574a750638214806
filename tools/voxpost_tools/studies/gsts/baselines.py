"""The feature sets that the paper compares GSTS with. It gives no settings, so these are ours."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, linalg, signal
from scipy.spatial.distance import pdist, squareform

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice import cepstrum
from voxpost.voice.perturbation import find_cycles, median
from voxpost_tools.voice.reference import gammatone_bands

MEL_BANDS, CEPSTRA = 24, 13
IMAGE_FRAMES = 32
TRACT_ORDER = 18
#: The nonlinear measures take all pairs of points, so they see a short stretch.
EMBEDDING, ORBIT_POINTS, BAND_ORBIT_POINTS, DIVERGENCE_STEPS = 4, 400, 128, 5


def acoustic(vowel: Floats) -> Floats:
    """Pitch and its spread, jitter, shimmer, HNR and CPPS."""
    cycles = find_cycles(vowel)
    pitches = np.log(cycles.track.period_samples)
    cpps_db = cepstrum.peak_prominences_db(cepstrum.log_spectrogram(vowel), cycles.pitch_hz).mean()
    roughness = [pitches.std() + 1e-4, cycles.jitter_percent or 6, cycles.shimmer_percent or 20]
    logs = np.log(np.array(roughness))
    return np.array([median(pitches), *logs, cycles.frame_hnr_db.mean(), cpps_db])


def mfcc(vowel: Floats) -> Floats:
    """The mean and deviation of 12 cepstra. The zeroth is the level, and is left out."""
    cepstra = fft.dct(_log_mel(vowel), norm="ortho")[:, 1:CEPSTRA]
    return np.concatenate([cepstra.mean(axis=0), cepstra.std(axis=0)])


def mel_image(vowel: Floats) -> Floats:
    """What the convolutional network sees: the middle 0.32 s."""
    levels = _log_mel(vowel)
    image = levels[(len(levels) - IMAGE_FRAMES) // 2 :][:IMAGE_FRAMES]
    return np.asarray((image - image.mean()).ravel())


def glottal(vowel: Floats) -> Floats:
    """By inverse filtering: amplitude, open and speed quotients, H1-H2 and harmonic richness."""
    emphasised = np.diff(vowel) * np.hanning(len(vowel) - 1)
    lags = fft.irfft(np.abs(fft.rfft(emphasised, 2 * RATE)) ** 2)[: TRACT_ORDER + 1]
    taps = linalg.solve_toeplitz(lags[:-1] + np.eye(TRACT_ORDER)[0] * 1e-6 * lags[0], lags[1:])
    slope = signal.lfilter(np.r_[1, -taps], 1, vowel - vowel.mean())[TRACT_ORDER:]
    slope *= -np.sign(np.mean(slope**3))  # the folds close in the negative peak
    period = median(find_cycles(vowel).track.period_samples)
    flow, size = signal.lfilter([1], [1, -0.99], slope), round(period)
    flows, slopes = (x[: len(x) // size * size].reshape(-1, size) for x in (flow, slope))
    heights, closings = np.ptp(flows, axis=1), np.abs(slopes.min(axis=1)) + 1e-9
    is_open = flows > (flows.min(axis=1) + heights / 2)[:, None]
    quotients = np.c_[heights / closings / period, is_open.mean(axis=1), (slopes > 0).mean(axis=1)]
    spectrum = np.abs(fft.rfft(flow * np.hanning(len(flow)), RATE)) ** 2
    powers = np.add.reduceat(spectrum, ((np.arange(12) + 0.5) * RATE / period).astype(int))[:-1]
    ratios = np.log([powers[0] / powers[1], powers[1:].sum() / powers[0]])
    return np.concatenate([np.median(quotients, axis=0), quotients.std(axis=0), ratios])


def nonlinear(vowel: Floats) -> Floats:
    """The largest Lyapunov exponent (Rosenstein) and the correlation dimension."""
    return _orbit_measures(vowel[len(vowel) // 3 :: 2], ORBIT_POINTS)


def nonlinear_by_band(vowel: Floats) -> Floats:
    bands = gammatone_bands(vowel[len(vowel) // 3 :][: RATE // 10], RATE)[:, RATE // 20 :: 3]
    return np.concatenate([_orbit_measures(band, BAND_ORBIT_POINTS) for band in bands])


def _orbit_measures(samples: Floats, count: int) -> Floats:
    delay = int(np.clip(count / (2 * np.count_nonzero(np.diff(samples[:count] > 0)) + 1), 1, 16))
    points = sliding_window_view(samples, (EMBEDDING - 1) * delay + 1)[:count, ::delay]
    pairs = pdist(points / points.std()) + 1e-9
    distances, starts = squareform(pairs), np.arange(count - DIVERGENCE_STEPS)
    is_adjacent = np.abs(starts[:, None] - starts) <= 2 * delay
    nearest = (distances[: len(starts), : len(starts)] + 1e9 * is_adjacent).argmin(axis=1)
    later = distances[starts + DIVERGENCE_STEPS, nearest + DIVERGENCE_STEPS]
    exponent = np.log(later / distances[starts, nearest]).mean() / DIVERGENCE_STEPS
    places = [len(pairs) // 100, len(pairs) // 10]
    near, far = np.partition(pairs, places)[places]
    return np.array([exponent, np.log(10) / np.log(far / near + 1e-6)])


def _log_mel(vowel: Floats) -> Floats:
    frames = sliding_window_view(np.diff(vowel), 400)[::160] * np.hamming(400)
    mels = np.log1p(fft.rfftfreq(512, 1 / RATE) / 700)
    centres, width = np.linspace(0, mels[-1], MEL_BANDS + 2, retstep=True)
    bank = np.maximum(1 - np.abs(mels[:, None] - centres[1:-1]) / width, 0)
    return np.asarray(np.log(np.abs(fft.rfft(frames, 512)) ** 2 @ bank + 1e-10))
