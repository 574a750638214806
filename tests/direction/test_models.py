"""Direction models that users trained with another release."""

from pathlib import Path

import numpy as np
import pytest

from tests.direction.scenes import RING, heard, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.direction import network
from voxpost.direction.listener import Models
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionOptions
from voxpost.errors import VoxpostError
from voxpost.inference import Model
from voxpost.kernels import spatial
from voxpost.timing import RATE
from voxpost_tools.simulation import noises

FIRST_RELEASE = Path(__file__).parent / "stored" / "planes_1.tflite"


def test_a_model_of_the_first_release_finds_a_talker_beside_a_fan(rng):
    scene = talk(40, RING) + heard(noises.fan(rng, 2 * RATE), 220, RING, seed=5)
    locate = Locator(MicrophoneArray(RING), DirectionOptions(model=FIRST_RELEASE))
    assert degrees_apart(locate([with_hiss(scene)]).azimuth_deg, 40) < 5


def test_a_model_of_the_first_release_weighs_bins_as_it_was_trained_to(rng):
    stored = np.frombuffer(Model(FIRST_RELEASE).attachment(network.WEIGHER_NAME), "<f4")
    cues = rng.uniform(-1, 1, (spatial.SNAPSHOTS, spatial.CUES, spatial.BANDS)).astype("f")
    values = cues.transpose(0, 2, 1)
    for flat, units in zip(np.split(stored, [336, 472]), (16, 8, 2), strict=True):
        layer = flat.reshape(-1, units)
        out = values @ layer[:-1] + layer[-1]
        values = np.maximum(out, 0)
    weigher = Models(FIRST_RELEASE).direction.weigher
    expected = (out + np.hypot(out, 1)).transpose(2, 0, 1) ** 2
    np.testing.assert_allclose(spatial.bin_weights(cues, weigher.layers), expected, rtol=0.01)
    assert weigher.echo_share == 0


def test_a_model_of_a_later_release_is_refused():
    model = Model(FIRST_RELEASE)
    model.metadata["planes"] = network.PLANES_VERSION + 1
    with pytest.raises(VoxpostError, match="later Voxpost"):
        network.DirectionNetwork(model)
