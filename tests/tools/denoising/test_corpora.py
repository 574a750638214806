import shutil
from itertools import islice

import numpy as np
import pytest
import soundfile

from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import LOOKAHEAD_FRAMES, learned_atoms, load_model
from voxpost_tools.denoising import corpora, examples
from voxpost_tools.denoising.atoms import learn_atoms
from voxpost_tools.parallel import workers
from voxpost_tools.simulation import folders, voices

pytestmark = pytest.mark.native


@pytest.fixture
def gather(synthetic_corpora, tmp_path):
    data = shutil.copytree(synthetic_corpora, tmp_path / "data")
    (data / folders.OPEN_CLIPS).write_text("clip,class\n1-1-A,0\n1-3-A,5\n1-4-A,6\n1-5-A,23\n")

    def run(speech=(), noise=()):
        (scratch := tmp_path / f"scratch{len(list(tmp_path.iterdir()))}").mkdir()
        return corpora.gather(data, speech, noise, scratch)

    return run


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.05 * samples, rate)


def added(more, fewer):
    return sum(map(len, more.groups)) - sum(map(len, fewer.groups))


def test_only_clean_speech_of_speakers_who_are_not_held_out_is_taken(gather, tmp_path, rng):
    talk = np.pad(voices.speech(rng, 1), RATE // 4) + rng.normal(0, 1e-3, 3 * RATE // 2)
    write(tmp_path / "talk/a/b/1-2-0003.flac", talk)
    write(tmp_path / "talk/Anna/ONE.WAV", np.stack([talk, talk], axis=1), 22050)
    write(tmp_path / "talk/Anna/noisy.wav", talk + rng.normal(0, 0.1, len(talk)))
    for unread in ("a/103-2-0003.flac", "Anna/._ONE.WAV", "notes.txt"):
        (tmp_path / "talk" / unread).write_text("not audio")
    assert added(gather(speech=[tmp_path / "talk"]).speech, gather().speech) == 2


def test_only_open_clips_of_classes_that_are_not_held_out_are_taken(gather, tmp_path, rng):
    for name in ("1-1-A-0.wav", "kettle.flac"):
        write(tmp_path / "noise" / name, rng.normal(size=RATE))
    write(tmp_path / "noise/silent.wav", np.zeros(RATE))
    for unread in ("1-2-A-0.wav", "1-3-A-5.wav", "1-4-A-6.wav", "1-5-A-23.wav"):
        (tmp_path / "noise" / unread).write_text("not audio")
    assert added(gather(noise=[tmp_path / "noise"]).noise, gather().noise) == 2
    assert folders.credited([tmp_path / "noise"]) == ["esc50"]


def test_a_folder_without_audio_is_refused(gather, tmp_path):
    with pytest.raises(VoxpostError, match="absent: is not a folder with audio"):
        gather(noise=[tmp_path / "absent"])


def test_atoms_do_not_depend_on_the_workers(gather):
    material = gather()
    alone = learn_atoms(material, 2, seed=0)
    with workers(2):
        np.testing.assert_equal(learn_atoms(material, 2, seed=0), alone)


def test_a_lane_goes_through_its_scene_in_order(gather, rng):
    scenes = examples.endless_scenes(gather(), learned_atoms(load_model()), rng)
    stream = examples.batches(scenes, rng)
    (first, truths), *_, (second, _) = islice(stream, examples.STEP_BATCHES + 1)
    assert all(np.isfinite(part).all() for part in (*first, *truths))
    going_on = (first[0][:, -LOOKAHEAD_FRAMES:] == second[0][:, :LOOKAHEAD_FRAMES]).all((1, 2, 3))
    assert going_on.mean() > 0.5  # the others have come to a new scene
    assert second[2][going_on].all()
