"""Direction models of this release and of others."""

from pathlib import Path

import numpy as np
import pytest

from tests.direction.scenes import RING, SQUARE, heard, talk, with_hiss
from voxpost.audio.files import read_mono
from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction import network
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionOptions
from voxpost.inference.model import Model
from voxpost_tools.simulation import noises

FIRST_RELEASE = Path(__file__).parent / "stored" / "planes_1.tflite"


def test_a_model_of_the_first_release_finds_a_talker_beside_a_fan(rng):
    scene = talk(40, RING) + heard(noises.fan(rng, 2 * RATE), 220, RING, seed=5)
    locate = Locator(MicrophoneArray(RING), DirectionOptions(model=FIRST_RELEASE))
    assert degrees_apart(locate([with_hiss(scene)]).azimuth_deg, 40) < 5


@pytest.mark.native
@pytest.mark.parametrize("model", [None, FIRST_RELEASE])
def test_a_recording_may_start_with_speech_over_clatter(corpus, model):
    clatter = read_mono(corpus / "noise/speech_commands/dishes.flac")
    locate = Locator(MicrophoneArray(SQUARE), DirectionOptions(model=model))
    for seed, path in enumerate(sorted((corpus / "speech/arctic/bdl").glob("*.flac"))[:6]):
        words = read_mono(path)
        words = words[np.argmax(np.abs(words) > words.std()) :][: 2 * RATE]
        scene = heard(words, 60, seed=seed)
        scene += 0.35 * heard(clatter[seed * RATE :][: len(words)], 250, seed=seed)
        assert degrees_apart(locate([with_hiss(scene)]).azimuth_deg, 60) < 10


def test_a_model_of_the_first_release_is_named_with_the_one_whose_mask_network_it_takes():
    migrated, shipped = DirectionModels(FIRST_RELEASE).direction, DirectionModels().direction
    assert migrated.id == f"{Model(FIRST_RELEASE).id}+{shipped.id}"
    np.testing.assert_array_equal(migrated.mask_network.layers, shipped.mask_network.layers)


def test_a_model_of_a_later_release_is_refused():
    model = Model(FIRST_RELEASE)
    model.metadata["planes"] = network.PLANES_VERSION + 1
    with pytest.raises(VoxpostError, match="later Voxpost"):
        network.DirectionNetwork(model)
