"""Period doubling, heard as diplophonia: every other glottal cycle differs from its neighbours.

The pitch tracker follows either the cycles or their pairs, so there is a test for each case.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import RATE
from voxpost.voice import harmonics
from voxpost.voice.analysis import Analysis
from voxpost.voice.perturbation import STEP_SAMPLES, median

#: A vowel that doubles for this share of its length is never told `typical`.
FINDING_SHARE = 0.3
FRAME_STEP = 4  # of the pitch track's frames

WINDOW_SAMPLES = 1536
LONGEST_PERIOD = WINDOW_SAMPLES // 5
#: Neighbouring cycles differ by this share of the power, and so many times as much as others.
LEAST_DIFFERENCE, DIFFERENCE_RATIO = 0.03, 2.0
HIGHEST_HZ = 2500

MOST_HARMONICS = 24
#: The odd harmonics of the tracked pitch lie so far below their neighbours, in nepers of power.
#: Any fainter, they are the trace that a healthy voice may have.
ODD_DEFICITS = (0.8, 5.0)
#: They must also stand this far above the valleys beside them, or the tracker has only slipped.
LEAST_ODD_CONTRAST = 0.5


def doubled_share(analysis: Analysis) -> float | None:
    """None for a voice so low that the window holds too few of its cycles."""
    periods = analysis.cycles.track.period_samples[::FRAME_STEP]
    if periods.max() > LONGEST_PERIOD:
        return None
    frames = sliding_window_view(analysis.samples, WINDOW_SAMPLES)[:: FRAME_STEP * STEP_SAMPLES]
    lacking = _lacks_odd_harmonics(analysis)
    count = min(len(frames), len(periods), len(lacking))
    voiced = analysis.cycles.voiced[::FRAME_STEP][:count]
    doubled = _alternates(frames[:count], periods[:count]) | lacking[:count]
    return float(np.mean(doubled & voiced))


def _alternates(frames: Floats, periods: Floats) -> Flags:
    """Whether the sound is more like itself two cycles later than one cycle later."""
    window = np.hanning(WINDOW_SAMPLES).astype(np.float32)
    # Evidence must come from above the pitch, because a hum alone may lie at half of it.
    correlations = _autocorrelations(frames * window, 0.75 / periods)
    correlations /= _autocorrelations(window[None], np.zeros(1))
    once, twice = (1 - _peak_near(correlations, cycles * periods) for cycles in (1, 2))
    return np.asarray((once > LEAST_DIFFERENCE) & (once > DIFFERENCE_RATIO * twice))


def _autocorrelations(frames: Floats, lowest_cycles_a_sample: Floats) -> Floats:
    """Up to half of the window, and without the treble, where jitter blurs every cycle."""
    power = np.abs(np.fft.rfft(frames, 2 * WINDOW_SAMPLES, norm="forward")) ** 2
    band = power[:, : 2 * WINDOW_SAMPLES * HIGHEST_HZ // RATE]
    band *= np.arange(band.shape[1]) >= 2 * WINDOW_SAMPLES * lowest_cycles_a_sample[:, None]
    lags = np.fft.irfft(band, 2 * WINDOW_SAMPLES)[:, : WINDOW_SAMPLES // 2]
    return np.asarray(lags / (lags[:, :1] + 1e-30))


def _peak_near(correlations: Floats, lags: Floats) -> Floats:
    rows = np.arange(len(lags))[:, None]
    near = lags.round().astype(np.intp)[:, None] + np.arange(-3, 4)
    best = near[rows, correlations[rows, near].argmax(axis=1)[:, None]]
    before, peak, after = correlations[rows, best + np.arange(-1, 2)].T
    curvature = np.maximum(2 * peak - before - after, np.abs(after - before) + 1e-9)
    return np.asarray(peak + (after - before) ** 2 / (8 * curvature))


def _lacks_odd_harmonics(analysis: Analysis) -> Flags:
    spectra = analysis.spectrogram[:: 2 * FRAME_STEP]
    spacings = harmonics.spacings_bins(
        analysis.cycles.track.period_samples, len(spectra), FRAME_STEP
    )
    count = min(int(spectra.shape[1] / median(spacings)) // 2 * 2, MOST_HARMONICS)
    odd_orders = np.arange(3.0, count, 2)

    def level(offset: float) -> Floats:
        orders = np.add.outer([-offset, offset], odd_orders)
        return np.asarray(harmonics.levels_at(spectra, spacings, orders).mean(axis=(0, 1)))

    odd, valleys, even = map(level, (0, 0.5, 1))
    is_weak = (even - odd > ODD_DEFICITS[0]) & (even - odd < ODD_DEFICITS[1])
    return np.asarray(is_weak & (odd - valleys > LEAST_ODD_CONTRAST))
