"""The direction kernels against their definitions, written in numpy."""

import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels import native, spatial
from voxpost.kernels.spatial import BANDS, BINS_PER_BAND, CUES, SNAPSHOTS, STEERED
from voxpost.kernels.window import HopWindow

COUNTS = [2, 7, 9, 16]


def as_complex(snapshots):
    return snapshots[:, :, 0] + 1j * snapshots[:, :, 1]


def random_hermitian(rng, count):
    factor = rng.normal(size=(BANDS, count, 3 * count, 2)) @ [1, 1j]
    return factor @ factor.conj().transpose(0, 2, 1) / (6 * count)


def vad_features(count, **given):
    rows = np.ones((6, BINS_PER_BAND, BANDS), "f")
    usual = {
        "snapshots": tuple(np.ones((2, SNAPSHOTS, count, 2, BANDS), "f")),
        "power": rows,
        "levels": tuple(rows[:3]),
        "covariances": tuple(np.ones((2, count, count, BANDS), "f")),
        "peak": 0.0,
    }
    return spatial.vad_features(**usual | given)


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
    rows = vad_features(count, snapshots=(now, last))[24:36].reshape(3, BINS_PER_BAND, BANDS)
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
    found = vad_features(count, covariances=tuple(map(spatial.pack_covariance, matrices)))
    np.testing.assert_allclose(found[36:39], np.log(expected + 0.003) / 3, atol=1e-4)
    np.testing.assert_allclose(found[39], 2 / count)


def test_one_microphone_has_no_coherence(each_isa):
    np.testing.assert_allclose(vad_features(1)[36:39], np.log(1.003) / 3, atol=1e-5)


def test_level_rows_are_contrasts_within_a_range_of_the_peak(each_isa, rng):
    levels = rng.normal(-3, 5, (3, BINS_PER_BAND, BANDS)).astype("f")
    power = np.exp(rng.normal(-3, 5, (6, BINS_PER_BAND, BANDS))).astype("f")
    found = vad_features(2, power=power, levels=tuple(levels), peak=2.0)[:24]
    thirds = np.log((power[::2] + power[1::2]) / 2)
    now, last, room, *thirds = np.maximum(np.vstack([levels, thirds]) - 2 + 6.5, -6.5)
    expected = [now / 4, (now - room) / 4, (now - last) / 3, *((t - now) / 2 for t in thirds)]
    np.testing.assert_allclose(found, np.vstack(expected).clip(-2, 2), atol=1e-4)


def test_maps_are_summed_centred_and_scaled_by_their_wholes(each_isa, rng):
    steered, order = rng.normal(size=(9, 2, 16)).astype("f"), rng.permutation(32).astype("i")
    maps, peaks = spatial.scale_maps(steered, order)
    parts = [0, 1, 2], [4, 5, 6], [7], [3], [8], [0], [1], [4], [5]
    expected = np.array([steered.reshape(9, -1)[each].sum(axis=0)[order] for each in parts])
    expected -= expected.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(peaks, expected.max(axis=1), atol=1e-5)
    expected /= expected.max(axis=1)[[0, 1, 2, 3, 4, 0, 0, 1, 1], None]
    np.testing.assert_allclose(maps, expected.clip(-1.5, 1.5), atol=1e-5)


@pytest.mark.parametrize("count", [2, 7, 16])
def test_a_window_sums_its_latest_hops_with_or_without_a_talker(each_isa, rng, count):
    window, usable = HopWindow(count), (np.arange(BANDS) > 2).astype("f")
    snapshots = rng.normal(0, 0.3, (8, 2, SNAPSHOTS, count, 2, BANDS)).astype("f")
    masks = rng.random((8, 2, SNAPSHOTS, BANDS), "f")
    for hop, mask in zip(snapshots, masks, strict=True):
        window.add(*hop, mask, usable)
    inverse, wave = random_hermitian(rng, count), np.exp(1j * rng.uniform(0, 7, (count, BANDS)))
    packed = spatial.pack_covariance(inverse)
    window.cancel(3, wave, packed, afresh=True)
    x = snapshots[-3:, ..., 0, :] + 1j * snapshots[-3:, ..., 1, :]
    cosines = abs((x[:, :1] * wave.conj()).sum(axis=3)) ** 2
    cosines /= np.einsum("ib,bij,jb->b", wave.conj(), inverse, wave).real
    for residue, share in ((False, 1), (True, np.maximum(1 - cosines, 1e-3) ** 2)):
        weights = masks[-3:] * usable * share
        each = (weights[..., None, :] * x).transpose(0, 1, 4, 3, 2) @ x.conj().transpose(
            0, 1, 4, 2, 3
        )
        masses = weights.sum(axis=(2, 3))
        alike = np.tensordot(1 / (masses[:, 0] + 0.3 * masses[:, 0].mean()), each[:, 0], 1)
        expected = each[:, 0].sum(axis=0), alike, each[:, 1].sum(axis=0), inverse
        found, totals = window.sums(3, packed, residue=residue)
        np.testing.assert_allclose(totals, masses.sum(axis=0), rtol=1e-4)
        for matrix, wanted in zip(found, map(spatial.pack_covariance, expected), strict=True):
            np.testing.assert_allclose(matrix, wanted, atol=1e-4 * abs(wanted).max())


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
        lambda: vad_features(4, snapshots=tuple(np.zeros((2, SNAPSHOTS, 3, 2, BANDS), "f"))),
        lambda: HopWindow(4).sums(7, np.zeros((4, 4, BANDS), "f"), residue=False),
        lambda: spatial.steer(
            np.zeros((1, 60, 3, 2, 8), "f"), np.zeros((4, 4, 4, BANDS), "f"), np.ones(4, "F")
        ),
    ],
)
def test_a_wrong_shape_never_reaches_the_kernel(call):
    with pytest.raises(VoxpostError):
        call()
