import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from sklearn.metrics import roc_auc_score

from tests.voice import sounds
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.cli.main import main as voxpost
from voxpost.inference.model import Model
from voxpost.voice import mel
from voxpost.voice.classifier import ENCODER_NAME, shipped_path
from voxpost_tools.main import main as tools
from voxpost_tools.simulation import voices
from voxpost_tools.voice import finder_training, fitting, scores, speakers, whisper
from voxpost_tools.voice.dataset import Voice
from voxpost_tools.voice.examples import VARIANTS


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
    soundfile.write(vowel := str(tmp_path / "new.wav"), sounds.hoarse_vowel(), RATE)
    assert voxpost(["screen", "--json", vowel, "--model", str(model)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["verdict"], result["model"].split(":")[0]) == ("refer", "clinic")

    assert voxpost(["screen", vowel, "--speech", vowel, "--model", str(model)]) == 1
    assert "trained on vowels" in capsys.readouterr().err
    assert tools(["train", "voice", str(tmp_path), "--out", str(model), *alone]) == 1
    assert "exists" in capsys.readouterr().err


def made_up_clinics(rng):
    """Three sites whose features hold the severity, and a microphone that moves a third one."""
    people, examples = [], []
    for number in range(120):
        severity, site = rng.uniform(0, 50), "ABC"[number % 3]
        for task, variants in VARIANTS.items():
            ratings = (severity, rng.uniform(0, 50), severity)
            path = Path(f"{number}{task}")
            people.append(Voice(path, str(number), None, task=task, site=site, ratings=ratings))
            rows = rng.normal(0, 1, 6) + rng.normal(0, 0.1, (len(variants), 6))
            rows[:, :3] += severity / 5
            rows[variants == "microphone", 2] += rng.normal(0, 5)
            examples.append(rows.astype(np.float32))
    return people, examples


def test_ratings_are_learned_without_the_microphone_and_a_poor_one_is_left_out(rng):
    people, examples = made_up_clinics(rng)
    assert fitting.learnable_ratings(people[:70]) == []
    fitted = fitting.fit(people, examples, fitting.learnable_ratings(people))
    assert list(fitted.fusions) == ["disorder", "severity", "breathiness"]
    assert fitted.thresholds.typical < 0.5 < fitted.thresholds.refer
    weights = fitted.heads["vowel"].readouts[:3, :2]
    assert np.all(np.abs(weights[2]) < weights[:2].min(axis=0) / 3)
    assert 2 < min(fitted.severity_margins) <= max(fitted.severity_margins) < 15


def test_a_site_is_left_out_whole_unless_it_has_most_of_the_speakers():
    sites = ["big"] * 60 + ["a"] * 20 + ["b"] * 10
    people = [
        Voice(Path(str(k)), str(k % 60), k % 2 == 0, site=site) for k, site in enumerate(sites)
    ]
    for train, test in speakers.folds(people, 0):
        trained, tested = ({people[k].site for k in part} for part in (train, test))
        assert trained & tested == {"big"}
    apart = [voice._replace(disordered=voice.site == "a") for voice in people]
    with pytest.raises(VoxpostError, match="one site has all the speakers of a label"):
        speakers.folds(apart, 0)
    assert len(speakers.inner_folds(apart)) == speakers.FOLDS


def test_an_evaluation_takes_sites_speech_and_ratings(corpus, tmp_path, capsys):
    header, *rows = (corpus / "voice/pvqd/manifest.csv").read_text().splitlines()
    chosen = [row for row in rows if row.startswith(("BL01", "BL02", "SJ1001", "SJ5004"))]
    lines = [header, *(f"{corpus}/voice/pvqd/{row}" for row in chosen)]
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    assert tools(["evaluate", "voice", str(tmp_path), "--data", str(tmp_path), "--jobs", "1"]) == 0
    report = capsys.readouterr().out
    assert all(text in report for text in ("Vowel and speech", "Speech alone", "80 Hz low-cut"))


@pytest.mark.usefixtures("corpus")
def test_the_shipped_encoder_is_whispers_own():
    """It downloads the published weights, so it runs only where the corpora are."""
    talk = mel.pieces(mel.mel_power(sounds.talk()))[:1]
    exact = np.asarray(whisper.keras_encoder(whisper.load_weights())(talk))[0]
    shipped = Model(shipped_path()).take_part(ENCODER_NAME)(talk)[0][0]
    assert np.corrcoef(exact, shipped)[0, 1] > 0.99


def test_a_few_speakers_can_be_scored_but_not_trained_on(tmp_path, rng, capsys):
    write_clinic(tmp_path, rng, 2)
    assert tools(["train", "voice", str(tmp_path), "--out", str(tmp_path / "x.tflite")]) == 1
    assert "needs 10 speakers" in capsys.readouterr().err
    assert tools(["evaluate", "voice", str(tmp_path), "--data", str(tmp_path), "--jobs", "1"]) == 0
    report = capsys.readouterr().out
    assert "disordered told `refer`" in report
    assert "0.0% (0.0 to 65.8)" in report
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
        len({(person.person, person.disordered) for person in people})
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
