import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels.lasso import lasso
from voxpost.sparse.dictionary import unit_rows

pytestmark = pytest.mark.usefixtures("each_isa")


def test_orthonormal_atoms_give_soft_thresholding():
    assert lasso(np.eye(3), np.array([[2.0, -0.2, -1]]), 0.5).tolist() == [[1.5, 0, -0.5]]


@pytest.mark.parametrize(("count", "length"), [(5, 9), (43, 20), (128, 32)])
def test_the_answer_meets_the_conditions_for_a_minimum(rng, count, length):
    atoms, frames = unit_rows(rng.normal(size=(count, length))), rng.normal(size=(5, length))
    codes = lasso(atoms, frames, 0.4, tolerance=1e-3)
    slopes = (frames - codes @ atoms) @ atoms.T
    assert np.abs(slopes).max() < 0.401
    used = np.abs(codes) > 1e-3
    assert slopes[used] == pytest.approx(0.4 * np.sign(codes[used]), abs=1e-3)


@pytest.mark.parametrize(
    ("atoms", "frames"),
    [(np.eye(3), np.ones((1, 4))), (2 * np.eye(3), np.ones((1, 3))), (np.eye(1), [[np.nan]])],
)
def test_bad_input_is_refused(atoms, frames):
    with pytest.raises(VoxpostError):
        lasso(atoms, frames, 0.1)
