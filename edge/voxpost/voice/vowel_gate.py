"""Whether a held sound is one person's "aah", and nothing else.

A small network sees each band's level, and what is left of it when one pitch period is taken from
the next. That cancels the voice, and bares whatever sounds beside it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Array, Floats, Integers
from voxpost.base.resources import data_path
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.kernels.periods import PeriodTrack
from voxpost.voice import mel, perturbation

KIND = "vowel gate"
FRAME_SAMPLES, STEP_SAMPLES, FFT_SAMPLES = 640, 320, 1024
BANDS = 40
FEATURE_COUNT = 2 * BANDS + 6
PIECE_FRAMES = 32
#: Against a piece's mean band. It hides what lies under a recording's own noise.
FLOOR_POWER = 1e-6
#: Where a second voice's period is sought, and the bins that hold its harmonics.
OTHER_LAGS = slice(32, 240)
OTHER_BINS = FFT_SAMPLES * 3000 // RATE
SMOOTHING_FRAMES = 5

_TRACK_STEP = STEP_SAMPLES // perturbation.STEP_SAMPLES


class Odds(NamedTuple):
    """Log odds, one for each piece of 0.64 s."""

    not_voice: Floats
    wrong_vowel: Floats
    #: Something else is loud enough to spoil the take.
    intrusion: Floats
    #: If so, it is a voice and not a noise.
    by_voice: Floats


def shipped_model() -> Model:
    return Model(data_path("models", "vowel_gate.tflite"), KIND)


def odds(model: Model, core: Floats, track: PeriodTrack) -> Odds:
    return Odds(*np.transpose([model(piece[None])[0][0] for piece in pieces(core, track)]))


def piece_frames(frames: int) -> Integers:
    """(pieces, PIECE_FRAMES), covering the frames evenly. Too few of them are mirrored."""
    count = -(-frames // PIECE_FRAMES)
    starts = np.linspace(0, max(frames - PIECE_FRAMES, 0), count).astype(np.intp)
    order = np.pad(np.arange(frames), (0, max(PIECE_FRAMES - frames, 0)), "reflect")
    return np.asarray(order[starts[:, None] + np.arange(PIECE_FRAMES)])


def frame_count(track: PeriodTrack) -> int:
    """The last frames of the track lack the samples for a whole frame one period later."""
    return len(track.period_samples) // _TRACK_STEP - 1


def pieces(core: Floats, track: PeriodTrack) -> Floats:
    """(pieces, PIECE_FRAMES, FEATURE_COUNT). The first BANDS features are the levels, in bels."""
    tracked = slice(1, 1 + frame_count(track) * _TRACK_STEP, _TRACK_STEP)
    periods = track.period_samples[tracked]
    power, rest = _power_and_rest(core, periods)
    levels, rests = (each @ _bands() for each in (power, rest))
    others = np.column_stack([
        np.log10(rests / (levels + 1e-30) + 1e-4) / 2 + 0.5,
        np.log2(periods / 100),
        np.arcsinh(200 * np.log(periods / np.r_[periods[0], periods[:-1]])),
        np.log10(1.001 - track.correlation[tracked]) + 1,
        *_other_pitch(rest, rests, periods),
    ])  # fmt: skip
    chosen = piece_frames(len(periods))
    levels = levels[chosen] / (levels[chosen].mean(axis=(1, 2), keepdims=True) + 1e-30)
    return np.concatenate([np.log10(levels + FLOOR_POWER) + 2, others[chosen]], 2, dtype=np.float32)


def _power_and_rest(core: Floats, periods: Floats) -> tuple[Floats, Floats]:
    """Each frame's power spectrum, and that of its difference from one period later."""
    frames, whole = sliding_window_view(core, FRAME_SAMPLES), periods.round()
    starts = STEP_SAMPLES * np.arange(len(periods))
    window = np.hanning(FRAME_SAMPLES).astype(np.float32)
    now, later = (
        np.fft.rfft(frames[at] * window, FFT_SAMPLES, norm="forward")
        for at in (starts, starts + whole.astype(np.intp))
    )
    angles = np.outer(periods - whole, np.linspace(0, np.pi, now.shape[1], dtype=np.float32))
    later *= np.cos(angles) + 1j * np.sin(angles)
    return _power(now) + _power(later), _power(now - later)


def _other_pitch(rest: Floats, rests: Floats, periods: Floats) -> tuple[Floats, Floats, Floats]:
    """How periodic the rest is, in each frame and over 0.1 s, and its period beside the voice's."""
    smooth = rests @ _bands()[:OTHER_BINS].T
    flat = rest[:, :OTHER_BINS] / (smooth + 1e-30) * _bands()[:OTHER_BINS].sum(axis=1) ** 2
    flat = np.sqrt(flat)
    correlations = flat @ _cosines() / (flat.sum(axis=1, keepdims=True) + 1e-30)
    padded = np.pad(correlations, ((SMOOTHING_FRAMES // 2,) * 2, (0, 0)), "edge")
    lasting = sliding_window_view(padded, SMOOTHING_FRAMES, axis=0).mean(axis=2)
    lags = OTHER_LAGS.start + lasting.argmax(axis=1)
    return 8 * correlations.max(axis=1) - 2, 8 * lasting.max(axis=1) - 1, np.log2(lags / periods)


def _power(spectra: Array) -> Floats:
    return np.asarray(spectra.real**2 + spectra.imag**2, np.float32)


def _bands() -> Floats:
    return mel.filters(BANDS, FFT_SAMPLES)


@cache
def _cosines() -> Floats:
    lags = np.arange(OTHER_LAGS.start, OTHER_LAGS.stop)
    return np.cos(2 * np.pi / FFT_SAMPLES * np.outer(np.arange(OTHER_BINS), lags)).astype("f")
