from dataclasses import replace

import numpy as np
import pytest

from voxpost.sparse.dictionary import unit_rows
from voxpost_tools.dictionaries import emd
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.fixed import FIXED, dct
from voxpost_tools.dictionaries.learners import LEARNERS, Plan, learn
from voxpost_tools.dictionaries.learners.subspace import principal_rows
from voxpost_tools.dictionaries.learners.tsrd import cluster, seeds

PLAN = Plan(atoms=32, frame_samples=24, sparsity=2, rounds=40, penalty=0.15, variance_share=0.999)


@pytest.fixture(scope="module")
def planted():
    rng = np.random.default_rng(0)
    atoms = unit_rows(rng.normal(size=(PLAN.atoms, PLAN.frame_samples)))
    chosen = rng.random((1500, PLAN.atoms)).argsort()[:, : PLAN.sparsity]
    frames = np.einsum("nk,nkl->nl", rng.normal(size=chosen.shape), atoms[chosen])
    return atoms, (frames + rng.normal(0, 0.005, frames.shape)).astype(np.float32)


@pytest.mark.parametrize("method", LEARNERS)
def test_a_planted_dictionary_is_found(planted, method):
    truth, frames = planted
    # Each of the joined dictionaries has to find its share of the atoms by itself.
    plan = replace(PLAN, atoms=3 * PLAN.atoms, rounds=15) if method == "joined" else PLAN
    atoms = learn(method, frames, plan)
    assert atoms.shape == (plan.atoms, plan.frame_samples)
    assert np.linalg.norm(atoms, axis=1) == pytest.approx(1, abs=1e-4)
    assert np.mean(np.abs(truth @ atoms.T).max(axis=1) > 0.98) >= 0.8


@pytest.mark.parametrize("method", LEARNERS)
def test_fewer_frames_than_atoms_still_give_a_dictionary(planted, method):
    frames = planted[1][:10]
    assert mean_snr_db(learn(method, frames, replace(PLAN, rounds=4)), frames, 4) > 3


@pytest.mark.parametrize("name", FIXED)
def test_fixed_dictionaries_have_unit_atoms_and_code_a_tone(name):
    atoms = FIXED[name](257, 64)
    assert np.linalg.norm(atoms, axis=1) == pytest.approx(np.ones(257), abs=1e-5)
    assert mean_snr_db(atoms, np.sin(0.61 * np.arange(64) + 1)[None], 6) > 15


def test_the_complete_dct_is_orthonormal():
    assert dct(16, 16) @ dct(16, 16).T == pytest.approx(np.eye(16), abs=1e-5)


def test_principal_rows_span_a_planted_subspace(rng):
    frames = rng.normal(size=(500, 3)) @ np.eye(10)[[1, 4, 7]] + rng.normal(0, 0.01, (500, 10))
    reach = (principal_rows(frames, 0.97) ** 2).sum(axis=0)
    assert reach == pytest.approx(np.isin(np.arange(10), [1, 4, 7]).astype(float), abs=0.01)


def test_modes_are_clustered_by_coherence_whatever_their_sign(rng):
    truth = np.eye(16)[:4]
    modes = unit_rows(np.tile(np.vstack([truth, -truth]), (30, 1)) + rng.normal(0, 0.05, (240, 16)))
    centres = cluster(modes, modes[seeds(modes, 4)])
    assert np.abs(truth @ centres.T).max(axis=1).min() > 0.99


def test_emd_parts_two_tones_as_pyemd_does_whatever_shares_the_batch(rng):
    fast, slow = np.sin(0.8 * np.arange(256)), 2 * np.sin(0.1 * np.arange(256) + 1)
    batch = np.stack([rng.normal(0, 2, 256), fast + slow, np.zeros(256), np.arange(256.0)])
    modes, middle = emd.decompose(batch), slice(64, -64)
    assert modes[1, 0, middle] == pytest.approx(fast[middle], abs=0.1)
    assert modes[1, 1, middle] == pytest.approx(slow[middle], abs=0.3)
    assert modes[1, 0] == pytest.approx(emd.decompose(batch[1:2])[0, 0], abs=0.05)
    assert not modes[2:].any()
    theirs = pytest.importorskip("PyEMD").EMD(FIXE_H=emd.STEADY_SIFTS).emd(fast + slow)
    assert modes[1, 0, middle] == pytest.approx(theirs[0, middle], abs=0.05)
