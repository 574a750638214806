"""What the runtime's measures are checked and timed against: plain GSTS, and Praat."""

import re
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.voice import gsts

RESPONSE_S = 0.2
#: AVQI 03.01 weighs voiced speech and the vowel equally, at this much of each.
AVQI_PART_S = 3.0
AVQI_WINDOW_S = 0.03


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
    sound = _sound(samples, rate)
    pitch = _pitch(sound)
    pulses = _call([sound, pitch], "To PointProcess (cc)")
    periods = (0, 0, 0.0001, 0.02, 1.3)
    return {
        "pitch_hz": _call(pitch, "Get quantile", 0, 0, 0.5, "Hertz"),
        "cpps_db": _cpps_db(sound),
        "hnr_db": _call(_call(sound, "To Harmonicity (cc)", 0.01, 60, 0.1, 1.0), "Get mean", 0, 0),
        "jitter_percent": 100 * _call(pulses, "Get jitter (local)", *periods),
        "shimmer_percent": 100 * _call([sound, pulses], "Get shimmer (local)", *periods, 1.6),
    }


def praat_steady_pitch_hz(vowel: Floats) -> float | None:
    """The median, if most frames are voiced and nine in ten of those lie within 10% of it."""
    frames_hz = _pitch(_sound(vowel, RATE)).selected_array["frequency"]
    if len(voiced_hz := frames_hz[frames_hz > 0]) < 0.7 * len(frames_hz):
        return None
    pitch_hz = float(np.median(voiced_hz))
    return pitch_hz if np.mean(np.abs(np.log(voiced_hz / pitch_hz)) < 0.1) >= 0.9 else None


def praat_speech_measures(speech: Floats) -> dict[str, float]:
    """The CPPS and the pitch of a whole reading at 16 kHz, pauses included."""
    sound = _sound(speech, RATE)
    pitch = _pitch(sound)
    frames_hz = pitch.selected_array["frequency"]
    middle_hz = _call(pitch, "Get quantile", 0, 0, 0.5, "Hertz")
    within_an_octave = frames_hz[(frames_hz > middle_hz / 2) & (frames_hz < middle_hz * 2)]
    return {
        "speech_cpps_db": _cpps_db(sound),
        "speech_pitch_hz": _call(pitch, "Get mean", 0, 0, "Hertz"),
        "speech_pitch_sd_hz": within_an_octave.std() if len(within_an_octave) else np.nan,
        "speech_pitch_low_hz": _call(pitch, "Get quantile", 0, 0, 0.05, "Hertz"),
        "speech_pitch_high_hz": _call(pitch, "Get quantile", 0, 0, 0.95, "Hertz"),
    }


def praat_avqi(vowel: Floats, speech: Floats) -> float:
    """AVQI 03.01 (Barsties and Maryn 2016) of two recordings at 16 kHz. NaN without cycles."""
    return praat_avqi_terms(vowel, speech)["avqi"]


def praat_avqi_terms(vowel: Floats, speech: Floats) -> dict[str, float]:
    """The index and its six terms, on the first 3 s of voiced speech and the vowel's last 3 s."""
    vowel_sound, speech_sound = (
        _call(_sound(samples, RATE), "Filter (stop Hann band)", 0, 34, 0.1)
        for samples in (vowel, speech)
    )
    part = round(AVQI_PART_S * RATE)
    sound = _sound(np.r_[_voiced(speech_sound)[:part], vowel_sound.values[0, -part:]], RATE)
    ltas, bands = _call(sound, "To Ltas", 1), (0, 1000, 1000, 10000, "energy")
    cycles = [sound, _call(sound, "To PointProcess (periodic, cc)", 50, 400)]
    periods = (0, 0, 0.0001, 0.02, 1.3, 1.6)
    terms = {
        "cpps_db": _cpps_db(sound),
        "hnr_db": _reported_hnr_db(sound),
        "shimmer_percent": 100 * _call(cycles, "Get shimmer (local)", *periods),
        "shimmer_db": _call(cycles, "Get shimmer (local_dB)", *periods),
        "slope_db": _call(ltas, "Get slope", *bands),
        "tilt_db": _call(_call(ltas, "Compute trend line", 1, 10000), "Get slope", *bands),
    }
    weights = (-0.177, -0.006, -0.037, 0.941, 0.01, 0.093)
    return terms | {"avqi": 2.8902 * (4.152 + float(np.dot(weights, list(terms.values()))))}


def _voiced(sound: Any) -> Floats:
    """Without the pauses, the 30 ms windows that are loud enough and cross zero seldom enough."""
    grid = _call(sound, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "silence", "sounding")
    parts = _call([sound, grid], "Extract intervals where", 1, "no", "does not contain", "silence")
    loud, width = _call(parts, "Concatenate").values[0], round(AVQI_WINDOW_S * RATE)
    windows = loud[: (len(loud) // width - 1) * width].reshape(-1, width)
    inner = np.signbit(windows[:, width // 12 : -width // 12])
    crossings_hz = np.diff(inner).mean(axis=1) * RATE
    kept = ((windows**2).mean(axis=1) > 0.3 * (loud**2).mean()) & (crossings_hz < 3000)
    return np.asarray(windows[kept].ravel())


def _reported_hnr_db(sound: Any) -> float:
    pitch = _call(sound, "To Pitch (cc)", 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600)
    pulses = _call([sound, pitch], "To PointProcess (cc)")
    report = _call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    found = re.search(r"harmonics-to-noise ratio: (-?[\d.]+)", report)
    return float(found[1]) if found else np.nan


def _cpps_db(sound: Any) -> Any:
    return _call(
        _call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50),
        "Get CPPS", "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust",
    )  # fmt: skip


def _pitch(sound: Any) -> Any:
    return _call(sound, "To Pitch (ac)", 0, 60, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600)


def _sound(samples: Floats, rate: int) -> Any:
    import parselmouth  # GPL: for tests and benchmarks only

    return parselmouth.Sound(samples.astype(float), rate)


def _call(*arguments: Any) -> Any:
    from parselmouth.praat import call

    return call(*arguments)


def _row_products(a: Floats, b: Floats) -> Any:
    return np.einsum("ij,ij->i", a, b)
