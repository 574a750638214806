"""The direction kernels against their definitions, written in numpy."""

import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels import native, spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, CUES, SNAPSHOTS, STEERED

COUNTS = [2, 7, 9, 16]


def as_complex(snapshots):
    return snapshots[:, :, 0] + 1j * snapshots[:, :, 1]


def random_hermitian(rng, count):
    factor = rng.normal(size=(BANDS, count, 3 * count, 2)) @ [1, 1j]
    return factor @ factor.conj().transpose(0, 2, 1) / (6 * count)


def described(rng, count, scale=1.0):
    snapshots, power = spatial.ArraySpectra(count)(scale * rng.normal(size=(1536, count)))
    inverse = random_hermitian(rng, count)
    bins, room = spatial.BinCues(count), np.ones((8, BANDS), "f")
    bins.restart(room[0])
    power = power[:SNAPSHOTS].reshape(-1, BINS_PER_BAND, BANDS)
    bins.describe(snapshots, power, spatial.pack_covariance(inverse), room, np.ones(count, "f"))
    return as_complex(snapshots), inverse, bins


@pytest.mark.parametrize("count", [1, *COUNTS])
def test_spectra_are_a_short_time_fourier_transform(each_isa, rng, count):
    samples = rng.normal(size=(2 * 1536, count))
    transform = spatial.ArraySpectra(count)
    transform(samples[:1536])
    snapshots, power = transform(samples[1536:])
    frames = np.stack([samples[start : start + 512] for start in range(1280, 2816, 256)])
    bins = np.fft.rfft(frames * np.hanning(513)[:-1, None], axis=1)[:, :256]
    bins[:, :2] = 0
    expected = bins.reshape(6, BANDS, BINS_PER_BAND, count).transpose(0, 2, 3, 1)
    np.testing.assert_allclose(as_complex(snapshots), expected.reshape(-1, count, BANDS), atol=1e-3)
    band_power = np.mean(np.abs(expected) ** 2, axis=(0, 1, 2))
    np.testing.assert_allclose(power[-1], band_power, rtol=1e-4)


@pytest.mark.parametrize("count", COUNTS)
def test_covariance_is_the_weighted_outer_product(each_isa, rng, count):
    snapshots = rng.normal(size=(SNAPSHOTS, count, 2, BANDS)).astype("f")
    weights = rng.random((SNAPSHOTS, BANDS), "f")
    x = as_complex(snapshots)
    packed = spatial.band_covariance(snapshots, weights)
    expected = np.einsum("sb,sib,sjb->bij", weights, x, x.conj())
    np.testing.assert_allclose(spatial.unpack_covariance(packed), expected, atol=1e-4)
    np.testing.assert_allclose(spatial.pack_covariance(expected), packed, atol=1e-4)


@pytest.mark.parametrize("count", COUNTS)
def test_bins_are_whitened_and_normalised(each_isa, rng, count):
    x, inverse, bins = described(rng, count)
    x, y = x[..., 1:], np.einsum("bij,sjb->sib", inverse, x)[..., 1:]
    y /= np.sqrt(np.sum(x.conj() * y, axis=1, keepdims=True).real)
    np.testing.assert_allclose(as_complex(bins.whitened)[..., 1:], y, atol=1e-4)
    np.testing.assert_allclose(as_complex(bins.phases)[..., 1:], x / np.abs(x), atol=1e-4)


@pytest.mark.parametrize("scale", [0, 1e-12, 1e-3, 6e4])
def test_cues_are_bounded_and_the_same_on_every_instruction_set(each_isa, scale):
    cues = described(np.random.default_rng(1), 5, scale)[2].cues
    with native.using_isa("plain"):
        plain = described(np.random.default_rng(1), 5, scale)[2].cues
    assert np.abs(cues).max() <= 2.01
    np.testing.assert_allclose(cues, plain, atol=0.02)


def test_weights_are_the_same_on_every_instruction_set(each_isa, rng):
    """The training tests hold them against the network that was trained."""
    cues = rng.normal(size=(SNAPSHOTS, CUES, BANDS)).astype("f")
    layers = rng.normal(0, 0.2, spatial.MASK_SIZE).astype("f")
    with native.using_isa("plain"):
        plain = spatial.bin_masks(cues, layers)
    assert plain.std() > 0.01
    np.testing.assert_allclose(spatial.bin_masks(cues, layers), plain, rtol=1e-3)


@pytest.mark.parametrize("count", [1, 3, 16])
def test_tone_rows_tell_a_steady_tone_from_one_that_slides(each_isa, rng, count):
    steady_bin, sliding_bin, noise_bin = 32, 64, 200
    time_s = np.arange(3 * 1536)[:, None] / 16000
    cycles = 1000 * time_s, 2000 * time_s + 40 * (time_s - 0.2) ** 2 / 2
    samples = sum(np.sin(2 * np.pi * each + rng.uniform(0, 6, count)) for each in cycles)
    transform = spatial.ArraySpectra(count)
    hops = np.split(samples + rng.normal(0, 0.01, samples.shape), 3)
    _, last, now = (transform(hop)[0] for hop in hops)
    rows = spatial.tone_rows(now, last).reshape(3, BINS_PER_BAND, BANDS)
    by_bin = rows.transpose(2, 1, 0).reshape(-1, 3)
    turn = 2 * np.pi * (40 * 0.096) * 0.016  # hertz gained in a hop, over a frame's step
    np.testing.assert_allclose(by_bin[steady_bin], [1, 1, 0], atol=0.01)
    np.testing.assert_allclose(by_bin[sliding_bin], [1, np.cos(turn), np.sin(turn)], atol=0.03)
    assert by_bin[noise_bin:, 0].mean() < 0.3


@pytest.mark.parametrize("count", COUNTS)
def test_coherence_rows_are_means_over_pairs(each_isa, rng, count):
    def coherences(matrix):
        sizes = np.sqrt(np.einsum("bii->bi", matrix).real)
        return (matrix / sizes[:, None] / sizes[..., None])[:, *np.triu_indices(count, 1)]

    matrices = [random_hermitian(rng, count) for _ in range(2)]
    hop, room = map(coherences, matrices)
    expected = np.mean([1 - abs(hop) ** 2, 1 - abs(room) ** 2, abs(hop - room) ** 2], axis=2)
    found = spatial.coherence_rows(*map(spatial.pack_covariance, matrices))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_one_microphone_has_no_coherence(each_isa):
    assert (spatial.coherence_rows(*np.ones((2, 1, 1, BANDS), "f")) == 1).all()


@pytest.mark.parametrize("count", [2, 5, 16])
def test_maps_are_steered_responses(each_isa, rng, count):
    leads_s, bands_hz = rng.normal(0, 1e-4, (8, count)), np.linspace(150, 7500, 60)
    matrices = [random_hermitian(rng, count) for _ in range(4)]
    response = (rng.uniform(0.5, 2, count) * np.exp(1j * rng.normal(size=count))).astype("F")
    packed = np.stack([spatial.pack_covariance(matrix) for matrix in matrices])
    maps = spatial.steer(spatial.steering_table(leads_s, bands_hz), packed, response).reshape(9, -1)

    waves = np.exp(2j * np.pi * bands_hz[:, None, None] * np.vstack([leads_s, -leads_s]))

    def terms(kind, gains):
        return (
            (waves * gains).conj()[..., None]
            * matrices[kind][STEERED, None]
            * (waves * gains)[:, :, None]
        )

    white, alike, norm = (terms(kind, response).sum(axis=(2, 3)).real for kind in (0, 1, 3))
    gcc, raw = (np.triu(terms(2, gains), 1) for gains in (response / abs(response), 1))
    expected = [
        *np.add.reduceat(white / norm, [0, 9, 26]),
        np.sum(alike / norm, axis=0),
        *np.add.reduceat(gcc.sum(axis=(2, 3)).real, [0, 9, 26]),
        raw.sum(axis=(0, 2, 3)).real,
        np.abs(raw.sum(axis=0)).sum(axis=(1, 2)),
    ]
    np.testing.assert_allclose(maps, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: spatial.ArraySpectra(17),
        lambda: spatial.BinCues(1),
        lambda: spatial.band_covariance(np.zeros((23, 4, 2, BANDS), "f")),
        lambda: spatial.band_covariance(np.zeros((SNAPSHOTS, 4, 2, BANDS))),
        lambda: spatial.bin_masks(np.zeros((SNAPSHOTS, CUES, BANDS), "f"), np.zeros(9, "f")),
        lambda: spatial.tone_rows(*(np.zeros((SNAPSHOTS, n, 2, BANDS), "f") for n in (4, 3))),
        lambda: spatial.coherence_rows(*(np.zeros((n, n, BANDS), "f") for n in (4, 3))),
        lambda: spatial.steer(
            np.zeros((1, 60, 3, 2, 8), "f"), np.zeros((4, 4, 4, BANDS), "f"), np.ones(4, "F")
        ),
    ],
)
def test_a_wrong_shape_never_reaches_the_kernel(call):
    with pytest.raises(VoxpostError):
        call()
