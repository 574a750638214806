"""Each fault that owners of such devices report is planted, and `doctor` must name it."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from tests.support.microphone import wait_until
from tests.support.operator import HIGH, command, plant, stored_session
from tests.support.service import ANY_CLOCK
from tests.support.sounds import quiet, talk
from voxpost.base import machine
from voxpost.base.resources import data_path
from voxpost.base.timing import RATE
from voxpost.settings import paths

pytestmark = pytest.mark.native

BOARD = "respeaker-4mic"
TIME_S = np.arange(2 * RATE)[:, None] / RATE
AC108 = "updates/dkms/snd-soc-ac108.ko.xz:\n"
WHOLE_CONFIG = "dtparam=i2c_arm=on\ndtparam=i2s=on\ndtparam=spi=on\n"
THROTTLED = "sys/devices/platform/soc/soc:firmware/get_throttled"


@pytest.fixture
def microphone(fake_microphone, settings_file):
    settings_file.write_text(ANY_CLOCK)
    return sound_machine(fake_microphone(speed=8, patient=True))


def sound_machine(microphone):
    plant(microphone.sysroot, {"run/systemd/timesync/synchronized": ""})
    paths.calibration_path().write_text("offset_deg = 10\n")
    return microphone


def doctor(*arguments, board=BOARD):
    """Each fault's check. A service that is not installed is the only thing always wrong here."""
    ran = command("doctor", "--json", *(["--board", board] if board else []), *arguments)
    faults = {check["fault"]: check for check in ran.records if check.get("fault")}
    assert all(check["fix"] for check in faults.values())
    assert ran.status == bool(ran.faults())
    faults.pop("not_installed", None)
    return faults


def noise(rms, channels=4):
    return np.random.default_rng(2).normal(0, rms, (2 * RATE, channels))


def test_a_sound_device_has_no_fault(microphone):
    assert doctor() == {}
    ran = command("doctor")
    assert max(map(len, ran.out.splitlines())) < 80
    assert "all 4 work: -80 -80 -80 -80 dBFS" in ran.text


def buzz():
    return sum(0.01 * np.sin(2 * np.pi * 100 * k * TIME_S) for k in range(1, 12))


ROOMS = {
    "dead": (lambda: quiet(2) * [1, 1, 0, 1], "dead_channel", "microphone 2"),
    "zeros": (lambda: quiet(2) * 0, "silent", "only zeros"),
    "one garbage": (lambda: quiet(2) + noise(0.1) * [0, 1, 0, 0], "noisy_channel", "microphone 1"),
    "all garbage": (lambda: noise(0.1), "noisy_channel", "all give"),
    "clipping": (lambda: quiet(2) + noise(0.6, 1), "clipping", "is clipping"),
    "mixed down": (lambda: quiet(2)[:, [0, 1, 0, 3]], "copied_channel", "0 and 2"),
    "buzz": (lambda: quiet(2) + buzz(), "buzz", "100 Hz"),
    "ticks": (lambda: quiet(2) + 0.01 * (TIME_S * RATE % 1600 < 0.5), "ticks", "10 a second"),
    "whine": (lambda: quiet(2) + 3e-4 * np.sin(2400 * np.pi * TIME_S), "whine", "1200 Hz"),
    "loud": (lambda: quiet(2) + noise(0.02, 1), "noisy_room", "-34 dBFS"),
    "radio": (lambda: talk(seconds=6, quiet_s=0) / 4, "unwanted_talker", "speech was heard"),
}


@pytest.mark.parametrize("room", ROOMS)
def test_what_the_microphones_deliver(microphone, room):
    samples, fault, words = ROOMS[room]
    microphone.set_room(samples())
    faults = doctor()
    assert list(faults) == [fault]
    assert words in faults[fault]["detail"]


CARDS = {
    "busy": (lambda card: card.hold("pulseaudio", 812), "pulseaudio (pid 812)"),
    "stalled": (lambda card: card.fault("stall"), "no samples"),
    "card_error": (lambda card: card.fault("broken"), "Input/output error"),
    "wrong_format": (lambda card: card.plug(rate=48000), "48000 Hz"),
    "mixer": (lambda card: card.set_control("CH1 digital volume", "i", 99, 9), "CH1"),
}


@pytest.mark.parametrize("fault", CARDS)
def test_what_the_card_does(microphone, fault):
    spoil, words = CARDS[fault]
    spoil(microphone)
    faults = doctor()
    assert list(faults) == [fault]
    assert words in faults[fault]["detail"]


def test_rotated_channels(fake_microphone, settings_file):
    settings_file.write_text(ANY_CLOCK)
    microphone = sound_machine(fake_microphone("respeaker-6mic", speed=8, patient=True))
    microphone.set_room(np.roll(noise(1e-4, 8) * ([1] * 6 + [0, 0]), 2, axis=1))
    assert list(doctor(board="respeaker-6mic")) == ["rotated"]


def test_a_wrong_clock_and_pigpiod(fake_microphone):
    microphone = sound_machine(fake_microphone(speed=4 / 3))
    plant(microphone.sysroot, {"proc/77/comm": "pigpiod\n", "proc/77/cmdline": "pigpiod\0-l\0"})
    assert list(doctor()) == ["wrong_clock", "pigpiod"]
    microphone.unplug()
    plant(microphone.sysroot, {"proc/77/cmdline": "pigpiod\0-t\x000\0"})
    assert "pigpiod" not in doctor()


def test_a_card_that_is_named_by_its_number(microphone):
    (microphone.folder.parent / "1").symlink_to("fake")
    assert list(doctor("--device", "hw:1,0")) == ["card_by_number"]


MACHINES = {
    "boot_config": {
        "boot/firmware/config.txt": WHOLE_CONFIG.replace("dtparam=i2s", "#dtparam=i2s")
    },
    "unsupported_pi": {"proc/device-tree/model": "Raspberry Pi 5 Model B Rev 1.0\0"},
    "kernel_upgraded": {"proc/sys/kernel/osrelease": "6.12.25+rpt-rpi-v8"},
    "no_driver": {"lib/modules/6.6.51+rpt-rpi-v8/modules.dep": ""},
    "no_card": {},
}


@pytest.mark.parametrize("fault", MACHINES)
def test_why_the_card_is_missing(microphone, fault):
    microphone.unplug()
    working = {
        "boot/firmware/config.txt": WHOLE_CONFIG,
        "proc/sys/kernel/osrelease": "6.6.51+rpt-rpi-v8",
        "lib/modules/6.6.51+rpt-rpi-v8/modules.dep": AC108,
    }
    plant(microphone.sysroot, working | MACHINES[fault])
    assert list(doctor()) == list(dict.fromkeys([fault, "no_card"]))


def test_with_no_card_and_no_settings_the_bus_suggests_a_board(microphone):
    microphone.unplug()
    assert BOARD in doctor(board=None)["no_card"]["fix"]


WORKING_MACHINES = {
    "kernel_upgraded": {
        "proc/sys/kernel/osrelease": "6.6.51+rpt-rpi-v8",
        "lib/modules/6.6.51+rpt-rpi-v8/modules.dep": AC108,
        "lib/modules/6.12.25+rpt-rpi-v8/modules.dep": "",
    },
    "under_voltage": {THROTTLED: "50005"},
    "hot": {THROTTLED: "80008", "sys/class/thermal/thermal_zone0/temp": "83000"},
    "service_stopped": {"etc/systemd/system/voxpost.service": ""},
}


@pytest.mark.parametrize("fault", WORKING_MACHINES)
def test_what_threatens_a_working_device(microphone, fault):
    plant(microphone.sysroot, WORKING_MACHINES[fault])
    assert list(doctor()) == [fault]


def test_one_wire_on_the_boards_clock_pin(fake_microphone):
    microphone = fake_microphone("respeaker-6mic")
    microphone.unplug()
    for overlay, clashes in (("w1-gpio", True), ("w1-gpio,gpiopin=27", False)):
        plant(microphone.sysroot, {"boot/config.txt": f"{WHOLE_CONFIG}dtoverlay={overlay}\n"})
        assert ("one_wire" in doctor(board="respeaker-6mic")) == clashes


def test_an_unset_time_no_calibration_and_a_damaged_store(microphone):
    shutil.rmtree(microphone.sysroot / "run")
    paths.calibration_path().unlink()
    plant(paths.state_folder(), {"results.db": "torn" * 999, "results.corrupt-1.db": ""})
    assert set(doctor()) == {"clock_not_set", "not_calibrated", "corrupt", "set_aside"}


@pytest.mark.parametrize(
    ("fault", "change"),
    [
        ("disk_low", {"free_bytes": 100 << 20}),
        ("disk_full", {"free_bytes": 0}),
        ("read_only", {"read_only": True}),
    ],
)
def test_the_disk(microphone, monkeypatch, fault, change):
    disk = replace(machine.Disk(1 << 40, False), **change)
    monkeypatch.setattr(machine, "disk_of", lambda _: disk)
    assert list(doctor()) == [fault]


def test_bad_settings_and_a_damaged_model_do_not_end_the_round(microphone, settings_file):
    model = bytearray(data_path("models", "screening.tflite").read_bytes())
    model[1000] ^= 1
    settings_file.with_name("own.tflite").write_bytes(model)
    plant(microphone.sysroot, {THROTTLED: "50000"})
    settings_file.write_text('[screening]\nvoice_model = "own.tflite"\n')
    assert list(doctor()) == ["damaged_model", "under_voltage"]
    settings_file.write_text("[screening]\nunatended = true\n")
    assert list(doctor()) == ["bad_settings", "under_voltage"]


def test_overruns_and_overload_are_asked_of_the_running_service(microphone, start_service):
    service = start_service(ANY_CLOCK)
    microphone.fault("overrun")
    wait_until(lambda: service.client.status()["capture"]["gaps"])
    assert "overruns" in doctor(board=None)
    microphone.unplug()
    service.wait_for_state("no_card")
    microphone.plug(speed=0)  # faster than any machine can follow
    wait_until(lambda: service.client.status()["capture"]["backlog_s"] > 4)
    assert "overload" in doctor(board=None)


def test_the_bundle_has_no_audio_and_no_personal_data(microphone, start_service, tmp_path):
    stored_session(HIGH, HIGH, subject="Zebedee", notes="a smoker", audio=True)
    service = start_service(f"# Ask nurse Okafor\n{ANY_CLOCK}")
    service.client.request("session", action="start", subject="Quilliam", paced=True)
    plant(microphone.sysroot, {"boot/config.txt": "# Okafor's\ndtparam=i2s=on\n"})
    doctor("--bundle", tmp_path / "support.zip", board=None)
    with zipfile.ZipFile(tmp_path / "support.zip") as bundle:
        assert {name.rpartition(".")[2] for name in bundle.namelist()} == {"json", "txt"}
        text = "".join(bundle.read(name).decode() for name in bundle.namelist())
    assert all(fact in text for fact in ("seeed4micvoicec", "dtparam=i2s=on", '"overruns"'))
    assert not any(word in text for word in ("Zebedee", "smoker", "Quilliam", "Okafor", "refer"))
