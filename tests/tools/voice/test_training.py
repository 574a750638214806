import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

from tests.voice import sounds
from voxpost.base.timing import RATE
from voxpost.cli.main import main as voxpost
from voxpost_tools.main import main as tools
from voxpost_tools.simulation import voices
from voxpost_tools.voice import finder_training, scores, speakers
from voxpost_tools.voice.dataset import Voice


def write_clinic(folder, rng, speakers_each):
    for label, roughness in (("healthy", 1), ("disordered", 8)):
        (folder / label).mkdir()
        for number in range(speakers_each):
            vowel = voices.vowel(
                rng, 0.55, rng.uniform(100, 240), jitter=0.002 * roughness,
                shimmer=0.012 * roughness, breath_db=2 * roughness - 32,
            )  # fmt: skip
            soundfile.write(folder / label / f"{label[0]}{number}.wav", 0.1 * vowel, RATE)


def test_a_clinic_trains_a_model_that_the_runtime_takes(tmp_path, rng, capsys):
    write_clinic(tmp_path, rng, 10)
    model, alone = tmp_path / "clinic.tflite", ["--data", str(tmp_path), "--jobs", "1"]
    assert tools(["train", "voice", str(tmp_path), "--out", str(model), *alone]) == 0
    card = model.with_suffix(".md").read_text()
    assert "10 healthy and 10 disordered recordings of 20 speakers" in card
    assert float(card.split("| AUC ")[1].split("|")[1].split()[0]) > 0.95
    assert model.with_suffix(".png").read_bytes().startswith(b"\x89PNG")

    capsys.readouterr()
    soundfile.write(tmp_path / "new.wav", sounds.hoarse_vowel(), RATE)
    assert voxpost(["screen", "--json", str(tmp_path / "new.wav"), "--model", str(model)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["model"].split(":")[0]) == ("refer", "clinic")

    assert tools(["train", "voice", str(tmp_path), "--out", str(model), *alone]) == 1
    assert "exists" in capsys.readouterr().err


def test_a_few_speakers_can_be_scored_but_not_trained_on(tmp_path, rng, capsys):
    write_clinic(tmp_path, rng, 2)
    assert tools(["train", "voice", str(tmp_path), "--out", str(tmp_path / "x.tflite")]) == 1
    assert "needs 10 speakers" in capsys.readouterr().err
    assert tools(["evaluate", "voice", str(tmp_path), "--data", str(tmp_path), "--jobs", "1"]) == 0
    report = capsys.readouterr().out
    assert "disordered told `refer`" in report
    assert "(0.0-0.0)" not in report
    assert report.split("within one sex and decade")[1].split("|")[1].strip() == "none"
    assert "By sex and age" not in report


def test_telephone_audio_is_not_learned_as_illness(tmp_path, rng, capsys):
    write_clinic(tmp_path, rng, 10)
    soundfile.write(tmp_path / "disordered/d0.wav", sounds.hoarse_vowel()[::2], 8000)
    arguments = [str(tmp_path), "--out", str(tmp_path / "x.tflite"), "--jobs", "1"]
    assert tools(["train", "voice", *arguments, "--data", str(tmp_path)]) == 1
    error = capsys.readouterr().err
    assert "d0.wav" in error
    assert "narrow-band" in error


def test_no_speaker_is_on_both_sides_or_counts_twice(rng):
    people = [
        Voice(Path(str(k)), str(rng.integers(40)), k % 3 > 0, "fm"[k % 2]) for k in range(150)
    ]
    for train, test in speakers.folds(people, 0):
        assert not {people[k].speaker for k in train} & {people[k].speaker for k in test}
    assert speakers.speaker_weights(people).sum() == pytest.approx(
        len({(person.speaker, person.disordered) for person in people})
    )
    weights = speakers.balanced_weights(people, within_sex=True)[::2]
    ill = speakers.labels(people)[::2]
    assert weights[ill].sum() == pytest.approx(weights[~ill].sum())


def test_auc_matches_scikit_learn_and_matching_removes_a_confound(rng):
    older = rng.random(600) < 0.5
    ill, weights = rng.random(600) < np.where(older, 0.9, 0.1), rng.random(600)
    tied = (older + rng.normal(0, 0.4, 600)).round(1)
    assert scores.auc(tied, ill, weights) == pytest.approx(
        roc_auc_score(ill, tied, sample_weight=weights)
    )
    assert scores.auc(1.0 * older, ill, weights, older) == pytest.approx(0.5)


def test_the_finder_is_taught_only_hops_that_a_vowel_fills():
    stream = finder_training.streams.Stream(sounds.in_room(sounds.vowel()), slice(12800, 28800))
    labels = finder_training.labelled(stream).labels
    assert labels.sum(axis=0).tolist() == [7, 0]
