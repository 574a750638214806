"""`voxpost locate` and `voxpost calibrate`, as a user runs them."""

import json
import subprocess

import numpy as np
import pytest
import soundfile

from tests.direction.scenes import LINE, SQUARE, talk, with_hiss
from tests.support import sounds
from tests.support.commands import VOXPOST, records, the_one_complaint, voxpost
from tests.support.processes import running
from tests.support.rates import resample
from tests.support.service import ANY_CLOCK
from voxpost.audio.geometry import degrees_apart
from voxpost.base.resources import data_path
from voxpost.base.timing import RATE
from voxpost.direction.calibration import load_calibration
from voxpost.settings.paths import calibration_path

pytestmark = pytest.mark.native


@pytest.fixture
def array(tmp_path):
    (path := tmp_path / "square.toml").write_text(f"microphones = {SQUARE.tolist()}")
    return path


def saved(path, samples, rate=RATE):
    soundfile.write(path, resample(with_hiss(samples), RATE, rate), rate)
    return path


def test_locate_answers_each_file_and_carries_on_past_a_bad_one(tmp_path, array):
    files = [
        saved(tmp_path / "a talker.FLAC", talk(140), 44100),
        saved(tmp_path / "stereo.wav", talk(140)[:, :2]),
        saved(tmp_path / "empty room.wav", np.zeros((RATE, 4))),
    ]
    done = voxpost("locate", *files, "--array", array, "--json")
    talker, nobody = map(json.loads, done.stdout.splitlines())
    assert "stereo.wav: has 2 channels" in the_one_complaint(done)
    assert talker["file"] == str(files[0])
    assert degrees_apart(talker["azimuth_deg"], 140) < 3
    assert nobody["azimuth_deg"] is None


def test_locate_says_when_it_cannot_tell_front_from_back(tmp_path):
    path = saved(tmp_path / "pair.wav", talk(60, np.array([[-0.029, 0, 0], [0.029, 0, 0]])))
    assert "front from back" in voxpost("locate", path, "--board", "respeaker-2mic-v1").stdout


def test_locate_refuses_another_kind_of_model(tmp_path, array):
    other = data_path("models", "speech_detector.tflite")
    done = voxpost("locate", saved(tmp_path / "a.wav", talk(0)), "--array", array, "--model", other)
    assert "direction model is needed" in the_one_complaint(done)


def test_calibrating_from_recordings_turns_later_bearings(tmp_path, array):
    door, window = (saved(tmp_path / f"{at}.wav", talk(at)) for at in (200, 80))
    options = ["--array", array, "--json"]
    [fit] = records(
        voxpost("calibrate", "--recordings", door, window, "--places", 0, 120, *options)
    )
    assert fit["mirror"]
    [found] = records(voxpost("locate", window, "--calibration", calibration_path(), *options))
    assert degrees_apart(found["azimuth_deg"], 120) < 3


def test_a_failed_calibration_keeps_the_last_one(tmp_path, array):
    calibration_path().write_text("offset_deg = 7")
    files = saved(tmp_path / "a.wav", talk(0)), saved(tmp_path / "b.wav", np.zeros((RATE, 4)))
    done = voxpost("calibrate", "--recordings", *files, "--array", array)
    assert "b.wav: heard no talker" in the_one_complaint(done)
    assert load_calibration(calibration_path()).offset_deg == 7


@pytest.mark.parametrize(
    ("positions_m", "gains", "heard_deg", "complaint"),
    [
        (SQUARE[:3], [1, 0, 1], (225, 315), "a microphone is faulty"),
        (LINE, [1, 1, 1, 1], (315, 45), "one side of the line"),
    ],
)
def test_calibrate_says_when_a_line_is_the_trouble(
    tmp_path, array, positions_m, gains, heard_deg, complaint
):
    array.write_text(f"microphones = {positions_m.tolist()}")
    files = [tmp_path / f"{at}.wav" for at in heard_deg]
    for path, at in zip(files, heard_deg, strict=True):
        soundfile.write(path, with_hiss(talk(at, positions_m)) * gains, RATE)
    done = voxpost("calibrate", "--recordings", *files, "--array", array)
    assert complaint in the_one_complaint(done)
    assert not calibration_path().exists()


def test_live_calibration_reaches_the_running_service(fake_microphone, start_service):
    microphone = fake_microphone(speed=4, patient=True)
    service = start_service(ANY_CLOCK)
    command = [*VOXPOST, "calibrate", "--seconds", "4"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with running(command, text=True, **pipes) as process:
        for azimuth_deg in (30, 120):
            assert "press Enter" in process.stderr.readline()
            microphone.set_room(sounds.talk(azimuth_deg=azimuth_deg, seconds=1.5, quiet_s=0.3))
            print(file=process.stdin, flush=True)
        assert "not mirrored" in process.communicate(timeout=120)[0]
    assert degrees_apart(service.client.status()["calibration"]["offset_deg"], 330) < 4


def test_live_calibration_across_a_reopened_card_saves_nothing(fake_microphone, start_service):
    microphone = fake_microphone(speed=4, patient=True)
    service = start_service(ANY_CLOCK)
    microphone.set_room(sounds.talk(azimuth_deg=30, seconds=1.5, quiet_s=0.3))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with running([*VOXPOST, "calibrate", "--seconds", "4"], text=True, **pipes) as process:
        process.stderr.readline()
        print(file=process.stdin, flush=True)
        assert "90 degrees" in process.stderr.readline()
        microphone.unplug()
        service.wait_for_state("no_card")
        microphone.plug(speed=4)
        service.wait_for_state("running")
        assert "was reopened part way" in process.communicate("\n", timeout=120)[1]
    assert not calibration_path().exists()


def test_live_calibration_names_a_wrong_clock(fake_microphone, start_service):
    fake_microphone(speed=1.5).set_room(sounds.talk())
    start_service().wait_for_state("wrong_clock")
    command = [*VOXPOST, "calibrate", "--seconds", "1"]
    done = subprocess.run(command, input="\n", capture_output=True, text=True, timeout=120)
    assert "the card's clock is wrong" in done.stderr
    assert not calibration_path().exists()
