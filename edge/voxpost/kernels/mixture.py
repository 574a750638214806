"""Separation's work on every bin. src/mixture.h describes the layouts."""

from typing import NamedTuple

import numpy as np

from voxpost.base.arrays import Array, Floats
from voxpost.base.errors import VoxpostError
from voxpost.kernels import native
from voxpost.kernels.spatial import MAX_MICROPHONES, checked_pointer

TILE, MAX_CLASSES = 8, 7


class Classes(NamedTuple):
    """What the model knows of each class. Every array has a row for each, the background last."""

    priors: Floats
    settled: Floats
    covariances: Floats


def tile_spectra(bins: Array) -> Floats:
    """From the (microphones, frames, bins) of a real FFT."""
    bins = np.ascontiguousarray(bins, np.complex64)
    microphones, frames, count = bins.shape
    if count % TILE != 1:
        raise VoxpostError(f"{count} bins, less the last, do not make whole tiles")
    spectra = np.empty((frames, count // TILE, microphones, 2, TILE), np.float32)
    native.kernel("tile_spectra")(native.pointer(bins), *spectra.shape[:3], native.pointer(spectra))
    return spectra


def fit_mixture(
    spectra: Floats,
    classes: Classes,
    shares: Floats,
    guide: Floats,
    learning: Floats,
    keep: Floats,
    retiring: int,
) -> Floats:
    """Updates the classes' `settled` and `covariances`, and returns the masks."""
    frames, tiles, microphones, count = sizes = _sizes(spectra, classes.covariances)
    if not 0 <= retiring <= frames:
        raise VoxpostError(f"{retiring} of {frames} frames cannot retire")
    margined = np.empty((frames, count, TILE * tiles + 2), np.float32)
    margined[..., 1:-1], margined[..., 0], margined[..., -1] = guide, guide[..., 0], guide[..., -1]
    masks = np.empty((frames, count, TILE * tiles), np.float32)
    native.kernel("fit_mixture")(
        native.pointer(spectra),
        *sizes,
        checked_pointer(shares, frames, count, tiles),
        native.pointer(margined),
        checked_pointer(learning, frames, count),
        checked_pointer(classes.priors, count, tiles, microphones, microphones),
        checked_pointer(keep, count),
        retiring,
        checked_pointer(classes.settled, *classes.covariances.shape),
        native.pointer(classes.covariances),
        native.pointer(masks),
    )
    return masks


def wiener_filter(spectra: Floats, covariances: Floats, variances: Floats) -> Array:
    """(talkers, frames, bins): every class but the last, as the first microphone hears it."""
    frames, tiles, _, count = sizes = _sizes(spectra, covariances)
    out = np.zeros((count - 1, frames, TILE * tiles + 1), np.complex64)
    native.kernel("wiener_filter")(
        native.pointer(spectra),
        *sizes,
        native.pointer(covariances),
        checked_pointer(variances, frames, count, TILE * tiles),
        native.pointer(out),
    )
    return out


def _sizes(spectra: Floats, covariances: Floats) -> tuple[int, int, int, int]:
    (frames, tiles, microphones), count = spectra.shape[:3], len(covariances)
    if not (1 <= microphones <= MAX_MICROPHONES and 2 <= count <= MAX_CLASSES):
        raise VoxpostError(f"cannot separate {count} classes with {microphones} microphones")
    checked_pointer(spectra, frames, tiles, microphones, 2, TILE)
    checked_pointer(covariances, count, tiles, microphones, microphones, TILE)
    return frames, tiles, microphones, count
