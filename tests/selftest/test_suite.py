"""The self-test must pass on a sound device, and fail on each thing that it is there to catch."""

import csv
import json
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from tests.support.commands import VOXPOST
from tests.support.operator import command
from tests.support.processes import running
from tests.support.service import ANY_CLOCK
from tests.support.sounds import held_vowel, quiet, talk
from voxpost.audio.boards import load_board
from voxpost.audio.files import read_mono
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.resources import data_path
from voxpost.base.textfiles import read_toml, toml_text
from voxpost.base.timing import RATE
from voxpost.inference.model import Network
from voxpost.kernels import native
from voxpost.selftest import kernels, suite
from voxpost.selftest.fixtures import Fixture, Recording, Sound, Truth, load_fixture, write_fixture
from voxpost.settings import paths

pytestmark = pytest.mark.native

ARRAY = load_board("respeaker-4mic").array


@pytest.fixture
def site_only(monkeypatch):
    """Leave out the slow checks that a test is not about."""
    monkeypatch.setattr(suite, "check_kernels", lambda _: [])
    monkeypatch.setattr(suite, "_check_speed", lambda _: [])


def selftest(*arguments):
    ran = command("selftest", "--json", *arguments)
    failures = {c["name"]: c for c in ran.records if c.get("outcome") == "fail"}
    assert ran.status == bool(failures), ran.err
    return failures


def add_fixture(name, samples, azimuth_deg=200, array=ARRAY, kind="talker", **recording):
    path = paths.make_private_folder(paths.fixtures_folder()) / f"{name}.flac"
    sound = Sound(kind, kind, 0, len(samples) / RATE, azimuth_deg)
    truth = Truth(1, "For a test.", sounds=(sound,), recording=Recording(**recording))
    write_fixture(Fixture(path, array, truth), samples)


def test_a_sound_device_passes_with_no_card_and_writes_junit(tmp_path):
    ran = command("selftest", "--junit", tmp_path / "out.xml")
    assert ran.status == 0, ran.out
    assert max(map(len, ran.out.splitlines())) < 80
    (found,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    names = {case.get("name") for case in found}
    assert {"model screening", "model direction", "fixture demo", "speed"} <= names
    assert (found.get("tests"), found.get("failures")) == (str(len(found)), "0")


def test_a_damaged_model_fails(settings_file, tmp_path):
    model = bytearray(data_path("models", "screening.tflite").read_bytes())
    model[len(model) // 50] ^= 1
    settings_file.with_name("own.tflite").write_bytes(model)
    settings_file.write_text('[screening]\nvoice_model = "own.tflite"\n')
    assert selftest("--junit", tmp_path / "out.xml")["model own"]["fault"] == "damaged_model"
    failure = ElementTree.parse(tmp_path / "out.xml").find(".//*[@name='model own']/failure")
    assert "own.tflite: is damaged" in failure.get("message")


def test_a_runtime_that_computes_wrongly_fails(monkeypatch):
    right = Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda *both: [-y for y in right(*both)])
    for path in data_path("models").glob("*.tflite"):
        assert suite._check_model(path).fault == "wrong_outputs", path


@pytest.mark.skipif(len(native.available_isas()) < 2, reason="needs a vector kernel")
def test_a_vector_kernel_that_computes_wrongly_fails(monkeypatch):
    right = kernels.gsts
    monkeypatch.setattr(
        kernels,
        "gsts",
        lambda *given: right(*given) * (1 + 0.01 * (native._isa != "plain")),
    )
    assert list(selftest()) == ["kernel GSTS"]


def test_swapped_channels_fail_and_an_unreadable_fixture_stops_nothing(site_only):
    add_fixture("right", talk())
    add_fixture("swapped", talk()[:, [1, 0, 2, 3]])
    add_fixture("slipped", np.roll(talk(), 2, axis=1))
    add_fixture("short-of-one", talk())
    folder = paths.fixtures_folder()
    soundfile.write(folder / "short-of-one.flac", talk()[:, :3], RATE)
    (folder / "bare.toml").write_text("format = 1\nsounds = [3]\n")
    faults = {name: check["fault"] for name, check in selftest().items()}
    assert faults == {
        "site bare": "unreadable",
        "site short-of-one": "unreadable",
        "site slipped": "mismatch",
        "site swapped": "mismatch",
    }


def test_a_wrong_geometry_in_the_settings_fails(site_only, settings_file):
    add_fixture("chair", talk(), board="mine")
    array = settings_file.with_name("mine.toml")
    settings_file.write_text('[microphone]\narray = "mine.toml"\n')
    array.write_text(f"microphones = {ARRAY.positions_m.tolist()}")
    assert selftest() == {}
    assert list(selftest("--board", "respeaker-usb-v2")) == ["site chair"]
    array.write_text(f"microphones = {ARRAY.positions_m[::-1].tolist()}")
    assert list(selftest()) == ["site chair"]


def test_a_fixture_keeps_the_calibration_that_it_was_recorded_under(site_only):
    add_fixture("chair", talk(), azimuth_deg=190, offset_deg=30.0, mirror=True)
    paths.calibration_path().write_text("offset_deg = 99\n")
    assert selftest() == {}


def test_a_fixture_that_expects_nothing_does_not_pass(site_only):
    add_fixture("chair", talk())
    truth = paths.fixtures_folder() / "chair.toml"
    truth.write_text(toml_text(read_toml(truth) | {"sounds": []}))
    assert "nothing to check" in selftest()["site chair"]["detail"]


def test_a_fixture_is_read_back_as_it_was_written(tmp_path):
    recording = Recording("b", mixer=(("Gain", 3), ("On", True)), excluded_sectors_deg=((1, 2),))
    truth = Truth(1, 'A "title"\\', False, (Sound("vowel", "v", 0, 1, 5.5, "refer"),), "Zoë 😀", 7)
    truth = replace(truth, recording=recording)
    write_fixture(Fixture(tmp_path / "one.flac", ARRAY, truth), quiet(0.1))
    assert load_fixture(tmp_path / "one.toml").truth == truth
    assert soundfile.read(tmp_path / "one.flac")[0] == pytest.approx(quiet(0.1), abs=2**-23)


def test_live_finds_a_dead_microphone_and_a_slip(site_only, fake_microphone, settings_file):
    settings_file.write_text(ANY_CLOCK)
    microphone = fake_microphone(speed=8, patient=True)
    microphone.set_room(quiet(2) * [1, 0, 1, 1])
    assert selftest("--live")["microphones"]["fault"] == "dead_channel"
    microphone.set_room(talk(quiet_s=0.5))
    assert selftest("--bearing", 200) == {}
    microphone.set_room(np.roll(talk(quiet_s=0.5), 2, axis=1))
    assert list(selftest("--bearing", 200)) == ["live bearing"]


def test_record_opens_the_card_itself_and_says_when_the_device_disagrees(
    fake_microphone, settings_file
):
    settings_file.write_text(ANY_CLOCK)
    microphone = fake_microphone("respeaker-usb-v2", speed=8, patient=True)
    microphone.set_room(talk("respeaker-usb-v2", quiet_s=0.5))
    assert command("record", "door", "--bearing", -160, "--subject", "S-1").status == 0
    fixture = load_fixture(paths.fixtures_folder() / "door.toml")
    assert (fixture.truth.subject, fixture.truth.recording.board) == ("S-1", "respeaker-usb-v2")
    audio = soundfile.info(fixture.audio_path)
    assert (audio.channels, audio.duration) == (4, 6.5)
    assert "--force" in command("record", "door", "--bearing", 0).err
    wrong = command("record", "door", "--bearing", 20, "--force")
    assert (wrong.status, "not 20" in wrong.text) == (1, True)
    assert "name has" in command("record", "../door", "--bearing", 0).err
    microphone.unplug()
    assert "is missing" in command("record", "x", "--vowel", "--board", "respeaker-usb-v2").err
    assert len(list(paths.fixtures_folder().iterdir())) == 2


def test_a_recorded_vowel_must_keep_its_verdict(site_only, fake_microphone, start_service):
    microphone = fake_microphone(speed=4, patient=True)
    start_service(ANY_CLOCK)
    line = [*VOXPOST, "record", "aah", "--verdict", "rejected", "--seconds", "9", "--json"]
    with running(line, stdout=subprocess.PIPE, text=True) as recording:
        assert json.loads(recording.stdout.readline()) == {"cue": "quiet"}
        microphone.play(np.clip(40 * held_vowel(seconds=1.5), -1, 1))
        assert recording.wait(120) == 0
    truth = paths.fixtures_folder() / "aah.toml"
    truth.write_text(truth.read_text().replace("rejected", "typical"))
    assert selftest()["site aah"]["detail"] == "vowel did not get the expected verdict"


def test_fixtures_made_from_real_voices_and_a_measured_room(site_only, corpus, rng, tmp_path):
    rooms = corpus / "rooms/r3vival"
    array = MicrophoneArray(json.loads((rooms / "array.json").read_text())["mics_xyz_m"])
    places = list(csv.DictReader((rooms / "manifest.csv").read_text().splitlines()))
    sources = {"vowel": "voice/svd", "talker": "speech/arctic"}
    for number, kind in enumerate([*sources] * 3):
        place = rng.choice([place for place in places if place["file"].endswith("d150.flac")])
        voice = read_mono(rng.choice(sorted((corpus / sources[kind]).rglob("*.flac"))))
        response = soundfile.read(rooms / place["file"])[0]
        heard = fftconvolve(np.pad(voice, RATE)[:, None], response, axes=0)
        heard = 0.3 * heard / np.abs(heard).max() + rng.normal(0, 1e-4, heard.shape)
        add_fixture(f"{kind}-{number}", heard, float(place["azimuth_deg"]), array, kind)
    shutil.move(paths.fixtures_folder(), tmp_path / "real")
    ran = command("selftest", "--json", "--fixtures", tmp_path / "real")
    outcomes = [check["outcome"] for check in ran.records if check["name"].startswith("site")]
    assert outcomes == ["ok"] * 6, ran.out
