import numpy as np
import pytest

from voxpost import SparseCoder, VoxpostError


def test_a_planted_code_is_recovered(rng):
    atoms = rng.normal(size=(200, 80))
    coder = SparseCoder(atoms)
    frames = coder.decode(np.array([[5, 150, 77]]), np.array([[4.0, -2.0, 1.0]]))
    indices, coefficients = coder.encode(frames, sparsity=5)
    assert indices[0, :3].tolist() == [5, 150, 77]
    assert coefficients[0] == pytest.approx([4, -2, 1, 0, 0], abs=1e-4)


def test_a_residual_energy_alone_may_take_any_number_of_atoms(rng):
    coder, frames = SparseCoder(rng.normal(size=(128, 64))), rng.normal(size=(10, 64))
    codes = coder.encode(frames, residual_energy=0.01)
    assert ((frames - coder.decode(*codes)) ** 2).sum(axis=1).max() <= 0.01


def test_threads_and_layout_do_not_change_the_codes(rng):
    coder, frames = SparseCoder(rng.normal(size=(70, 24))), rng.normal(size=(333, 24))
    energies = rng.uniform(0, 9, len(frames))
    alone = coder.encode(frames, 6, residual_energy=energies)
    shared = coder.encode(np.asfortranarray(frames), 6, residual_energy=energies, threads=3)
    assert np.array_equal(alone.indices, shared.indices)
    assert np.array_equal(alone.coefficients, shared.coefficients)


def test_a_replaced_atom_codes_like_a_new_dictionary(rng):
    atoms, frames = rng.normal(size=(70, 24)), rng.normal(size=(50, 24))
    coder = SparseCoder(atoms)
    atoms[37] = 3 * frames[0]
    coder.replace_atom(37, atoms[37])
    got, expected = coder.encode(frames, 5), SparseCoder(atoms).encode(frames, 5)
    assert got.indices[0, 0] == 37
    assert np.array_equal(got.indices, expected.indices)
    assert got.coefficients == pytest.approx(expected.coefficients, abs=1e-4)
    with pytest.raises(VoxpostError, match="does not fit"):
        coder.replace_atom(70, atoms[0])
