"""The speech network's input: Whisper's log-mel spectrogram, without pauses and at one level."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Flags, Floats
from voxpost.base.timing import RATE

FRAME_SAMPLES, STEP_SAMPLES = RATE // 40, RATE // 100
BANDS = 80
#: Outside these, microphones and converters differ more than voices do.
LOWEST_HZ, HIGHEST_HZ = 100, 7100
CHUNK_FRAMES = 256  # few enough to stay in the cache

#: Pauses are judged from about 300 to 4,000 Hz, where speech stands furthest above a room.
SPEECH_BANDS = slice(7, 62)
SMOOTHING_FRAMES = 5
#: A frame is spoken if it has this share of the loud frames' power, and this many times the room's.
SPOKEN_SHARE, ABOVE_ROOM = 10**-2.8, 3.0
#: Speech without a pause shows no room, so a frame with this share is always spoken.
SURELY_SPOKEN_SHARE = 10**-1.5
#: A band's mean power, as at about -23 dBFS, and the floor that hides a quiet room's own sound.
MEAN_POWER, FLOOR_POWER = 0.1, 1e-6
PIECE_FRAMES = 160


def mel_power(samples: Floats) -> Floats:
    """(frames, bands). Frame k is the 25 ms from 10 k ms on."""
    frames = sliding_window_view(samples, FRAME_SAMPLES)[::STEP_SAMPLES]
    window = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32) * FRAME_SAMPLES
    power = np.empty((len(frames), BANDS), np.float32)
    for start in range(0, len(frames), CHUNK_FRAMES):
        chunk = slice(start, start + CHUNK_FRAMES)
        spectra = np.fft.rfft(frames[chunk] * window, norm="forward")
        power[chunk] = (spectra.real**2 + spectra.imag**2) @ filters(BANDS, FRAME_SAMPLES)
    return power


def speech_levels(power: Floats) -> Floats:
    """Each frame's power where speech is strong, smoothed over 50 ms."""
    levels = np.pad(power[:, SPEECH_BANDS].sum(axis=1), SMOOTHING_FRAMES // 2, "edge")
    return np.convolve(levels, np.full(SMOOTHING_FRAMES, 1 / SMOOTHING_FRAMES), "valid")


def spoken_frames(levels: Floats) -> Flags:
    ordered = np.sort(levels)
    room, loud = ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]
    least = min(max(SPOKEN_SHARE * loud, ABOVE_ROOM * room), SURELY_SPOKEN_SHARE * loud)
    return np.asarray(levels > least)


def pieces(spoken_power: Floats) -> Floats:
    """(pieces, frames, bands), which cover the speech evenly. Too little of it is repeated."""
    count = max(round(len(spoken_power) / PIECE_FRAMES), 1)
    centres = (np.arange(count) + 0.5) * len(spoken_power) / count
    starts = (centres - PIECE_FRAMES / 2).clip(0, max(len(spoken_power) - PIECE_FRAMES, 0))
    power = spoken_power.take(starts.astype(int)[:, None] + np.arange(PIECE_FRAMES), 0, mode="wrap")
    power *= MEAN_POWER / (power.mean(axis=(1, 2), keepdims=True) + 1e-30)
    return np.asarray((np.log10(power + np.float32(FLOOR_POWER)) + 4) / 4)


@cache
def filters(bands: int, fft_samples: int) -> Floats:
    """Slaney's triangles of unit area: even in frequency up to 1 kHz, and in its log above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / log_step, bands + 2)
    edges_hz = np.where(mels < 15, 200 / 3 * mels, 1000 * np.exp(log_step * (mels - 15)))
    hertz = np.fft.rfftfreq(fft_samples, 1 / RATE)
    triangles = [
        np.interp(hertz, edges, [0, 2 / (edges[2] - edges[0]), 0])
        for edges in sliding_window_view(edges_hz, 3)
    ]
    heard = (hertz > LOWEST_HZ) & (hertz < HIGHEST_HZ)
    return np.asarray(np.transpose(triangles) * heard[:, None], np.float32)
