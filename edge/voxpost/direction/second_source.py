"""Whether something sounds from a second place during a held vowel, be it a voice or a noise.

Each bin counts alike, however weak, so a quiet sound shows between the vowel's harmonics. The
first place is taken from the strong bins.
"""

import numpy as np

from voxpost.base.arrays import Array, Flags, Floats
from voxpost.base.timing import RATE
from voxpost.direction.geometry import diffuse_coherence, leads_s

FRAME_SAMPLES, MOST_FRAMES = 1024, 48
BINS, BINS_PER_BAND = slice(32, 448), 8
#: A bin that lies this far under the clip's mean counts for half.
FAINT_POWER = 1e-5
WEAK_SHARE = 0.7
AZIMUTHS_DEG, ELEVATIONS_DEG = np.arange(0, 360, 6), (0, 25, 50)
#: Two places are told apart if their patterns of phase are less alike than this.
MOST_ALIKE = 0.6

_BANDS_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)[BINS].reshape(-1, BINS_PER_BAND).mean(axis=1)


def second_ratio(clip: Floats, positions_m: Floats, usable: Flags) -> float | None:
    """The direct sound of a second place over that of the first, or None if there is no telling.

    `clip` is (samples, microphones).
    """
    if usable.sum() < 2 or len(clip) < FRAME_SAMPLES:
        return None
    middle = clip[max(len(clip) - MOST_FRAMES * FRAME_SAMPLES, 0) // 2 :]
    channels = middle[: min(len(clip) // FRAME_SAMPLES, MOST_FRAMES) * FRAME_SAMPLES].T[usable]
    positions_m = positions_m[usable]
    pairs = np.triu_indices(len(positions_m), 1)
    diffuse = _flat(diffuse_coherence(positions_m, _BANDS_HZ)[:, pairs[0], pairs[1]])
    strong, weak = _without(_flat(_coherences(channels, pairs)), diffuse)
    waves = _without(_flat(_plane_waves(positions_m, pairs)), diffuse)
    norms = np.linalg.norm(waves, axis=1) + 1e-9
    first = waves[(waves @ strong / norms).argmax()]
    apart = waves @ first < MOST_ALIKE * norms * np.linalg.norm(first)
    if not apart.any() or first @ strong <= 0:
        return None
    others = _without(waves[apart], first)
    shares = np.array([strong, weak]) @ others.T / (np.sum(others**2, axis=1) + 1e-9)
    return round(float(shares.max() * (first @ first) / (first @ strong)), 2)


def _coherences(channels: Floats, pairs: tuple[Array, ...]) -> Array:
    """(2, bands, pairs): the mean phase differences in each band's strong bins, and in its weak."""
    window = np.hanning(FRAME_SAMPLES).astype(np.float32)
    frames = channels.reshape(len(channels), -1, FRAME_SAMPLES) * window
    spectra = np.fft.rfft(frames, norm="forward")[..., BINS]
    spectra = spectra.transpose(2, 1, 0).reshape(len(_BANDS_HZ), -1, len(frames))
    power = spectra.real**2 + spectra.imag**2
    phases = spectra / np.sqrt(power + FAINT_POWER * power.mean(axis=(0, 1)) + np.float32(1e-30))
    ranked = np.take_along_axis(phases, power.sum(axis=2, keepdims=True).argsort(axis=1), axis=1)
    weak, strong = np.split(ranked, [round(WEAK_SHARE * ranked.shape[1])], axis=1)
    products = np.array([each.transpose(0, 2, 1) @ each.conj() for each in (strong, weak)])
    powers = np.einsum("kbmm->k", products).real / (len(_BANDS_HZ) * len(frames)) + 1e-30
    return np.asarray(products[..., pairs[0], pairs[1]] / powers[:, None, None])


def _plane_waves(positions_m: Floats, pairs: tuple[Array, ...]) -> Array:
    """(places, bands, pairs)."""
    leads = np.vstack([leads_s(positions_m, AZIMUTHS_DEG, each) for each in ELEVATIONS_DEG])
    angles = 2 * np.pi * _BANDS_HZ[:, None] * (leads[:, pairs[0]] - leads[:, pairs[1]])[:, None]
    return np.asarray(np.cos(angles := angles.astype(np.float32)) + 1j * np.sin(angles))


def _flat(values: Array) -> Floats:
    """The last two axes as one, of real and imaginary parts."""
    flat = np.ascontiguousarray(values, np.complex64).reshape(*values.shape[:-2], -1)
    return flat.view(np.float32)


def _without(rows: Floats, direction: Floats) -> Floats:
    return np.asarray(
        rows - np.multiply.outer(rows @ direction / (direction @ direction + 1e-9), direction)
    )
