"""Tiny synthetic stand-ins for the corpora, so that studies and training run without them."""

import csv

import numpy as np
import pytest
import soundfile
from scipy import ndimage

from voxpost.base.timing import RATE
from voxpost_tools.simulation import held_out, noises, voices

MOODS = ("anger", "neutral")


def write_corpus(folder, rows, make):
    folder.mkdir(parents=True)
    rows = [{"file": f"{number}.wav", **row} for number, row in enumerate(rows)]
    for row in rows:
        samples = make()
        soundfile.write(folder / row["file"], 0.05 * samples / samples.std(), RATE)
    with (folder / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="session")
def synthetic_corpora(tmp_path_factory):
    data, rng = tmp_path_factory.mktemp("corpora"), np.random.default_rng(0)

    def talk(seconds=2.2):
        samples = voices.speech(rng, seconds, rng.uniform(100, 220))
        return samples + rng.normal(0, 0.003 * samples.std(), len(samples))

    readers = [("19", "long")] * 3 + [("26", "long"), ("7", "short")] + [("103", "short")] * 2
    rows = [{"speaker": name, "sex": "F", "role": role} for name, role in readers]
    write_corpus(data / "speech/librispeech", rows, talk)
    rows = [{"speaker": name, "emotion": mood} for name in ("03", "09") for mood in MOODS]
    write_corpus(data / "speech/emodb", rows, talk)
    rows = [{"speaker": k, "label": "healthy" if k < 2 else "disordered"} for k in range(8)]
    write_corpus(data / "voice/svd", rows, lambda: voices.vowel(rng, 0.6, rng.uniform(100, 220)))
    for name, kinds in (("ms_snsd", held_out.NOISES), ("speech_commands", ["dishes"])):
        rows = [{"kind": kind} for kind in kinds]
        write_corpus(data / "noise" / name, rows, lambda: noises.fan(rng, 5 * RATE))
    faces = ndimage.gaussian_filter(rng.normal(128, 150, (60, 32, 32)), (0, 1.5, 1.5))
    (data / "images/pie").mkdir(parents=True)
    np.savez(data / "images/pie/pie_pose27.npz", images=faces.astype("u1"), labels=np.arange(1, 61))
    return data
