"""`denoise`, `encode` and `decode` as users call them."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.rates import resample
from voxpost.base.timing import RATE
from voxpost.cli.main import main

pytestmark = pytest.mark.native


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, talk):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", talk, RATE)


def names():
    return sorted(path.name for path in Path().iterdir())


def test_denoise_keeps_the_rate_channels_depth_and_length(talk, rng, snr_db):
    clean = resample(talk, RATE, 44100)[:, None] * [1, -1]
    noisy = clean + rng.normal(0, 0.03, clean.shape)
    soundfile.write("шум 1.FLAC", noisy, 44100, "PCM_24")
    assert main(["denoise", "шум 1.FLAC", "out.wav"]) == 0
    out, rate = soundfile.read("out.wav")
    assert (out.shape, rate, soundfile.info("out.wav").subtype) == (clean.shape, 44100, "PCM_24")
    assert snr_db(clean, out) > snr_db(clean, noisy) + 6


def test_encode_reports_what_decode_gives(capsys, snr_db):
    assert main(["encode", "in.wav", "a.vxp", "--kbps", "12", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert main(["decode", "a.vxp", "out.flac"]) == 0
    copied_db = snr_db(soundfile.read("in.wav")[0], soundfile.read("out.flac")[0])
    assert report["snr_db"] == pytest.approx(copied_db, abs=0.01)
    assert report["kbps"] == pytest.approx(Path("a.vxp").stat().st_size / 125 / 5, abs=0.01)


def test_encode_keeps_a_talker_on_each_channel(talk, capsys, snr_db):
    turns = np.stack([np.append(talk, 0 * talk), np.append(0 * talk, 0.3 * talk)], axis=1)
    soundfile.write("interview.wav", turns, RATE)
    assert main(["encode", "interview.wav", "a.vxp", "--snr", "40"]) == 0
    assert "from 2 of 2 channels" in capsys.readouterr().out
    main(["decode", "a.vxp", "out.wav"])
    assert snr_db(0.3 * talk, soundfile.read("out.wav")[0][len(talk) :]) > 25


def test_float_audio_beyond_full_scale_is_not_clipped(talk, snr_db):
    soundfile.write("loud.wav", 1000 * talk, RATE, "FLOAT")
    assert main(["encode", "loud.wav", "a.vxp", "--snr", "30"]) == main(
        ["decode", "a.vxp", "b.wav"]
    )
    assert snr_db(1000 * talk, soundfile.read("b.wav")[0]) > 29.9


def test_a_cut_archive_gives_its_start_and_status_1(capsys):
    main(["encode", "in.wav", "a.vxp"])
    Path("a.vxp").write_bytes(Path("a.vxp").read_bytes()[:-9])
    assert main(["decode", "a.vxp", "out.wav"]) == 1
    assert "a.vxp: is cut short: whatever followed 4.10 s" in capsys.readouterr().err
    assert soundfile.info("out.wav").frames == 65536


@pytest.mark.parametrize("command", ["denoise", "encode"])
def test_a_fault_late_in_the_input_leaves_no_output(talk, capsys, command):
    soundfile.write("bad.wav", np.concatenate([talk, [np.nan]]), RATE, "FLOAT")
    assert main([command, "bad.wav", "out.wav"]) == 1
    assert "bad.wav: has NaN" in capsys.readouterr().err
    assert names() == ["bad.wav", "in.wav"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("denoise in.wav in.wav --force", "is also the input"),
        ("encode in.wav in.wav --force", "is also the input"),
        ("denoise in.wav kept.wav", "exists"),
        ("encode in.wav kept.wav", "exists"),
        ("encode in.wav a.vxp --kbps nan", "from 1 to 256"),
        ("encode in.wav a.vxp --snr 200", "from 1 to 70"),
        ("decode in.wav out.wav", "in.wav: is not a Voxpost archive"),
        ("decode absent.vxp out.wav", "absent.vxp: No such file"),
        ("denoise in.wav out.wav --model kept.wav", "not a Voxpost model"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(capsys, command, message):
    Path("kept.wav").write_text("kept")
    before = Path("in.wav").read_bytes()
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert names() == ["in.wav", "kept.wav"]
    assert (Path("in.wav").read_bytes(), Path("kept.wav").read_text()) == (before, "kept")
