import sys

import pytest

from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.inference.model import Model
from voxpost.inference.probes import probe_error
from voxpost.selftest.suite import PROBE_TOLERANCE

MODELS = sorted(data_path("models").glob("*.tflite"))
SMALLEST = min(MODELS, key=lambda path: path.stat().st_size)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)
def test_each_shipped_model_gives_its_known_outputs_and_has_a_card(path):
    assert probe_error(Model(path)) < PROBE_TOLERANCE
    assert "## Rebuild" in path.with_suffix(".md").read_text()


def test_a_network_runs_while_a_profiler_keeps_its_frames():
    model, frames = Model(SMALLEST), []
    sys.setprofile(lambda frame, *_: frames.append(frame))
    try:
        assert model.network.input_shapes
    finally:
        sys.setprofile(None)
    assert probe_error(model) < PROBE_TOLERANCE


def test_a_model_of_another_kind_is_refused():
    with pytest.raises(VoxpostError, match="where a compass model is needed"):
        Model(SMALLEST, "compass")


def test_damage_is_refused_or_harmless(tmp_path, rng):
    content, sound, path = SMALLEST.read_bytes(), Model(SMALLEST), tmp_path / "m.tflite"
    refused = 0
    for place in [*rng.integers(len(content), size=60), *(-rng.integers(1, 300, size=120))]:
        damaged = bytearray(content)
        damaged[place] ^= 1 << int(rng.integers(8))
        path.write_bytes(damaged)
        try:
            model = Model(path)
            error = probe_error(model)
        except VoxpostError:
            refused += 1
        else:  # a zip's dates and attributes mean nothing
            assert (model.metadata, error) == (sound.metadata, probe_error(sound))
    assert refused >= 55


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_cut_model_is_refused(tmp_path, share):
    content = SMALLEST.read_bytes()
    (tmp_path / "m.tflite").write_bytes(content[: int(share * len(content))])
    with pytest.raises(VoxpostError, match=r"m\.tflite: is damaged"):
        Model(tmp_path / "m.tflite")


def test_dropped_parts_are_read_again_but_only_from_the_same_model(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(
        data_path("models", "screening.tflite").read_bytes()
    )
    model = Model(path)
    name = model.part_names[0]
    part_id = model.take_part(name).id
    model.drop_parts()
    assert model.take_part(name).id == part_id
    path.write_bytes(SMALLEST.read_bytes())
    model.drop_parts()
    with pytest.raises(VoxpostError, match="has changed since it was loaded"):
        model.take_part(name)
