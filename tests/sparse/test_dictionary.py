import numpy as np
import pytest

import voxpost
from voxpost.base.resources import data_path
from voxpost.inference.model import Model
from voxpost.sparse.dictionary import SHIPPED_NAME, load_dictionary, unit_rows


def test_the_atoms_are_what_the_model_synthesises():
    atoms = voxpost.speech_dictionary()
    assert (atoms.shape, atoms.dtype) == ((1024, 256), np.float32)
    assert np.linalg.norm(atoms, axis=1) == pytest.approx(1, abs=1e-5)
    (frame,) = Model(data_path("models", SHIPPED_NAME))(np.eye(1, 1024, 300, np.float32))
    assert unit_rows(frame)[0] @ atoms[300] > 0.99


def test_another_kind_of_model_is_refused():
    with pytest.raises(voxpost.VoxpostError, match="a dictionary model is needed"):
        load_dictionary(data_path("models", "denoiser.tflite"))
