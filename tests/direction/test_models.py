import numpy as np
import pytest

from tests.direction.scenes import SQUARE, heard, with_hiss
from voxpost.audio.files import read_mono
from voxpost.audio.geometry import MicrophoneArray, degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction import network
from voxpost.direction.locator import Locator
from voxpost.inference.model import Model


@pytest.mark.native
def test_a_recording_may_start_with_speech_over_clatter(corpus):
    clatter = read_mono(corpus / "noise/speech_commands/dishes.flac")
    locate = Locator(MicrophoneArray(SQUARE))
    for seed, path in enumerate(sorted((corpus / "speech/arctic/bdl").glob("*.flac"))[:6]):
        words = read_mono(path)
        words = words[np.argmax(np.abs(words) > words.std()) :][: 2 * RATE]
        scene = heard(words, 60, seed=seed)
        scene += 0.35 * heard(clatter[seed * RATE :][: len(words)], 250, seed=seed)
        assert degrees_apart(locate([with_hiss(scene)]).azimuth_deg, 60) < 10


@pytest.mark.parametrize("step", [-1, 1])
def test_a_model_for_other_inputs_is_refused_by_name(step):
    model = Model(network.shipped_path())
    model.metadata["planes"] = network.PLANES_VERSION + step
    with pytest.raises(VoxpostError, match=r"direction\.tflite: .* train it again"):
        network.DirectionNetwork(model)
