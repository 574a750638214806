"""The marks that a dropout or a low sample rate leaves, even after resampling."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.arrays import Array, Floats
from voxpost.base.timing import RATE
from voxpost.voice.bandwidth import is_narrow_band
from voxpost.voice.gate import mean_spectrum

DROPOUT_BLOCK_SAMPLES = RATE // 200
DROPOUT_POWER, SOUNDING_POWER = 1e-7, 0.03
FALL_BLOCKS = 3  # a resampler rings for this long, and a voice fades for longer

MIRROR_SAMPLES, MIRROR_FRAMES = 512, 96
#: For each low sample rate, how many bands are compared on each side of its half.
MIRROR_BANDS = {8000: 12, 11025: 8}
NEAREST_BIN, MIRROR_BAND_BINS = 3, 8
#: A voice's own coherence is chance, which falls with the root of the number of frames.
LEAST_COHERENCE, CHANCE_COHERENCE = 0.4, 2.4


def fault(core: Floats) -> str | None:
    """`core` is centred and at unit level."""
    if _has_dropout(core):
        return "gap"
    return "narrow_band" if lacks_treble(core) else None


def lacks_treble(sound: Floats) -> bool:
    return is_narrow_band(mean_spectrum(sound)) or _is_mirrored(sound)


def _has_dropout(core: Floats) -> bool:
    """Whether the sound falls at once to digital silence, which no room allows."""
    whole = core[: len(core) // DROPOUT_BLOCK_SAMPLES * DROPOUT_BLOCK_SAMPLES]
    powers = whole.reshape(-1, DROPOUT_BLOCK_SAMPLES).var(axis=1)
    was_sounding = powers[:-FALL_BLOCKS] > SOUNDING_POWER
    return bool(np.any(was_sounding & (powers[FALL_BLOCKS:] < DROPOUT_POWER)))


def _is_mirrored(core: Floats) -> bool:
    """Whether the treble is an image of what lies under it, as a crude upsampler leaves it."""
    frames = sliding_window_view(core, MIRROR_SAMPLES)[:: MIRROR_SAMPLES // 2][:MIRROR_FRAMES]
    spectra = np.fft.rfft(frames * np.hanning(MIRROR_SAMPLES))
    coherence = max(_image_coherence(spectra, rate) for rate in MIRROR_BANDS)
    return bool(coherence > max(LEAST_COHERENCE, CHANCE_COHERENCE / np.sqrt(len(frames))))


def _image_coherence(spectra: Array, rate: int) -> float:
    """The phases of a frequency and of its image add up to that of a tone at the old rate."""
    rate_bin = round(rate / RATE * MIRROR_SAMPLES)
    below = rate_bin // 2 - NEAREST_BIN - np.arange(MIRROR_BANDS[rate] * MIRROR_BAND_BINS)
    pairs = spectra[:, below] * spectra[:, rate_bin - below]
    phases = (pairs / (np.abs(pairs) + 1e-30)).reshape(len(spectra), -1, MIRROR_BAND_BINS)
    starts_s = np.arange(len(spectra)) * (MIRROR_SAMPLES // 2 / RATE)
    tone = np.exp(-2j * np.pi * rate * starts_s)
    return float(np.abs(tone @ phases.mean(axis=2)).max() / len(spectra))
