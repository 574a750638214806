"""The pursuit kernel on every instruction set, against a slow definition in float64."""

import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels.omp import MAX_ATOMS, PackedDictionary

pytestmark = pytest.mark.usefixtures("each_isa")


def encode(atoms, frames, sparsity, residual_energy=0.0, positive=False):
    return PackedDictionary(atoms).encode(frames, sparsity, residual_energy, positive)


def residual_energies(atoms, frames, indices, coefficients):
    rebuilt = np.einsum("nk,nkl->nl", coefficients.astype(float), atoms[indices].astype(float))
    return ((frames - rebuilt) ** 2).sum(axis=1)


def snr_db(atoms, frames, sparsity):
    errors = residual_energies(atoms, frames, *encode(atoms, frames, sparsity))
    return 10 * np.log10((frames.astype(float) ** 2).sum(axis=1) / np.maximum(errors, 1e-300))


def reference(atoms, frame, sparsity):
    """The chosen atoms and the residual energy, by explicit Gram-Schmidt."""
    atoms, frame, chosen = atoms.astype(float), frame.astype(float), []
    for _ in range(sparsity):
        norms = (atoms**2).sum(axis=1)
        chosen.append(np.argmax((atoms @ frame) ** 2 / np.maximum(norms, 1e-9)))
        unit = atoms[chosen[-1]] / np.sqrt(norms[chosen[-1]])
        frame, atoms = frame - unit * (unit @ frame), atoms - np.outer(atoms @ unit, unit)
    return chosen, frame @ frame


def cosines(count, length):
    return np.cos(np.pi * np.outer(np.arange(count), np.arange(length)) / count)


@pytest.mark.parametrize(
    ("count", "length", "frames", "sparsity"),
    [(1, 2, 1, 1), (7, 5, 3, 2), (65, 33, 17, 7), (130, 47, 5, 11), (256, 64, 18, 8)],
)
def test_it_chooses_the_atoms_that_the_definition_does(rng, count, length, frames, sparsity):
    atoms = rng.normal(size=(count, length)) * rng.uniform(0.1, 10, (count, 1))
    signals = rng.normal(size=(frames, length))
    indices, coefficients = encode(atoms, signals, sparsity)
    chosen, energies = zip(*(reference(atoms, frame, sparsity) for frame in signals), strict=True)
    assert np.array_equal(indices, chosen)
    got = residual_energies(atoms, signals, indices, coefficients)
    assert got == pytest.approx(energies, rel=1e-3)


def test_an_exact_fit_takes_no_more_atoms_even_with_duplicates_and_empty_atoms(rng):
    unique = rng.normal(size=(40, 64))
    atoms = np.concatenate([unique, np.zeros((3, 64)), unique, -unique])
    frame = np.array([[3.0, -2.0, 1.0]]) @ unique[[4, 17, 30]]
    indices, coefficients = encode(atoms, frame, 10)
    assert np.count_nonzero(coefficients) == 3
    assert np.abs(coefficients[0, :3]) == pytest.approx([3, 2, 1], rel=1e-4)
    assert residual_energies(atoms, frame, indices, coefficients) < 1e-9 * (frame**2).sum()


@pytest.mark.parametrize("overcomplete", [4, 16])
def test_a_coherent_dictionary_never_makes_a_frame_worse(rng, overcomplete):
    atoms = cosines(64 * overcomplete, 64)
    frames = np.cumsum(np.cumsum(rng.normal(size=(8, 64)), axis=1), axis=1)
    frames[4:] = np.sin(rng.uniform(0, 0.5, (4, 1)) * np.arange(64))
    by_sparsity = np.array([snr_db(atoms, frames, sparsity) for sparsity in (1, 4, 16, 64)])
    assert by_sparsity[0].min() > 0
    assert np.diff(by_sparsity, axis=0).min() > -0.5
    assert by_sparsity[-1].min() > 35


def test_long_codes_and_faint_residuals_lose_nothing_to_16_bits(rng):
    atoms = cosines(384, 96)
    assert snr_db(atoms, rng.normal(size=(3, 96)), 96).min() > 70
    atoms = rng.normal(size=(200, 48))
    frames = atoms[:4] + 3e-4 * rng.normal(size=(4, 48))
    got = residual_energies(atoms, frames, *encode(atoms, frames, 6))
    assert got == pytest.approx([reference(atoms, frame, 6)[1] for frame in frames], rel=0.02)


def test_a_frames_code_does_not_depend_on_its_neighbours(rng):
    atoms, frames = rng.normal(size=(70, 21)), rng.normal(size=(19, 21))
    frames[::4] = atoms[:5]
    targets = (frames**2).sum(axis=1) * rng.choice([0, 0.1, 0.6, 2], len(frames))
    alone = [encode(atoms, frames[[f]], 9, targets[f]) for f in range(len(frames))]
    for together, apart in zip(
        encode(atoms, frames, 9, targets), zip(*alone, strict=True), strict=True
    ):
        assert np.array_equal(together, np.concatenate(apart))


def test_nearly_equal_atoms_keep_the_residual_below_the_frame(rng):
    for spread in 10.0 ** np.arange(-7, 0):
        atoms = rng.normal(size=32) + spread * rng.normal(size=(100, 32))
        assert snr_db(atoms, rng.normal(size=(6, 32)), 32).min() > -1e-3


@pytest.mark.parametrize("gain", [1e-30, 1e-12, 32768, 1e25])
def test_level_changes_only_the_coefficients(rng, gain):
    atoms, frames = rng.normal(size=(90, 40)), rng.normal(size=(4, 40))
    indices, coefficients = encode(atoms, frames, 6)
    scaled_indices, scaled = encode(atoms, frames * gain, 6)
    assert np.array_equal(scaled_indices, indices)
    assert scaled / gain == pytest.approx(coefficients, rel=1e-3)


def test_silence_and_no_frames_give_empty_codes(rng):
    atoms = rng.normal(size=(20, 9))
    indices, coefficients = encode(atoms, np.zeros((3, 9)), 4)
    assert not indices.any() and not coefficients.any()
    assert encode(atoms, np.zeros((0, 9)), 4)[0].shape == (0, 4)


def test_it_stops_at_the_first_step_that_meets_the_residual_energy(rng):
    atoms, frames = rng.normal(size=(128, 32)), rng.normal(size=(4, 32))
    targets = (frames**2).sum(axis=1) * [2, 0.5, 0.1, 0.01]
    indices, coefficients = encode(atoms, frames, 32, targets)
    assert (residual_energies(atoms, frames, indices, coefficients) <= targets).all()
    used = np.count_nonzero(coefficients, axis=1)
    assert used[0] == 0
    for frame, count, target in zip(frames[1:], used[1:], targets[1:], strict=True):
        assert reference(atoms, frame, count - 1)[1] > target


def test_positive_pursuit_passes_over_atoms_that_point_away():
    indices, coefficients = encode(np.eye(4), np.array([[1.0, -5, 2, 0]]), 3, positive=True)
    assert indices.tolist() == [[2, 0, 0]]
    assert coefficients[0] == pytest.approx([2, 1, 0], rel=1e-4)


def test_random_sizes_stay_in_range_and_decode_to_the_sum(rng):
    for _ in range(25):
        count, length, frames, sparsity = rng.integers(1, [140, 40, 20, 50])
        atoms, signals = rng.normal(size=(count, length)), rng.normal(size=(frames, length))
        dictionary = PackedDictionary(atoms)
        indices, coefficients = dictionary.encode(signals, sparsity, 0.0, False)
        assert 0 <= indices.min() <= indices.max() < count
        errors = ((signals - dictionary.decode(indices, coefficients)) ** 2).sum(axis=1)
        expected = residual_energies(atoms, signals, indices, coefficients)
        assert errors == pytest.approx(expected, abs=1e-3)
        assert (errors < (signals**2).sum(axis=1)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": np.full((2, 4), np.nan)}, "NaN"),
        ({"frames": np.array([[0, 0, 0, -np.inf]])}, "infinite"),
        ({"frames": np.ones((2, 5))}, r"\(n, 4\)"),
        ({"frames": np.ones(4)}, r"\(n, 4\)"),
        ({"sparsity": 0}, "sparsity"),
        ({"sparsity": 2.5}, "sparsity"),
        ({"sparsity": 10**12}, "sparsity"),
        ({"residual_energy": np.nan}, "residual_energy"),
        ({"residual_energy": np.ones(3)}, "residual_energy"),
        ({"atoms": np.full((4, 4), np.nan)}, "NaN"),
        ({"atoms": 1j * np.eye(4)}, "complex"),
        ({"frames": np.ones((2, 4), complex)}, "complex"),
        ({"atoms": np.ones(4)}, "one atom a row"),
        ({"atoms": np.ones((MAX_ATOMS + 1, 4))}, "over the limit"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(VoxpostError, match=message):
        encode(**{"atoms": np.eye(4), "frames": np.ones((2, 4)), "sparsity": 2, **change})


@pytest.mark.parametrize("index", [np.int32(-1), np.int32(4), 2**32])
def test_decoding_refuses_an_index_outside_the_dictionary(index):
    with pytest.raises(VoxpostError, match="outside"):
        PackedDictionary(np.eye(4)).decode(np.array([[index]]), np.ones((1, 1)))
