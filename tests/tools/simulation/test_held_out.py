"""Each train command runs up to its fitting on corpora whose held-out files are not audio."""

import shutil
from contextlib import suppress

import pytest

from voxpost_tools.corpus import recordings
from voxpost_tools.main import main
from voxpost_tools.simulation import held_out, sources

#: Each trainer's options, the function that is given its examples, and the lists that it obeys.
TRAINERS = {
    "denoiser": ("--steps 1", "denoising.training.fit", "NOISES SPEAKERS"),
    "detector": ("--scenes 24", "direction.vad_network.TrainableVad.fit", "NOISES SPEAKERS"),
    "dictionary": ("--corpora", "dictionaries.training.learn_resumably", "SPEAKERS"),
    "direction": ("--scenes 24", "direction.resnet.fit_resnet", "NOISES SPEAKERS"),
    "finder": ("--sounds 1", "commands.train_finder.fit", "NOISES SPEAKERS"),
    "gate": ("--sounds 1", "commands.train_gate.fit", "NOISES SPEAKERS"),
    "voice": ("{data}/own.csv", "voice.ranges.healthy_ranges", "NOISES"),
}


class ExamplesMadeError(Exception):
    pass


def stop(*_, **__):
    raise ExamplesMadeError


@pytest.fixture
def makes_examples(synthetic_corpora, tmp_path, monkeypatch, capsys):
    data = shutil.copytree(synthetic_corpora, tmp_path / "data")
    (data / "rooms").mkdir()
    spoiled = list(filter(held_out.is_held_out, recordings(data, *sources.CORPORA)))
    assert {row.corpus for row in spoiled} >= {*sources.SPEECH_CORPORA, *sources.VOWEL_CORPORA}
    for row in spoiled:
        row.path.write_text("held out")
    # The screening model is cross-validated, so it learns from every speaker that it is given.
    vowels = [row for row in recordings(data, *sources.VOWEL_CORPORA) if row not in spoiled]
    own = [f"{r.path},{r.speaker},{r.columns['label']}" for r in vowels]
    (data / "own.csv").write_text("\n".join(["file,speaker,label", *own]))
    monkeypatch.setattr("voxpost_tools.direction.mask_network.TrainableMask.fit", lambda *_: None)
    monkeypatch.setattr("voxpost_tools.voice.gate_examples.BATCH", 60)
    for name in ("VOWELS", "OTHERS"):
        monkeypatch.setattr(f"voxpost_tools.voice.finder_training.{name}", 12)
    monkeypatch.setattr("voxpost_tools.voice.speakers.FEWEST_SPEAKERS", 1)

    def run(trainer):
        options, fitting, _ = TRAINERS[trainer]
        monkeypatch.setattr(f"voxpost_tools.{fitting}", stop)
        common = ["--data", str(data), "--out", str(tmp_path / "x.tflite"), "--jobs", "1"]
        try:
            with suppress(sources.soundfile.LibsndfileError):
                main(["train", trainer, *options.format(data=data).split(), *common])
        except ExamplesMadeError:
            return str(data) not in capsys.readouterr().err
        return False

    return run


@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_trainer_opens_held_out_data(makes_examples, trainer):
    assert makes_examples(trainer)


@pytest.mark.parametrize(
    ("trainer", "forgotten"),
    [(trainer, name) for trainer, (*_, names) in TRAINERS.items() for name in names.split()],
)
def test_a_leak_would_be_noticed(makes_examples, monkeypatch, trainer, forgotten):
    monkeypatch.setattr(held_out, forgotten, ())
    assert not makes_examples(trainer)


def test_a_leak_of_vowels_would_be_noticed(makes_examples, monkeypatch):
    def all_but_vowels(row):
        return held_out.is_held_out(row) and row.corpus not in sources.VOWEL_CORPORA

    monkeypatch.setattr("voxpost_tools.voice.held_sounds.is_held_out", all_but_vowels)
    assert not makes_examples("finder")


def test_a_test_corpus_is_never_a_source(synthetic_corpora, tmp_path, monkeypatch):
    shutil.copytree(synthetic_corpora / "speech/emodb", tmp_path / "speech/arctic")
    monkeypatch.setattr(sources, "SPEECH_CORPORA", ("speech/arctic",))
    assert not sources.Sources(tmp_path).speech()
    assert len(sources.Sources(tmp_path, held_out=True).speech()) == 4
