import math

import pytest

from voxpost.base.errors import VoxpostError
from voxpost_tools.voice.dataset import load_voices

PLAIN = "file,speaker,label,sex,age\na.wav,07,healthy,f,31.5\nb b.wav,8,disordered,,\n"


def loaded(folder, text):
    for name in ("a.wav", "b b.wav"):
        (folder / name).touch()
    (folder / "manifest.csv").write_bytes(text.encode())
    return load_voices(folder)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace(",", ";").replace("31.5", "31,5"),
        PLAIN.replace(",", "\t"),
        "Voices, spring\n\n" + PLAIN.replace("\n", "\n,,,,\n"),
        'Label, FILE ,Speaker,Age,Sex\nHealthy, a.wav,07,31.5,Female\nPathological,"b b.wav",8,NA,',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    first, second = loaded(tmp_path, text)
    assert (first.path.name, first.speaker, first.disordered) == ("a.wav", "07", False)
    assert (first.sex, first.age_years) == ("f", 31.5)
    assert (second.path.name, second.disordered, second.sex) == ("b b.wav", True, "")
    assert math.isnan(second.age_years)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("speaker", "person", "columns file, speaker and label"),
        ("healthy", "1", "line 2: the label '1'"),
        ("31.5", "31,5", "line 2: has more cells"),
        ("31.5", "1970", "line 2: the age"),
        (",8,", ",,", "line 3: has no speaker"),
        ("b b.wav", "c.wav", "line 3: there is no file"),
        ("b b.wav", "a.wav", "twice"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, words):
    with pytest.raises(VoxpostError, match=words):
        loaded(tmp_path, PLAIN.replace(old, new))


def test_folders_name_the_label_and_the_speaker(tmp_path):
    names = ["Healthy/rec_ann_1.wav", "Healthy/rec_ann_2.wav", "Healthy/rec_bo.WAV",
             "disordered/cy/1.wav", "disordered/cy/2.wav", "disordered/notes.txt"]  # fmt: skip
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(voice.speaker, voice.disordered) for voice in load_voices(tmp_path)]
    assert found == [("rec_ann", False)] * 2 + [("rec_bo", False)] + [("cy", True)] * 2
