"""What the runtime's measures are checked and timed against: plain GSTS, and Praat."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from voxpost.base.arrays import Floats
from voxpost.voice import gsts

RESPONSE_S = 0.2


def gammatone_bands(samples: Floats, rate: int) -> Floats:
    """(24, samples), by convolution with each impulse response, in the samples' precision."""
    time_s = np.arange(round(RESPONSE_S * rate), dtype=samples.dtype) / rate
    centres_hz = gsts.band_centres_hz(rate)[:, None].astype(samples.dtype)
    erbs_hz = 24.7 * (4.37 * centres_hz / 1000 + 1)
    responses = (time_s * erbs_hz) ** 3 * np.exp(-2 * np.pi * 1.109 * erbs_hz * time_s)
    responses *= np.cos(2 * np.pi * centres_hz * time_s)
    return np.asarray(signal.fftconvolve(samples[None], responses, axes=1)[:, : len(samples)])


def plain_gsts(samples: Floats, rate: int) -> Floats:
    """The definition on the first window, vectorised, in the samples' precision."""
    cut = gsts.pre_emphasise(samples)[round(0.02 * rate) :][: round(0.75 * rate)]
    length = round(0.012 * rate)
    window = np.hamming(length).astype(samples.dtype)
    whole_steps = (round(0.75 * rate) - length) // (length // 4)
    measures = []
    for band in gammatone_bands(cut, rate):  # a band at a time stays in the cache
        spectra = fft.rfft(sliding_window_view(band, length)[:: length // 4] * window, 1024)
        power = spectra.real**2 + spectra.imag**2
        change, totals = np.diff(power, axis=0), power[:-1].sum(axis=1)
        norms, most = np.sqrt(_row_products(power, power)), power.max(axis=0)
        measures.append([
            (most - power.min(axis=0)).sum() / most.sum(),
            whole_steps * np.mean(np.abs(change).sum(axis=1) / totals),
            whole_steps * np.mean(np.sqrt(_row_products(change, change)) / totals),
            np.mean(_row_products(power[1:], power[:-1]) / (norms[1:] * norms[:-1])),
        ])  # fmt: skip
    return np.array(measures)


def praat_measures(samples: Floats, rate: int) -> dict[str, float]:
    """Praat's five measures, with every setting given. NaN where it finds none."""
    import parselmouth  # GPL: for tests and benchmarks only
    from parselmouth.praat import call

    sound = parselmouth.Sound(samples.astype(float), rate)
    pitch = call(sound, "To Pitch (ac)", 0, 60, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    periods = (0, 0, 0.0001, 0.02, 1.3)
    return {
        "pitch_hz": call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        "cpps_db": call(
            call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50),
            "Get CPPS", "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic",
            0.001, 0, "Straight", "Robust",
        ),
        "hnr_db": call(call(sound, "To Harmonicity (cc)", 0.01, 60, 0.1, 1.0), "Get mean", 0, 0),
        "jitter_percent": 100 * call(pulses, "Get jitter (local)", *periods),
        "shimmer_percent": 100 * call([sound, pulses], "Get shimmer (local)", *periods, 1.6),
    }  # fmt: skip


def _row_products(a: Floats, b: Floats) -> Any:
    return np.einsum("ij,ij->i", a, b)
