"""The separation kernels against their definitions, written in numpy."""

import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels import mixture
from voxpost.kernels.mixture import TILE, Classes

TILES, CLASSES = 2, 3
BINS = TILES * TILE


def hermitian(rng, count, *shape):
    factor = rng.normal(size=(*shape, count, 3 * count, 2)) @ [1, 1j]
    return factor @ factor.conj().swapaxes(-1, -2) / (6 * count)


def packed(matrices):
    return np.ascontiguousarray(np.triu(matrices.real) - np.tril(matrices.imag, -1), "f")


def tiled(matrices):
    """From (classes, bins, microphones, microphones)."""
    by_tile = packed(matrices).reshape(CLASSES, TILES, TILE, *matrices.shape[-2:])
    return np.ascontiguousarray(np.moveaxis(by_tile, 2, -1))


def random_spectra(rng, frames, count):
    spectra = rng.normal(size=(frames, TILES, count, 2, TILE)).astype("f")
    x = (spectra[:, :, :, 0] + 1j * spectra[:, :, :, 1]).swapaxes(2, 3)
    return spectra, x.reshape(frames, BINS, count)


@pytest.mark.parametrize(("count", "frames", "retiring"), [(1, 3, 0), (4, 7, 2), (16, 19, 11)])
def test_a_round_is_one_of_expectation_maximisation(each_isa, rng, count, frames, retiring):
    spectra, x = random_spectra(rng, frames, count)
    covariances, settled = hermitian(rng, count, 2, CLASSES, BINS)
    priors = hermitian(rng, count, CLASSES, TILES)
    shares, guide = (rng.random((frames, CLASSES, size), "f") for size in (TILES, BINS))
    learning, keep = rng.random((frames, CLASSES), "f"), rng.random(CLASSES, "f")
    classes = Classes(packed(priors), tiled(settled), tiled(covariances))
    masks = mixture.fit_mixture(spectra, classes, shares, guide, learning, keep, retiring)

    distances = np.einsum("tfi,kfij,tfj->tkf", x.conj(), np.linalg.inv(covariances), x).real
    edged = np.pad(guide, [(0, 0), (0, 0), (1, 1)], "edge")
    around = 0.15 + edged[..., :-2] + guide + edged[..., 2:]
    odds = np.sqrt(around / distances**count / np.linalg.det(covariances).real)
    odds *= shares.repeat(TILE, axis=2)
    np.testing.assert_allclose(masks, odds / odds.sum(axis=1, keepdims=True), atol=0.03)
    weights = masks * count * learning[..., None] / distances
    products = weights[..., None, None] * (x[..., None] * x[:, :, None].conj())[:, None]
    total = settled + priors.repeat(TILE, axis=1) + products.sum(axis=0)
    total /= np.einsum("kfii->kf", total)[..., None, None] / count
    np.testing.assert_allclose(classes.covariances, tiled(total), atol=1e-3)
    if retiring:
        settled = keep[:, None, None, None] * settled + products[:retiring].sum(axis=0)
    np.testing.assert_allclose(classes.settled, tiled(settled), atol=1e-3)


@pytest.mark.parametrize("count", [1, 4, 16])
def test_the_filter_is_the_multichannel_wiener_filter(each_isa, rng, count):
    (spectra, x), covariances = random_spectra(rng, 3, count), hermitian(rng, count, CLASSES, BINS)
    variances = 0.05 + rng.random((3, CLASSES, BINS), "f")
    found = mixture.wiener_filter(spectra, tiled(covariances), variances)
    each = variances[..., None, None] * covariances
    expected = each @ np.linalg.solve(each.sum(axis=1), x[..., None])[:, None]
    np.testing.assert_allclose(found[..., :-1], expected[:, :-1, :, 0, 0].swapaxes(0, 1), atol=1e-3)
    assert not found[..., -1].any()


@pytest.mark.parametrize(("classes", "count", "bins"), [(8, 4, BINS), (3, 3, BINS), (3, 4, 9)])
def test_a_wrong_shape_never_reaches_the_kernel(rng, classes, count, bins):
    spectra, _ = random_spectra(rng, 2, 4)
    covariances = np.ones((classes, TILES, count, count, TILE), "f")
    with pytest.raises(VoxpostError):
        mixture.wiener_filter(spectra, covariances, np.ones((2, classes, bins), "f"))
