import numpy as np
import pytest

from voxpost.sparse.denoiser.separation import Atoms, Separator
from voxpost.sparse.denoiser.spectra import CELLS
from voxpost.sparse.dictionary import unit_rows


def comb(period):
    return (np.arange(CELLS) % period == period - 1).astype(np.float32)


def hump(cell):
    return np.exp(-(((np.arange(CELLS) - cell) / 6) ** 2), dtype=np.float32)


@pytest.fixture
def separator():
    return Separator(Atoms(unit_rows(np.array([comb(5), comb(7)])), unit_rows(hump(140)[None])))


def test_a_mixture_is_split_into_its_atoms(separator):
    steady = np.linspace(1, 0.1, CELLS, dtype=np.float32)
    frame = 3 * comb(7) + 2 * steady + 4 * hump(140)
    speech, noise, codes = separator.split(frame[None], steady)
    assert speech[0] == pytest.approx(3 * comb(7), abs=1e-3)
    assert noise[0] == pytest.approx(2 * steady + 4 * hump(140), abs=1e-3)
    norms = np.linalg.norm([4 * hump(140), 0 * comb(5), 3 * comb(7)], axis=1)
    assert codes[0] == pytest.approx(norms / np.linalg.norm(frame), abs=1e-3)


def test_an_unknown_knock_is_known_the_second_time(separator):
    knock, steady = 9 * hump(90)[None], np.ones(CELLS, np.float32)
    first, second = (separator.split(knock, steady)[1] for _ in range(2))
    assert first.max() < 2
    assert second == pytest.approx(knock, abs=1e-3)
