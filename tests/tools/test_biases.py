import numpy as np
import pytest

from voxpost.inference.model import Network
from voxpost_tools import export


def test_an_int8_dense_layer_without_a_bias_gets_one_of_zeros(rng):
    keras = pytest.importorskip("keras")
    model = keras.Sequential([keras.Input((8,), 1), keras.layers.Dense(5, use_bias=False)])
    samples = rng.normal(size=(50, 1, 1, 8)).astype(np.float32)
    network = Network(export.to_int8(model, samples))
    layers = network._interpreter._get_ops_details()
    (dense,) = (layer for layer in layers if layer["op_name"] == "FULLY_CONNECTED")
    assert min(dense["inputs"]) >= 0
    np.testing.assert_allclose(network(*samples[0])[0], model(samples[0][0]), atol=0.06)
