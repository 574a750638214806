"""Synthetic voices: glottal pulses through formant filters, at unit RMS."""

import numpy as np
from scipy import linalg, signal

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost_tools.simulation.draws import Random, log_uniform
from voxpost_tools.simulation.levels import unit_rms, wander
from voxpost_tools.simulation.noises import harmonic_tone

OVERSAMPLING = 4  # so that pulses fall between samples, as real ones do
FIRST_FORMANTS_HZ = {
    "a": (730, 1150, 2550),
    "e": (480, 1900, 2550),
    "i": (300, 2250, 2950),
    "o": (500, 880, 2450),
    "u": (330, 900, 2300),
}
UPPER_FORMANTS_HZ = (3500, 4500, 5600, 6700, 7600)
BANDWIDTHS_HZ = (90, 110, 160, 250, 350, 500, 900, 1500)
JITTER, SHIMMER = 0.002, 0.015  # of a healthy voice
PREDICTION_ORDER = 18
OPENING, CLOSING = 0.45, 0.17  # shares of a glottal period


def vowel(
    rng: Random,
    seconds: float,
    pitch_hz: float = 130.0,
    *,
    jitter: float = JITTER,
    shimmer: float = SHIMMER,
    breath_db: float = -30.0,
    letter: str = "a",
) -> Floats:
    """A held vowel. Jitter and shimmer are the relative deviations of each period and pulse."""
    time_s = np.arange(round(seconds * RATE)) / RATE
    rates_hz, phases = rng.uniform(0.5, 6, (3, 1)), rng.uniform(0, 2 * np.pi, (3, 1))
    wander = np.sin(2 * np.pi * rates_hz * time_s + phases).sum(0)
    source = _glottis(rng, pitch_hz * (1 + 0.003 * wander), jitter, shimmer, breath_db)
    sound = _tract(source, letter, pitch_hz) * (1 + 0.02 * wander)
    return unit_rms(sound * signal.windows.tukey(len(sound), min(1.0, 0.06 / seconds)))


def rough_vowel(
    rng: Random, seconds: float, pitch_hz: float, roughness: float, breath_db: float
) -> Floats:
    """With `roughness` times a healthy voice's jitter and shimmer."""
    jitter, shimmer = JITTER * roughness, SHIMMER * roughness
    return vowel(rng, seconds, pitch_hz, jitter=jitter, shimmer=shimmer, breath_db=breath_db)


def regular_vowel(rng: Random, seconds: float, pitch_hz: float) -> Floats:
    """An /a/ as regular as a test signal: exact harmonics, perhaps with vibrato."""
    time_s, orders = np.arange(round(seconds * RATE)) / RATE, np.arange(1, RATE // int(pitch_hz))
    vibrato = rng.choice([0.0, 0.002, 0.01, 0.025]) * np.sin(2 * np.pi * rng.uniform(3, 7) * time_s)
    source = harmonic_tone(pitch_hz * (1 + vibrato), orders, orders ** -rng.uniform(0, 1.3))
    source += 10 ** rng.uniform(-4, -1) * rng.standard_normal(len(source))
    formants_hz = rng.uniform([600, 1050, 2300, 3300], [950, 1450, 3000, 4000])
    bandwidths_hz, count = rng.uniform(0.7, 1.7) * np.array([80, 90, 130, 200]), rng.choice([3, 4])
    return _resonate(source, formants_hz[:count], bandwidths_hz[:count])


def additive_vowel(rng: Random, seconds: float, pitch_hz: float) -> Floats:
    """An /a/ whose formants are humps on a slope, side by side, as a parallel synthesiser's are."""
    samples, orders = round(seconds * RATE), np.arange(1, RATE // 2 // int(pitch_hz))
    formants_hz = rng.uniform([600, 1050, 2300, 3300], [950, 1450, 3000, 4000])[:, None]
    offsets = (
        (orders * pitch_hz - formants_hz) / rng.uniform(0.5, 1.3) / [[90], [110], [150], [200]]
    )
    humps = 1 / (1 + offsets**2) ** rng.choice([0.5, 1])
    gains = np.cumprod(np.r_[1, rng.uniform(0.25, 1, 3)]) @ humps + log_uniform(rng, 0.002, 0.06)
    drift = 1 + log_uniform(rng, 1e-4, 0.01) * wander(rng, samples, log_uniform(rng, 3, 100))
    sound = harmonic_tone(pitch_hz * drift, orders, gains * orders ** -rng.uniform(0, 1.2))
    return unit_rms(sound + 10 ** rng.uniform(-3.5, -1.2) * rng.standard_normal(samples))


def as_vowel(rng: Random, voice: Floats, letter: str) -> Floats:
    """A recorded vowel's own source, through a synthetic tract."""
    formants_hz = np.array(FIRST_FORMANTS_HZ[letter] + UPPER_FORMANTS_HZ) * rng.uniform(0.95, 1.15)
    bandwidths_hz = rng.uniform(0.7, 1.5) * np.array(BANDWIDTHS_HZ)
    return _resonate(
        source_of(voice), formants_hz * rng.lognormal(0, 0.05, len(formants_hz)), bandwidths_hz
    )


def source_of(voice: Floats) -> Floats:
    """A recorded vowel without its formants."""
    return unit_rms(signal.lfilter(inverse_tract(voice), [1], voice))


def whispered(rng: Random, voice: Floats) -> Floats:
    """Breath alone, through the tract of a recorded vowel."""
    breath = signal.lfilter([1], [1, -rng.uniform(0, 0.85)], rng.standard_normal(len(voice)))
    return unit_rms(signal.lfilter([1], inverse_tract(voice), breath))


def inverse_tract(voice: Floats) -> Floats:
    """The filter that takes out a vowel's formants and leaves its slope, by linear prediction."""
    emphasised = signal.lfilter([1, -0.97], [1], voice) * np.hanning(len(voice))
    lags = np.arange(PREDICTION_ORDER + 1)
    correlation = np.array([emphasised[lag:] @ emphasised[: len(voice) - lag] for lag in lags])
    correlation[0] *= 1 + 1e-5
    return np.asarray(np.r_[1, -linalg.solve_toeplitz(correlation[:-1], correlation[1:])])


def speech(rng: Random, seconds: float, pitch_hz: float = 130.0) -> Floats:
    """Wordless talk: about four syllables a second, with consonants, melody and pauses."""
    samples = round(seconds * RATE)
    parts: list[Floats] = []
    while sum(map(len, parts)) < samples:
        parts += [_syllable(rng, pitch_hz), _consonant(rng)]
        if rng.random() < 0.35:
            parts.append(np.zeros(int(rng.uniform(0.03, 0.12) * RATE)))
    return unit_rms(np.concatenate(parts)[:samples] * signal.windows.tukey(samples, 0.02 / seconds))


def _syllable(rng: Random, pitch_hz: float) -> Floats:
    samples = int(rng.uniform(0.1, 0.22) * RATE)
    melody_hz = pitch_hz * np.geomspace(rng.uniform(0.9, 1.3), rng.uniform(0.8, 1.15), samples)
    source = _glottis(rng, melody_hz, 0.005, 0.03, -26)
    first, last = rng.choice(list(FIRST_FORMANTS_HZ), 2)
    glide = np.linspace(0, 1, samples)
    sound = (1 - glide) * _tract(source, first, pitch_hz) + glide * _tract(source, last, pitch_hz)
    return np.asarray(sound * signal.windows.tukey(samples, 0.4) * rng.uniform(0.5, 1))


def _consonant(rng: Random) -> Floats:
    samples = int(rng.uniform(0.03, 0.09) * RATE)
    low_hz = rng.uniform(1200, 4500)
    band = signal.butter(2, [low_hz, low_hz + 3000], "bandpass", fs=RATE, output="sos")
    hiss = unit_rms(signal.sosfilt(band, rng.standard_normal(samples)))
    return np.asarray(hiss * signal.windows.hann(samples) * rng.uniform(0.05, 0.3))


def _glottis(
    rng: Random, pitch_hz: Floats, jitter: float, shimmer: float, breath_db: float
) -> Floats:
    """The derivative of Rosenberg's flow pulse, with breath noise while the folds are open."""
    cycles = np.cumsum(np.repeat(pitch_hz, OVERSAMPLING)) / (RATE * OVERSAMPLING)
    count = 2 * int(cycles[-1]) + 4
    periods = np.clip(1 + jitter * rng.standard_normal(count), 0.5, 1.5)
    cycles = np.interp(cycles, np.cumsum(periods) - periods[0], np.arange(count))
    phase = cycles % 1
    rising = 0.5 - 0.5 * np.cos(np.pi * phase / OPENING)
    falling = np.cos(np.pi / 2 * np.minimum((phase - OPENING) / CLOSING, 1))
    flow = np.where(phase < OPENING, rising, falling)
    flow *= (1 + shimmer * rng.standard_normal(count))[cycles.astype(int)]
    pulses = unit_rms(signal.resample_poly(np.gradient(flow), 1, OVERSAMPLING))
    breath = unit_rms(rng.standard_normal(len(pulses)) * (0.5 + flow[::OVERSAMPLING]))
    source: Floats = pulses + 10 ** (breath_db / 20) * breath
    return source


def _tract(source: Floats, letter: str, pitch_hz: float) -> Floats:
    shortness = 1.12 if pitch_hz > 165 else 1.0  # higher voices come with shorter tracts
    formants_hz = shortness * np.array(FIRST_FORMANTS_HZ[letter] + UPPER_FORMANTS_HZ)
    return _resonate(source, formants_hz, np.array(BANDWIDTHS_HZ))


def _resonate(source: Floats, formants_hz: Floats, bandwidths_hz: Floats) -> Floats:
    poles = np.exp(np.pi * (2j * formants_hz - bandwidths_hz) / RATE)[formants_hz < RATE / 2]
    return unit_rms(signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source))
