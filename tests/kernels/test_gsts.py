import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from voxpost.base.errors import VoxpostError
from voxpost.kernels.gsts import spectral_changes

POLES = np.linspace(0.97, 0.8, 8) * np.exp(1j * np.linspace(0.1, 2.8, 8))


def spectra(signal, window, size):
    steps = np.arange(len(signal))
    bands = [np.convolve(signal, (steps**3.0 * pole**steps).real)[: len(signal)] for pole in POLES]
    frames = sliding_window_view(np.array(bands), len(window), axis=1)[:, :: len(window) // 4]
    return (np.abs(np.fft.rfft(frames * window, size)) ** 2).transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("length", "size"), [(64, 128), (97, 512), (192, 256), (128, 128), (192, 1024), (300, 1024)]
)
def test_every_term_matches_the_formulas(each_isa, rng, length, size):
    signal, window = rng.standard_normal(4 * length + 3), np.hamming(length)
    power = spectra(signal, window, size)
    change, totals = np.diff(power, axis=0), power[:-1].sum(axis=2)
    unit = power / np.linalg.norm(power, axis=2, keepdims=True)

    found = spectral_changes(signal, window, POLES, 5, size, 1)

    np.testing.assert_allclose(found.absolute, np.abs(change).sum(axis=2) / totals, rtol=2e-3)
    np.testing.assert_allclose(found.euclidean, np.linalg.norm(change, axis=2) / totals, rtol=2e-3)
    np.testing.assert_allclose(found.cosine[1:], (unit[1:] * unit[:-1]).sum(axis=2)[1:], atol=2e-3)
    second = power[5:10]
    expected = 1 - second.min(axis=0).sum(axis=1) / second.max(axis=0).sum(axis=1)
    np.testing.assert_allclose(found.ranges[1], expected, rtol=1e-3)


@pytest.mark.parametrize("scale", [0, 1e-30, 1e30])
def test_silence_and_extreme_levels_stay_finite(each_isa, rng, scale):
    signal = scale * np.r_[np.zeros(300), rng.standard_normal(200), np.zeros(900)]
    found = spectral_changes(signal, np.hamming(96), POLES, 4, 128, 1)
    assert np.isfinite(found.ranges).all()
    assert np.isfinite(found.cosine).all()


@pytest.mark.parametrize(
    ("samples", "length", "bands", "span", "size"),
    [(90, 96, 8, 2, 128), (900, 200, 8, 2, 128), (900, 96, 7, 2, 128), (900, 96, 8, 99, 128),
     (900, 96, 8, 2, 192), (900, 8, 8, 2, 128)],
)  # fmt: skip
def test_shapes_that_would_overrun_are_refused(samples, length, bands, span, size):
    with pytest.raises(VoxpostError):
        spectral_changes(np.ones(samples), np.ones(length), POLES[:bands], span, size, 1)
