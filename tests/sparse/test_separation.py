import numpy as np
import pytest

from voxpost.sparse.denoiser.separation import Separator
from voxpost.sparse.denoiser.spectra import CELLS


def comb(period):
    return (np.arange(CELLS) % period == period - 1).astype(np.float32)


def test_a_mixture_is_split_into_its_atoms():
    steady = np.linspace(1, 0.1, CELLS, dtype=np.float32)
    speech, noise = Separator([comb(5), comb(7)]).split((3 * comb(7) + 2 * steady)[None], steady)
    assert speech[0] == pytest.approx(3 * comb(7), abs=1e-3)
    assert noise[0] == pytest.approx(2 * steady, abs=1e-3)


def test_a_knock_is_known_the_second_time():
    separator, steady = Separator([comb(5)]), np.ones(CELLS, np.float32)
    knock = 9 * np.exp(-(((np.arange(CELLS) - 90) / 6) ** 2), dtype=np.float32)[None]
    first, second = (separator.split(knock, steady)[1] for _ in range(2))
    assert first.max() < 2
    assert second == pytest.approx(knock, abs=1e-3)
