import numpy as np
import pytest
import soundfile

from voxpost.audio.files import read_mono
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.dictionary import load_dictionary, speech_dictionary
from voxpost_tools.dictionaries import excerpts, scores, training
from voxpost_tools.dictionaries.codes import mean_snr_db
from voxpost_tools.dictionaries.fixed import fourier
from voxpost_tools.dictionaries.learners import LEARNERS, Plan, learn
from voxpost_tools.main import main


def test_a_folder_becomes_a_model_and_its_card(synthetic_corpora, tmp_path, capsys):
    folder, out = synthetic_corpora / "speech", tmp_path / "mine.tflite"
    options = ["--atoms", "96", "--frame-samples", "48", "--sparsity", "4", "--rounds", "30"]
    assert main(["train", "dictionary", str(folder), "--out", str(out), *options]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.md", "mine.tflite"]
    assert "held out" in out.with_suffix(".md").read_text()
    frames = excerpts.loud_frames(read_mono(folder / "emodb/0.wav"), 48)
    assert (
        mean_snr_db(load_dictionary(out), frames, 4) > mean_snr_db(fourier(96, 48), frames, 4) + 1
    )
    assert main(["train", "dictionary", str(folder), "--out", str(out)]) == 1
    assert "exists" in capsys.readouterr().err


@pytest.mark.parametrize("method", LEARNERS)
def test_an_interrupted_run_ends_as_an_unbroken_one(method, rng, tmp_path, monkeypatch):
    frames, plan = rng.standard_normal((200, 32), np.float32), Plan(24, 16, 3, rounds=6)
    advanced = []

    class Interrupted(LEARNERS[method]):
        def advance(self, state, rng, done):
            advanced.append(done)
            if advanced == [0, 1, 2, 3, 4]:
                raise KeyboardInterrupt
            return super().advance(state, rng, done)

    monkeypatch.setattr(training, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        training.learn_resumably(Interrupted(frames, plan), tmp_path / "run.npz")
    resumed = training.learn_resumably(Interrupted(frames, plan), tmp_path / "run.npz")
    assert advanced == [0, 1, 2, 3, 4, 4, 5]
    assert resumed == pytest.approx(learn(method, frames, plan), abs=1e-5)
    training.learn_resumably(Interrupted(-frames, plan), tmp_path / "run.npz")
    assert advanced[7:] == list(range(6))


def test_the_pool_is_bounded_and_drawn_from_all_the_audio(tmp_path, monkeypatch):
    monkeypatch.setattr(excerpts, "POOL_BYTES", 1000 * 2 * 64)
    soundfile.write(tmp_path / "long.wav", np.repeat([0.5, -0.5], 40 * RATE), RATE)
    pool = excerpts.gather([tmp_path / "long.wav"], 32, speeds=1, seed=0)
    assert pool.shape == (1000, 64)
    assert np.mean(pool[:, 0] > 0) == pytest.approx(0.5, abs=0.06)


def test_silence_is_refused(tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    with pytest.raises(VoxpostError, match="silent"):
        excerpts.gather([tmp_path / "silence.wav"], 256, speeds=1, seed=0)


def test_the_shipped_dictionary_beats_fourier_on_unseen_speakers(corpus):
    leads_db = [
        mean_snr_db(speech_dictionary(), frames, 21) - mean_snr_db(fourier(1024, 256), frames, 21)
        for frames in scores.arctic_sets(corpus, 256).values()
    ]
    assert np.mean(leads_db) > 0.9


def test_a_bad_file_is_named_and_the_others_are_used(tmp_path, capsys):
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "good.wav", np.full(RATE, 0.5), RATE)
    assert len(excerpts.gather(sorted(tmp_path.iterdir()), 250, speeds=1, seed=0)) == 63
    assert "bad.wav" in capsys.readouterr().err


def test_a_silent_tenth_file_does_not_end_the_run(rng, tmp_path):
    for number in range(10):
        soundfile.write(tmp_path / f"{number}.wav", rng.normal(0, 0.1, 800) * (number < 9), RATE)
    options = ["--atoms", "16", "--frame-samples", "8", "--sparsity", "2", "--rounds", "1"]
    out = tmp_path / "mine.tflite"
    assert main(["train", "dictionary", str(tmp_path), "--out", str(out), *options]) == 0
    assert "the training files" in out.with_suffix(".md").read_text()
