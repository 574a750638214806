"""The training commands, at a size that proves the path and not the model."""

import numpy as np
import pytest
import soundfile

from tests.direction.scenes import SQUARE, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray
from voxpost.direction import speech
from voxpost.direction.listener import Models
from voxpost.direction.locator import Locator
from voxpost.direction.stage import DirectionOptions
from voxpost.errors import VoxpostError
from voxpost.inference import Model
from voxpost.kernels.spatial import WEIGHER_SIZE
from voxpost.timing import RATE
from voxpost_tools.direction.evaluation.cases import labelled_files
from voxpost_tools.direction.examples import Setting
from voxpost_tools.direction.weigher import train_weigher
from voxpost_tools.main import main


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
    assert "recordings kept out of training" in capsys.readouterr().out
    assert "--array" in out.with_suffix(".md").read_text()
    assert Locator(MicrophoneArray(SQUARE), DirectionOptions(model=out))([with_hiss(talk(9))])
    assert train("direction", corpus, out) == 1  # it replaces nothing unasked


def test_the_detector_exports_what_the_runtime_feeds(corpus, tmp_path):
    out = tmp_path / "detector.tflite"
    assert train("detector", corpus, out) == 0
    shapes = Model(out, speech.KIND).network.input_shapes
    assert shapes == Models().speech.network.input_shapes


def test_the_weigher_fits_the_kernel(corpus):
    layers = train_weigher(Setting(corpus), 12, 1)
    assert layers.shape == (WEIGHER_SIZE,)
    assert np.isfinite(layers).all()


def test_recordings_need_their_array(tmp_path, capsys):
    assert train("direction", tmp_path, tmp_path / "a.tflite", "--recordings", tmp_path) == 1
    assert "--board or --array" in capsys.readouterr().err


def test_a_label_must_be_a_number(tmp_path):
    (tmp_path / "truth.csv").write_text("file,azimuth_deg\na.wav,NaN\n")
    with pytest.raises(VoxpostError, match="a number"):
        labelled_files(tmp_path)
