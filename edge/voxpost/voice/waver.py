"""A regular waver of the pitch, which is a singer's vibrato or a tremor: the sound cannot tell."""

from typing import NamedTuple

import numpy as np
import soxr

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.voice.perturbation import STEP_SAMPLES, Cycles

RATES_HZ = (3.0, 9.0)
#: The swing to either side, and the share of the pitch's movement that one rate must hold.
LEAST_CENTS, LEAST_SHARE = 12.0, 0.6
FEWEST_SWINGS = 3
LEAST_VOICED_SHARE = 0.8
#: Farther than this from the median, the tracker has jumped.
JUMP_CENTS = 300
#: A singer's rate drifts by this much. Anything slower than `DRIFT_HZ` is no waver at all.
HALF_WIDTH_HZ, DRIFT_HZ = 1.25, 1.5
SPECTRUM_FRAMES = 1024
OVERSAMPLING = 8
#: The middle of the samples that the pitch tracker's first frame compares.
TRACK_LAG_SAMPLES = 200

_HERTZ = np.fft.rfftfreq(SPECTRUM_FRAMES, STEP_SAMPLES / RATE)


class Waver(NamedTuple):
    """`extent_cents` is the mean swing to either side. `cents` has a value every 10 ms."""

    rate_hz: float
    extent_cents: float
    cents: Floats

    def figures(self) -> dict[str, float]:
        return {"waver_hz": round(self.rate_hz, 1), "waver_cents": round(self.extent_cents)}


def find_waver(cycles: Cycles) -> Waver | None:
    if not cycles.pitch_hz:
        return None
    cents = 1200 * np.log2(RATE / cycles.pitch_hz / cycles.track.period_samples)
    frames = np.arange(len(cents))
    followed = cycles.voiced & (np.abs(cents) < JUMP_CENTS)
    if followed.mean() < LEAST_VOICED_SHARE:
        return None
    cents = np.interp(frames, frames[followed], cents[followed])
    spectrum = _spectrum(cents) * (_HERTZ > DRIFT_HZ)
    power = np.abs(spectrum) ** 2
    rate_hz, seconds = float(_HERTZ[power.argmax()]), len(cents) * STEP_SAMPLES / RATE
    near = np.abs(_HERTZ - rate_hz) < max(HALF_WIDTH_HZ, 1 / seconds)
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1] or rate_hz * seconds < FEWEST_SWINGS:
        return None
    extent_cents = float(np.sqrt(4 * power[near].sum() / SPECTRUM_FRAMES / len(cents)))
    if extent_cents < LEAST_CENTS or power[near].sum() < LEAST_SHARE * power.sum():
        return None
    return Waver(rate_hz, extent_cents, _swing(spectrum, rate_hz)[: len(cents)])


def steadied(vowel: Floats, waver: Waver) -> Floats:
    """The vowel with its waver taken out of its pitch and its level, and all else left in."""
    samples = np.arange(len(vowel))
    centres = TRACK_LAG_SAMPLES + STEP_SAMPLES * np.arange(len(waver.cents))
    blocks = vowel[: len(vowel) // STEP_SAMPLES * STEP_SAMPLES].reshape(-1, STEP_SAMPLES)
    levels = np.log(np.convolve(blocks.var(axis=1), [1, 2, 1], "same")[1:-1] + 1e-6) / 2
    swell = _swing(_spectrum(levels) * (_HERTZ > DRIFT_HZ), waver.rate_hz)[: len(levels)]
    level = vowel / np.exp(np.interp(samples, (np.arange(len(swell)) + 1.5) * STEP_SAMPLES, swell))
    cycles = np.cumsum(2 ** (np.interp(samples, centres, waver.cents) / 1200))
    return retimed(level, np.interp(np.arange(1, cycles[-1]), cycles, samples))


def retimed(sound: Floats, places: Floats) -> Floats:
    """The sound at fractional sample `places`, with its treble intact."""
    fine = soxr.resample(sound.astype(np.float32), 1, OVERSAMPLING)
    return np.asarray(np.interp(OVERSAMPLING * places, np.arange(len(fine)), fine), np.float32)


def _spectrum(contour: Floats) -> Array:
    frames = np.arange(len(contour)) - (len(contour) - 1) / 2
    level = contour - contour.mean() - frames * (frames @ contour) / (frames @ frames)
    return np.fft.rfft(level, SPECTRUM_FRAMES)


def _swing(spectrum: Array, rate_hz: float) -> Floats:
    """What lies within an octave of the rate."""
    return np.asarray(np.fft.irfft(spectrum * (np.abs(_HERTZ - 1.25 * rate_hz) < 0.75 * rate_hz)))
