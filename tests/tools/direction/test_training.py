"""The training commands, at a size that proves the path and not the model."""

import numpy as np
import pytest
import soundfile

from tests.direction.scenes import SQUARE, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.direction import vad
from voxpost.direction.estimator import DirectionModels
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionOptions
from voxpost.inference.model import Model
from voxpost.kernels import spatial
from voxpost_tools.direction.evaluation.cases import labelled_files
from voxpost_tools.direction.examples import SceneOptions
from voxpost_tools.direction.mask_examples import TURNS_DEG
from voxpost_tools.direction.mask_network import TrainableMask, peak_offset_deg, train_mask_network
from voxpost_tools.main import main
from voxpost_tools.simulation.sources import Sources


def train(what, corpus, out, *options):
    size = ["--scenes", 24, "--epochs", 1, "--jobs", 1]
    return main(
        [str(word) for word in ("train", what, "--data", corpus, "--out", out, *size, *options)]
    )


def test_a_model_for_ones_own_array_and_recordings_runs(corpus, tmp_path, capsys):
    (array := tmp_path / "square.toml").write_text(f"microphones = {SQUARE.tolist()}")
    bearings = range(0, 360, 60)
    for at in bearings:
        soundfile.write(tmp_path / f"{at}.wav", with_hiss(talk(at)), RATE)
    (tmp_path / "truth.csv").write_text(
        "file,azimuth_deg\n" + "".join(f"{at}.wav,{at}\n" for at in bearings)
    )
    out = tmp_path / "mine.tflite"
    assert train("direction", corpus, out, "--array", array, "--recordings", tmp_path) == 0
    scores = capsys.readouterr().out
    assert scores.count("recordings kept out of training") == 2
    assert scores.count("the shipped model") == 2
    assert "--array" in out.with_suffix(".md").read_text()
    assert Locator(MicrophoneArray(SQUARE), DirectionOptions(model=out))([with_hiss(talk(9))])
    assert train("direction", corpus, out) == 1  # it replaces nothing unasked


def test_the_detector_exports_what_the_runtime_feeds(corpus, tmp_path):
    out = tmp_path / "detector.tflite"
    assert train("detector", corpus, out) == 0
    shapes = Model(out, vad.KIND).network.input_shapes
    assert shapes == DirectionModels().vad.network.input_shapes


def test_the_mask_network_trains(corpus):
    layers = train_mask_network(SceneOptions(Sources(corpus)), 12, 1).layers
    assert layers.shape == (spatial.MASK_SIZE,)
    assert np.isfinite(layers).all()


@pytest.mark.parametrize("scale", [1e-6, 1, 1e3])
@pytest.mark.parametrize("peak_deg", [0, 0.5, -1])
def test_the_mask_networks_loss_finds_the_peak_at_any_scale(peak_deg, scale):
    beam = scale * np.exp(-(((np.array([0, *TURNS_DEG]) - peak_deg) / 30) ** 2))
    offset_deg = peak_offset_deg((beam[1:] - beam[0]).astype("f"))
    assert float(offset_deg) == pytest.approx(abs(peak_deg), rel=0.1)


def test_the_kernel_computes_the_mask_network_that_is_trained(rng):
    network = TrainableMask()
    network.model.set_weights([rng.normal(0, 0.2, w.shape) for w in network.model.get_weights()])
    cues = rng.normal(size=(spatial.SNAPSHOTS, spatial.CUES, spatial.BANDS)).astype("f")
    trained = network.model(cues.transpose(0, 2, 1).reshape(1, *network.model.input_shape[1:]))
    expected = np.reshape(trained, (spatial.SNAPSHOTS, spatial.BANDS, 2)).transpose(2, 0, 1)
    np.testing.assert_allclose(spatial.bin_masks(cues, network.flattened()), expected, rtol=1e-3)


def test_recordings_need_their_array(tmp_path, capsys):
    assert train("direction", tmp_path, tmp_path / "a.tflite", "--recordings", tmp_path) == 1
    assert "--board or --array" in capsys.readouterr().err


def test_a_label_must_be_a_number(tmp_path):
    (tmp_path / "truth.csv").write_text("file,azimuth_deg\na.wav,NaN\n")
    with pytest.raises(VoxpostError, match="a number"):
        labelled_files(tmp_path)
